import decimal
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflows.core import expressions as x
from workflows.core.expressions import ExpressionError, Unanswerable, parse, parse_path, to_moment, to_number
from workflows.core.limits import Limits

VALUES = {
    "amount": Decimal("1000.00"),
    "count": 3,
    "numeric": "1000.00",
    "code": "0042",
    "name": "O'Neil STRASSE",
    "urgent": True,
    "empty": None,
    "day": "2027-03-31",
    "at": "2027-03-31T12:00:00+00:00",
    "tags": ["IT", 7, None],
    "none": [],
    "employee": {"type": "Contractor", "manager": None},
    "lines": [{"amount": Decimal("0.1"), "owner": "ann", "tax": 1}, {"amount": "0.2", "owner": "bob", "tax": None}],
    "größe": 2,
}


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n ",
        "true",
        "urgent",
        "@urgent == TRUE and @urgent == 'true'",
        "@amount == 1000 AND amount = 1000.0 AND amount eq '1000'",
        "1000 == '1000.00'",
        "@numeric == 1000 AND @numeric > 999 AND @numeric > '999'",
        "@code == 42 AND @code != '42'",
        "@count <> 4 AND @count ne 4 AND @count NEQ 4",
        "@count >= 3 AND @count <= 3 AND @count > -1 AND @count < +3.5 AND @count>.5",
        "@name == 'o''neil straße' AND @name == \"O'Neil strasse\"",
        "@name != 5 AND @urgent != 1",
        "@empty != 0 AND @empty != '' AND @empty != @empty AND @empty != 'none' AND @empty NOT IN (1, 'a')",
        "@empty IS NULL AND @absent is null AND @employee.absent IS NULL AND @empty.deeper IS NULL",
        "@count IS NOT NULL AND @none IS NOT NULL AND @lines.absent IS NOT NULL",
        "@employee.manager.name != 'x'",
        "@count IN (1, '3') AND @employee.type in ('contractor') AND 3 IN (@amount, @count)",
        "@tags CONTAINS 'it' AND @tags CONTAINS '7.0' AND @name contains 'NEIL' AND @lines.owner CONTAINS 'Bob'",
        "NOT @tags CONTAINS 'I' AND NOT @tags CONTAINS @empty",
        "NOT @empty CONTAINS 'a' AND NOT @name CONTAINS @empty",
        "SUM(@lines.amount) == 0.3 AND count(lines) == 2 AND SUM(@none) == 0 AND COUNT(@none.x) == 0",
        "@day > '2027-03-30' AND @day <= '2027-03-31'",
        "@at > '2027-03-31T13:00+02:00' AND @at >= @day AND @at <= @day",
        "'2027-03-31T10:00' < '2027-03-31 11:00'",
        "true OR false AND false",
        "NOT ((true OR false) AND false)",
        "NOT @count == 4",
        "@größe == 2",
        "'a AND b' == 'A and B'",
        "true OR @absent > 1",
        "NOT (@empty IS NOT NULL AND @empty > 1)",
    ],
)
def test_an_expression_holds_and_its_negation_does_not(text):
    assert parse(text).holds(VALUES) is True
    assert parse(f"NOT ({text.strip() or 'true'})").holds(VALUES) is False


@pytest.mark.parametrize(
    ("text", "variable", "cause"),
    [
        ("@absent == 1", "absent", "not in the context"),
        ("@absent != 1", "absent", "not in the context"),
        ("@Amount > 1", "Amount", "not in the context"),
        ("@absent > 1 OR true", "absent", "not in the context"),
        ("@lines.absent CONTAINS 1", "lines.absent", "not in the context"),
        ("@name.upper == 1", "name.upper", "not in the context"),
        ("@empty > 1", "empty", "is empty"),
        ("1 < @name", "name", "not a number"),
        ("@empty < @name", "name", "not a number"),
        ("@urgent > 0", "urgent", "is true"),
        ("@day > 5", "day", "cannot be ordered against 5"),
        ("5 > @day", "day", "cannot be ordered against 5"),
        ("@at > '2027-03-31T10:00'", "at", "cannot be ordered"),
        ("@lines.amount > 0", "lines.amount", "a list"),
        ("@tags == 'IT'", "tags", "a list"),
        ("@tags NOT IN ('IT')", "tags", "a list"),
        ("'IT' IN (@tags)", "tags", "a list"),
        ("@employee != 'x'", "employee", "an object"),
        ("@lines CONTAINS 'ann'", "lines", "an object"),
        ("@count CONTAINS 3", "count", "a list or text"),
        ("@tags CONTAINS @tags", "tags", "a list"),
        ("@count", "count", "true or false"),
        ("NOT @empty", "empty", "true or false"),
        ("SUM(@lines.owner) > 0", "lines.owner", "'ann'"),
        ("SUM(@lines.tax) > 0", "lines.tax", "empty"),
        ("SUM(@amount) > 0", "amount", "needs a list"),
        ("COUNT(@name) > 0", "name", "needs a list"),
    ],
)
def test_a_value_of_the_wrong_shape_is_never_just_false(text, variable, cause):
    with pytest.raises(Unanswerable, match=cause) as caught:
        parse(text).holds(VALUES)
    assert caught.value.variable == variable
    assert f"@{variable}" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("@a >", 5),
        ("@a => 1", 5),
        ("@a === 1", 6),
        ("@a gt 1", 4),
        ("@a > 1,000", 7),
        ("@a > 1_000", 6),
        ("@a > 10k", 6),
        ("@a > 1.2.3", 6),
        ("@a > 1 && @b", 8),
        ("1 < @a < 3", 8),
        ("@a -1 > 3", 4),
        ("@a == 'open", 7),
        ("@a == 'it''", 7),
        ("(@a > 1", 8),
        ("@a IN ()", 8),
        ("@a IN 1", 7),
        ("@a IS 1", 7),
        ("@a == null", 7),
        ("@a. == 1", 3),
        ("MAX(@a) > 1", 4),
        ("SUM(1) > 1", 5),
        ("AND", 1),
        ("@a\0", 3),
    ],
)
def test_a_typo_is_refused_with_its_position(text, position):
    with pytest.raises(ExpressionError, match=f"position {position}:"):
        parse(text)


