import copy
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.expressions import evaluation, parse
from workflows.core.fields import check_size, check_text, clean, coerce, parse_bound, plain
from workflows.core.graph import Field, FieldType, Graph
from workflows.core.limits import Limits

ID = UUID("a3bb189e-8bf9-3888-9912-ace4e6543002")


def field(name, kind="Text", *columns, check=None, **more):
    return Field(
        name=name, type=FieldType(kind), fields={c.name: c for c in columns}, check=check and parse(check), **more
    )


def form(*fields):
    return Graph(
        name="W", nodes={}, start="s", fields={f.name: f for f in fields} or None, saved_keys=frozenset({"reply"})
    )


def find_user(references):
    return {reference: "ann" for reference in references if reference in ("ann", "1")}


def cleaned(graph, data, **more):
    return clean(graph, data, **{"find_user": find_user, **more})


def refused(graph, data, code="invalid", **more):
    with pytest.raises(Refused) as caught:
        cleaned(graph, data, **more)
    assert caught.value.code == code
    return caught.value


def errors(graph, data, **more):
    return refused(graph, data, **more).extra["errors"]


FREE = form()
INVOICE = form(
    field("title", required=True),
    field("total", "Decimal", check="@total == SUM(@lines.amount)", message="The lines must add up."),
    field("cap", "Decimal"),
    field(
        "lines",
        "List",
        field("amount", "Decimal", label="Amount", required=True, check="@amount <= @cap", message="Over the cap."),
        field("owner", "User"),
        label="Lines",
    ),
    field("payer", "User"),
    field("order", required=True, at_start=False),
)


