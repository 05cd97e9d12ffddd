import pytest

from tests.support.xml import chain, edge, element, gate, node, role, standard, workflow
from workflows.core.language import compile_xml
from workflows.core.limits import Limits
from workflows.core.simulation import play, read_script


def field(name, type, *columns, required=True, **attributes):
    return element("Field", *columns, Name=name, Type=type, Required=required, **attributes)


AMOUNT = field("a", "Decimal")
LINES = field("l", "List", field("n", "Decimal", Min=0), field("k", "Choice", Options="x, y"))


def deciding(fields, *guards, before=(), leading=None, type="Decision"):
    """A guard of "" is the fallback."""
    ends = [node(f"end{number}", "End") for number in range(len(guards))]
    edges = [edge("if", f"end{number}", Expression=guard) for number, guard in enumerate(guards)]
    return workflow([*before, node("if", type), *ends], [*(leading or [edge("start", "if")]), *edges], fields=fields)


def said(xml, level):
    return [finding.message for finding in compile_xml(xml).findings if finding.level == level]


@pytest.mark.parametrize(
    ("fields", "guards", "words"),
    [
        (AMOUNT, ["@a > 1000", "@a < 1000"], "a is 1,000,"),
        (AMOUNT, ["@a >= 1001", "@a <= 1000"], "a is 1,000.5,"),
        ("", ["@order.total > 5", "@order.total < 5"], '{"total":5}'),
        (field("c", "Choice", Options="A, B, C"), ["@c == 'a'", "@c == 'b'"], 'c is "C"'),
        (field("c", "Choice", Options="A, B", required=False), ["@c == 'a'", "@c == 'b'"], "c is left empty"),
        (field("t", "Text", Min=8), ["@t == 'something'"], 't is "xxxother"'),
        (field("d", "Date"), ["@d < '2027-03-01'", "@d > '2027-03-01'"], "2027-03-01"),
        (field("d", "Date"), ["@d < @Today", "@d > @Today"], "2027-01-04"),
        (field("d", "DateTime"), ["@d < '2027-03-01T10:00Z'", "@d > '2027-03-01T10:00Z'"], "2027-03-01T10:00"),
        (LINES, ["SUM(@l.n) > 100", "SUM(@l.n) < 100"], '"n":100'),
        (LINES, ["COUNT(@l) > 2", "COUNT(@l) == 1"], "},{"),
        (LINES, ["NOT @l.k CONTAINS 'y'"], '"k":"y"'),
        (AMOUNT + field("b", "Decimal", Min=50), ["@a > @b", "@b > @a"], "a is 50 and b is 50"),
        (AMOUNT + field("b", "Boolean"), ["@a > 5 AND @b", "@a <= 5"], "a is 6 and b is no"),
    ],
)
def test_a_gap_blocks_publishing_and_its_example_fails_on_the_engine(fields, guards, words):
    xml = deciding(fields, *guards)
    [error] = compile_xml(xml).errors
    assert words in error.message
    assert "match none" in play(compile_xml(xml, prove=False).graph, read_script(error.example)).refusal.detail


@pytest.mark.parametrize(
    ("fields", "guards"),
    [
        (AMOUNT, ["@a > 1000", "1000 >= @a"]),
        (field("a", "Integer"), ["@a >= 1001", "@a <= 1000"]),
        (field("a", "Decimal", Min=0, Max=9), ["@a >= 0 AND @a < 5", "@a >= 5 AND @a <= 9"]),
        (field("a", "Decimal", Check="@a != 7"), ["@a > 7", "@a < 7"]),
        (field("c", "Choice", Options="A, B"), ["@c == 'a'", "@c IN ('b')"]),
        (field("t", "Text"), ["@t == 'Yes'", "@t != 'YES'"]),
        (field("b", "Boolean"), ["@b", "@b == false"]),
        (field("d", "Date"), ["@d <= '2027-02-28'", "@d >= '2027-03-01'"]),
        (LINES, ["COUNT(@l) == 1", "COUNT(@l) > 1"]),
        (AMOUNT + field("b", "Decimal"), ["@a > @b", "@b >= @a"]),
        (AMOUNT + field("b", "Decimal", Check="@b > @a"), ["@a < @b"]),
        (field("a", "Decimal", required=False), ["@a IS NOT NULL AND @a > 5", ""]),
        ("", ["@a > 5", "@a <= 5"]),
    ],
)
def test_guards_that_cover_what_the_fields_allow_get_no_finding(fields, guards):
    assert compile_xml(deciding(fields, *guards)).findings == ()


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        (deciding(AMOUNT, "@a > 500", "@a > 100", ""), "When a is 501, two branches"),
        (deciding(AMOUNT, "@a > 100", "@a > 500", ""), "An earlier branch takes every request that meets @a > 500, as"),
        (deciding(field("a", "Decimal", Max=5), "@a > 5", ""), "No values that the fields allow"),
        (deciding(field("a", "Decimal", required=False), "@a > 5", ""), "When a is left empty"),
        (gate(role("A"), role("B", When="@a > 5 AND @a < 2"), fields=AMOUNT), "The approver B is never asked"),
        (gate(role("A", When="@a > 5"), fields=AMOUNT), "no approver applies"),
        (chain(standard("s"), fields=AMOUNT).replace('"Done"', '"Done" Expression="@a > 5"'), "is stuck"),
        # Nothing says what an undeclared key, or an action's result, can be.
        (deciding("", "@kind == 'a'", "@kind == 'b'"), "no branch"),
        (
            deciding(
                "",
                "@r > 5",
                "@r < 5",
                before=[node("ask", "Action", "<Payload>SELECT 1</Payload>", ActionType="ExecuteSql", SaveAs="r")],
                leading=[edge("start", "ask"), edge("ask", "if")],
            ),
            "If r is 5, no branch",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_what_only_warns(xml, words):
    [finding] = compile_xml(xml).findings
    assert (finding.level, words in finding.message) == ("warning", True), finding


def test_values_that_an_earlier_guard_has_excluded_are_no_gap_until_an_edit_lets_them_back():
    before = [node("first", "Decision"), standard("step")]
    leading = [edge("start", "first"), edge("first", "step", Expression="@a > 10"), edge("first", "rejected")]

    def flow(**edits):
        return deciding(AMOUNT, "@a > 10", before=before, leading=[*leading, edge("step", "if", "Go", **edits)])

    assert compile_xml(flow()).findings == ()
    [error] = compile_xml(flow(Edits="a")).errors
    assert error.example["acts"][0]["data"]["a"] <= 10


def test_a_fork_that_may_take_no_branch_has_a_gap():
    edges = [edge("start", "fork"), edge("join", "approved")]
    edges += [edge("fork", "join", Expression=guard) for guard in ("@a > 1", "@a < 1")]
    [error] = said(workflow([node("fork", "Fork"), node("join", "Join")], edges, fields=AMOUNT), "error")
    assert "a is 1," in error


def test_past_its_limit_the_search_says_so_and_proves_nothing():
    pairs = " OR ".join(f"(@x{n} == 1 AND @y{n} == 1)" for n in range(20))
    order = " AND ".join(f"@x{n} == 1" for n in range(20))
    policy = element("Policy", Name="P", When=order, Reaching="approved", Requires="gate")
    xml = gate(role("A"), role("B", When=pairs)).replace("</Workflow>", f"<Policies>{policy}</Policies></Workflow>")
    findings = compile_xml(xml, Limits(definition_nodes=10)).findings
    assert sorted((f.level, "past its limit" in f.message) for f in findings) == [("error", True), ("warning", True)]