def test_length_and_depth_are_limited_but_long_chains_are_not_deep():
    assert parse("(" * 32 + "true" + ")" * 32).holds({})
    assert parse(" AND ".join(["a"] * 660)).holds({"a": True})
    for text in ("(" * 33 + "true" + ")" * 33, "NOT " * 900 + "true"):
        with pytest.raises(ExpressionError, match="32 levels"):
            parse(text)
    with pytest.raises(ExpressionError, match="5 characters"):
        parse("@a > 1", Limits(expression_length=5))


def test_the_tree_and_paths_are_open_to_analysis():
    expression = parse("@a != 1 OR SUM(b.c) > a")
    a, c = x.Path(("a",)), x.Path(("b", "c"))
    assert expression.paths == (a, c)
    assert expression.tree == x.Or((x.Not(x.Compare("==", a, x.Literal(1))), x.Compare(">", x.Aggregate("SUM", c), a)))


def test_a_path_through_lists_gives_one_flat_list():
    path = parse_path(" @orders.lines.owner ")
    orders = [{"lines": [{"owner": "ann"}, {"owner": ["bob", "cy"]}]}, {"lines": []}, {"lines": None}]
    assert (path.root, path.source) == ("orders", "@orders.lines.owner")
    assert path.read({"orders": orders}) == ["ann", "bob", "cy", None]


@pytest.mark.parametrize("text", ["", "@", "a b", "a..b", "@a.", "1a", "a[0]"])
def test_a_bad_path_is_refused(text):
    with pytest.raises(ExpressionError, match="not a variable"):
        parse_path(text)


def test_variables_are_read_by_subscript_alone():
    class Lazy:
        def __getitem__(self, key):
            return {"Today": date(2027, 4, 1), "items": [1]}[key]

    assert parse("@Today > '2027-03-31' AND @Today == '2027-04-01' AND @x IS NULL AND SUM(@items) = 1").holds(Lazy())


def test_sums_are_exact_whatever_the_threads_decimal_context():
    with decimal.localcontext(prec=2):
        assert parse(f"SUM(@a) == {10**40}.01").holds({"a": [10**40, Decimal("0.01")]})


@pytest.mark.parametrize("value", ["NaN", "Infinity", "1_000", "1,5", "1e3", "٣", "", True, None, Decimal("NaN"), [1]])
def test_only_plain_numbers_are_numbers(value):
    assert to_number(value) is None


def test_only_iso_dates_are_moments():
    assert to_moment("2027-03-31") == date(2027, 3, 31)
    assert to_moment("2027-03-31t14:00z") == datetime(2027, 3, 31, 14, tzinfo=UTC)
    assert {to_moment(value) for value in ("20270331", "2027-W01-1", "2027-02-30", "31/03/2027", 2027)} == {None}


OPERANDS = st.sampled_from([*VALUES, "absent", "lines.tax", "1", "'a'", "true", "SUM(tags)", "COUNT(lines)"])


@settings(max_examples=300)
@given(OPERANDS, st.sampled_from([("==", "=="), ("<", ">"), (">=", "<="), ("!=", "<>")]), OPERANDS)
def test_a_comparison_and_its_mirror_image_agree(left, operators, right):
    def answer(text):
        with suppress(Unanswerable):
            return parse(text).holds(VALUES)

    assert answer(f"{left} {operators[0]} {right}") is answer(f"{right} {operators[1]} {left}")