@pytest.mark.parametrize(
    ("kind", "value", "stored"),
    [
        ("Text", " Desk\n", "Desk"),
        ("Text", 42, "42"),
        ("Text", " \t", None),
        ("LongText", " a\r\nb", " a\nb"),
        ("Integer", 5.0, 5),
        ("Integer", " -007 ", -7),
        ("Decimal", 0.1, Decimal("0.1")),
        ("Decimal", 5, Decimal("5")),
        ("Decimal", "1500.50", Decimal("1500.50")),
        ("Decimal", Decimal("1E+3"), Decimal("1000")),
        ("Decimal", "-0.0", Decimal("0.0")),
        ("Boolean", "FALSE", False),
        ("Date", date(2027, 3, 31), "2027-03-31"),
        ("DateTime", "2027-03-31T00:30+02:00", "2027-03-30T22:30:00+00:00"),
        ("DateTime", datetime(2027, 3, 31, tzinfo=UTC), "2027-03-31T00:00:00+00:00"),
        ("Choice", " sales", "Sales"),
        ("Choice", 7, "7"),
        ("Email", " Ann@x.test", "Ann@x.test"),
        ("File", ID, str(ID)),
        ("File", ID.hex.upper(), str(ID)),
        ("Json", {"a": (1.5, ID)}, {"a": [Decimal("1.5"), str(ID)]}),
        ("List", None, []),
    ],
)
def test_what_a_field_stores(kind, value, stored):
    declared = field("a", kind, options=("Sales", "7"))
    assert repr(coerce(declared, value)) == repr(cleaned(form(declared), {"a": value})["a"]) == repr(stored)


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("Text", "a\nb", "one line"),
        ("Text", "a\u2028b", "one line"),
        ("Text", True, "text"),
        ("Text", 1.5, "text"),
        ("Text", [], "text"),
        ("Integer", 5.5, "whole"),
        ("Integer", True, "a number"),
        ("Decimal", "1,500", "separators differ"),
        ("Decimal", "1.500,00", "separators differ"),
        ("Decimal", "NaN", "a number"),
        ("Decimal", "9" * 5000, "64 digits"),
        ("Boolean", 1, "true or false"),
        ("Boolean", "yes", "true or false"),
        ("Date", "03/04/2027", "year-month-day"),
        ("Date", "2027-02-30", "real date"),
        ("Date", datetime(2027, 3, 31, tzinfo=UTC), "year-month-day"),
        ("DateTime", "2027-03-31T10:00", "offset"),
        ("DateTime", "0001-01-01T00:00+02:00", "real date"),
        ("Choice", "Legal", "one of: Sales, 7"),
        ("Email", "a@x.test, b@x.test", "one e-mail"),
        ("Email", "a@x.test\nBcc: b@x.test", "one e-mail"),
        ("File", "report.pdf", "uploaded file"),
        ("List", {}, "list of rows"),
        ("Json", float("inf"), "finite"),
        ("Json", Decimal("sNaN"), "finite"),
        ("Json", Decimal("1e999999999"), "64 digits"),
        ("Json", Decimal("0e-999999999"), "64 digits"),
        ("Json", 10**64, "64 digits"),
        ("Json", "a\0", "NUL"),
        ("Json", "\ud800", "surrogate"),
        ("Json", {1: 2}, "Keys must be text"),
        ("Json", b"a", "type bytes"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_coercion_never_guesses(kind, value, cause):
    declared = field("a", kind, options=("Sales", "7"), required=True)
    with pytest.raises(ValueError, match=cause):
        coerce(declared, value)
    assert cause in errors(form(declared), {"a": value})["a"]


@pytest.mark.parametrize(
    ("kind", "bound", "below", "exact", "above"),
    [
        ("Decimal", "0", "-0.01", 0, "0.01"),
        ("Integer", "10", 9, "10", 11),
        ("Text", "2", "a", "ab", "abc"),
        ("List", "1", [], [{}], [{}, {}]),
        ("Date", "2027-03-31", "2027-03-30", "2027-03-31", "2027-04-01"),
        ("DateTime", "2027-03-31T12:00+02:00", "2027-03-31T09:59Z", "2027-03-31T10:00Z", "2027-03-31T10:00:00.5Z"),
    ],
)
def test_min_and_max_include_their_bound(kind, bound, below, exact, above):
    bound = parse_bound(FieldType(kind), bound)
    graph = form(field("a", kind, min=bound, max=bound))
    assert cleaned(graph, {"a": exact})["a"] is not None
    assert str(bound) in errors(graph, {"a": below})["a"]
    assert str(bound) in errors(graph, {"a": above})["a"]


@pytest.mark.parametrize(("kind", "text"), [("Boolean", "1"), ("Text", "-1"), ("List", "1.5"), ("Date", "5")])
def test_a_bad_bound_is_refused(kind, text):
    with pytest.raises(ValueError):
        parse_bound(FieldType(kind), text)


def test_a_start_holds_every_declared_field_and_can_be_started_again():
    context = cleaned(INVOICE, {"title": "Desk"})
    assert context == {"title": "Desk", "total": None, "cap": None, "lines": [], "payer": None, "order": None}
    assert cleaned(INVOICE, context) == context


def test_all_errors_come_at_once_and_name_row_and_field():
    lines = [{"amount": 1}, {"amount": "x", "Owner": "ann"}, 5, {"amount": 1, "owner": "zed"}]
    error = refused(INVOICE, {"titel": "Desk", "order": "1", "total": 9, "lines": lines})
    found = error.extra["errors"]
    assert found.keys() == {"titel", "title", "order", "lines.2.amount", "lines.2.Owner", "lines.3", "lines.4.owner"}
    assert "'title'" in found["titel"]
    assert "'owner'" in found["lines.2.Owner"]
    assert "Lines, row 2, Amount: Must be a number" in error.detail


def test_the_number_of_errors_reported_is_capped():
    error = refused(INVOICE, {"title": "a", "lines": [{}] * 1000})
    assert len(error.extra["errors"]) == 100
    assert error.detail.endswith("And 990 more.")


@pytest.mark.parametrize("graph", [FREE, INVOICE])
@pytest.mark.parametrize("current", [None, {}])
def test_built_ins_and_saved_keys_are_never_taken_from_a_caller(graph, current):
    found = errors(graph, {"title": "a", "initiatorID": 1, "reply": None}, current=current)
    assert found.keys() == {"initiatorID", "reply"}


@pytest.mark.parametrize("data", [None, [], "{}", {1: 2}, {"\ud800": 1}, {"a\0": 1}, {"a": {"b\0": 1}}])
def test_data_that_is_no_json_object_gives_an_error_that_can_be_stored(data):
    error = refused(FREE, data)
    assert b"\\u0000" not in jsontext.encode([error.detail, error.extra])


def test_users_are_looked_up_once_and_inputs_are_left_alone():
    calls = []
    data = {"title": "a", "payer": 1, "lines": [{"amount": 1, "owner": "ann"}, {"amount": "2", "owner": " 1"}]}
    before = copy.deepcopy(data)
    context = cleaned(INVOICE, data, find_user=lambda references: calls.append(references) or find_user(references))
    assert calls == [["ann", "1"]]
    assert [context["payer"], *(line["owner"] for line in context["lines"])] == ["ann"] * 3
    assert data == before


def test_a_change_coerces_only_what_is_given_and_requires_what_is_editable():
    current = {**cleaned(INVOICE, {"title": "a"}), "payer": "has-left", "reply": {"ok": True}}
    assert cleaned(INVOICE, {"cap": "5"}, current=current) == {**current, "cap": 5}
    assert current["cap"] is None
    assert errors(INVOICE, {"title": ""}, current=current, editable=("order", "cap")).keys() == {"title", "order"}
    assert cleaned(INVOICE, {}, current={**current, "order": "7"}, editable=("order",))["order"] == "7"
    assert cleaned(FREE, {"b": 0.5}, current={"a": 1, "b": 2}) == {"a": 1, "b": Decimal("0.5")}


def test_a_change_runs_the_checks_that_read_it():
    current = cleaned(INVOICE, {"title": "a", "total": 10, "lines": [{"amount": 1}, {"amount": 9}]})
    assert errors(INVOICE, {"cap": 5}, current=current) == {"lines.2.amount": "Over the cap."}
    assert errors(INVOICE, {"lines": [{"amount": 90}]}, current=current) == {"total": "The lines must add up."}


def test_a_check_sees_built_ins_and_is_not_run_again_for_another_fields_change():
    graph = form(field("day", "Date", check="@day >= @Today"), field("note"))
    current = cleaned(graph, {"day": "2027-01-04"}, built_ins={"Today": "2027-01-04"})
    later = {"current": current, "built_ins": {"Today": "2027-02-01"}}
    assert cleaned(graph, {"note": "a"}, **later)["note"] == "a"
    assert "@day >= @Today" in errors(graph, {"day": "2027-01-05"}, **later)["day"]


def test_a_rows_column_hides_a_field_of_the_same_name():
    graph = form(field("n", "Integer"), field("rows", "List", field("n", "Integer", check="@n > 5")))
    assert errors(graph, {"n": 9, "rows": [{"n": 9}, {"n": 1}]}).keys() == {"rows.2.n"}


def test_a_check_waits_for_an_empty_field_but_fails_on_any_other_doubt():
    graph = form(field("n", "Integer", check="@n > @extra.floor AND @n > @reply.floor"), field("extra", "Json"))
    assert cleaned(graph, {"n": 1})["n"] == 1
    assert cleaned(graph, {"n": 1, "extra": {"floor": 0}})["n"] == 1
    for extra in ({}, {"floor": None}, {"floor": "low"}):
        assert "@extra.floor" in errors(graph, {"n": 1, "extra": extra})["n"]


def test_a_check_on_every_row_sums_each_list_once(monkeypatch):
    sums, real = [], evaluation._sum
    monkeypatch.setattr(evaluation, "_sum", lambda path, items: sums.append(path.name) or real(path, items))
    parts = field("parts", "List", field("n", "Integer"))
    graph = form(field("rows", "List", parts, field("n", "Integer", check="n < SUM(rows.n) AND n == SUM(parts.n)")))
    rows = [{"n": n, "parts": [{"n": 1}, {"n": 1}]} for n in (2, 3, 2)]
    assert errors(graph, {"rows": rows}).keys() == {"rows.2.n"}
    assert sums == ["rows.n", "parts.n", "parts.n", "parts.n"]


def nested(levels):
    return {} if levels == 1 else {"a": nested(levels - 1)}


@pytest.mark.parametrize("check", [plain, check_size, lambda value, limits: cleaned(FREE, value, limits=limits)])
def test_the_limits_are_exact(check):
    check(nested(32), Limits())
    check({"a": "é"}, Limits(context_bytes=10))
    with pytest.raises(Refused, match="32 levels"):
        check(nested(33), Limits())
    with pytest.raises(Refused, match="9 bytes"):
        check({"a": "é"}, Limits(context_bytes=9))


def test_cyclic_and_huge_input_is_refused_as_too_large():
    cycle, doubling = [], [0]
    cycle.append(cycle)
    for _ in range(30):
        doubling = [doubling, doubling]
    for value in (cycle, doubling, "a" * 10**6, [None] * 10**6, {"k" * 10**6: 1}):
        assert "limit" in refused(FREE, {"a": value}, "too_large").detail
    assert "bytes" in refused(INVOICE, {"lines": [{}] * 50_000}, "too_large").detail
    assert "bytes" in refused(FREE, {"b": "b" * 200_000}, "too_large", current={"a": "a" * 200_000}).detail


@pytest.mark.parametrize(
    ("value", "code"), [(5, "invalid"), ("a\0", "invalid"), ("\udc00", "invalid"), ("abcd", "too_large")]
)
def test_text_outside_the_context_is_checked_too(value, code):
    assert check_text("comment", "a\nb", 3) == "a\nb"
    with pytest.raises(Refused, match="comment") as caught:
        check_text("comment", value, 3)
    assert caught.value.code == code


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.decimals() | st.dates() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b", 1]), inner),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from(FieldType), ANYTHING)
def test_any_value_is_refused_or_survives_storage_unchanged(kind, value):
    graph = form(field("a", kind, *([field("a", "Decimal")] if kind == "List" else [])))
    try:
        context = cleaned(graph, {"a": value})
    except Refused as error:
        assert error.code == "invalid"
    else:
        assert cleaned(graph, jsontext.loads(jsontext.encode(context))) == context


def test_a_blank_cell_does_not_lift_a_check_on_its_sum():
    lines = field("lines", "List", field("amount", "Decimal"))
    graph = form(field("total", "Decimal", check="@total == SUM(@lines.amount)"), lines)
    assert list(errors(graph, {"total": 90_000, "lines": [{"amount": 900}, {}]})) == ["total"]
