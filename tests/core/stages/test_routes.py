"""What the compiled workflow does, on the engine."""

import operator
import random
from decimal import Decimal

import pytest

from workflows.core.graph import FieldType
from workflows.core.language import compile_xml
from workflows.core.simulation import Act, ActType, Member, Script, play
from workflows.core.simulation.script import perform
from workflows.core.stages import reading, writing
from workflows.core.stages.table import Condition, Field, Kind, Operator, Row, Settings, Starters, Table, Who

FIELDS = (
    Field("amount", "Amount", FieldType.DECIMAL, required=True, min="0"),
    Field("team", "Team", FieldType.CHOICE, options="Sales, IT, R&D's"),
    Field("urgent", "Urgent", FieldType.BOOLEAN),
    Field("owner", "Owner", FieldType.USER),
    Field("deputy", "Deputy", FieldType.USER),
)
PEOPLE = (
    Member(name="ann", manager="boss"),
    Member(name="boss", manager="chief"),
    *(Member(name=name) for name in ("chief", "olga", "uma", "spare", "loner")),
    Member(name="fred", roles=("Finance",)),
    Member(name="lena", roles=("Legal",)),
)
MANAGER, FINANCE, SPARE = Who(Kind.MANAGER), Who(Kind.ROLE, "Finance"), Who(Kind.USER, "spare")
ASKED = {
    MANAGER: "boss",
    Who(Kind.SECOND_MANAGER): "chief",
    FINANCE: "Finance",
    Who(Kind.ROLE, "Legal"): "Legal",
    Who(Kind.USER, "uma"): "uma",
    Who(Kind.FIELD, "owner"): "olga",
}
SIZES = {"over": operator.gt, "at_least": operator.ge, "under": operator.lt, "at_most": operator.le, "is": operator.eq}
CONDITIONS = {
    **{
        Condition("amount", Operator(name), str(limit)): lambda v, test=test, limit=limit: test(v["amount"], limit)
        for name, test in SIZES.items()
        for limit in (100, 1000)
    },
    Condition("team", Operator.IS, "sales"): lambda v: v["team"] == "Sales",
    Condition("team", Operator.IS_NOT, "R&D's"): lambda v: v["team"] != "R&D's",
    Condition("team", Operator.ONE_OF, "IT, R&D's"): lambda v: v["team"] in ("IT", "R&D's"),
    Condition("team", Operator.NONE_OF, "IT, Sales"): lambda v: v["team"] not in ("IT", "Sales"),
    Condition("team", Operator.EMPTY): lambda v: v["team"] is None,
    Condition("team", Operator.FILLED): lambda v: v["team"] is not None,
    Condition("urgent", Operator.IS, "Yes"): lambda v: v["urgent"] is True,
    Condition("urgent", Operator.IS, "no"): lambda v: not v["urgent"],
    Condition(value="@amount < 100 OR @team == 'IT'"): lambda v: v["amount"] < 100 or v["team"] == "IT",
}
LARGE = (Condition("amount", Operator.OVER, "1000"),)


def compiled(*rows, fields=FIELDS, prove=True, **settings):
    return compile_xml(writing.write(Table(fields, rows, Settings(**settings)), "Test").xml, prove=prove)


def start(graph, initiator="ann", **values):
    return play(graph, Script(context=values, people=PEOPLE, initiator=initiator))


def waiting(played):
    tasks = (task for visit in played.run.state.visits for task in visit.tasks if task.status == "Pending")
    return sorted(task.user.username if task.user else task.role or "nobody" for task in tasks)


def turns(played):
    """Who is asked at once, while everybody approves."""
    asked = []
    while together := waiting(played):
        asked.append(together)
        for _ in together:
            assert played.run.state.flow_status != "Approved"
            perform(played, Act(type=ActType.APPROVE))
    return asked


@pytest.mark.parametrize("seed", range(40))
def test_the_workflow_asks_exactly_whom_the_table_says(seed):
    rng = random.Random(seed)
    rows = [
        Row(str(rng.choice((1, 2, 3, 10))), who, tuple(rng.sample(list(CONDITIONS), rng.choice((0, 1, 1, 1, 2, 3)))))
        for who in rng.sample(list(ASKED), rng.randint(1, 6))
    ]
    otherwise = rng.choice((Who(), SPARE))
    result = compiled(*rows, otherwise=otherwise, send_back=rng.random() < 0.5, distinct=rng.random() < 0.5)
    assert all("no branch" in error.message and not otherwise.kind for error in result.errors)
    graph = result.graph or compiled(*rows, prove=False).graph
    for _ in range(15):
        values = {
            "amount": Decimal(rng.choice(("0", "99.99", "100", "100.01", "1000", "1000.5"))),
            "team": rng.choice(("Sales", "IT", "R&D's", None)),
            "urgent": rng.choice((True, False, None)),
        }
        due = [row for row in rows if all(CONDITIONS[each](values) for each in row.conditions)]
        expected = [sorted(ASKED[r.who] for r in due if r.rank == n) for n in sorted({row.rank for row in due})]
        played = start(graph, owner="olga", **values)
        if due or otherwise.kind:
            assert (turns(played), played.run.state.flow_status) == (expected or [["spare"]], "Approved")
        else:
            assert result.errors
            assert played.refusal.code == "step_failed"


def test_a_request_that_no_row_covers_stops_publishing_with_an_example():
    written = writing.write(Table(FIELDS, (Row("1", FINANCE, LARGE),)), "Test")
    ((spot, level, message),) = reading.placed(compile_xml(written.xml).findings, written)
    assert (spot, level) == (("table", ""), "error")
    assert message.startswith("When Amount is ")
    assert message.endswith("Add a row for that case, or say who is asked when no row applies.")


def test_a_corrected_request_goes_round_again_by_its_new_values():
    played = start(
        compiled(Row("1", MANAGER), Row("2", Who(Kind.USER, "uma")), Row("3", FINANCE, LARGE)).graph, amount=5
    )
    perform(played, Act(type=ActType.APPROVE))
    perform(played, Act(type=ActType.TRANSITION, label="Send back", comment="Too low?"))
    perform(played, Act(type=ActType.TRANSITION, label="Resubmit", data={"amount": 5000}))
    assert turns(played) == [["boss"], ["uma"], ["Finance"]]


def test_an_administrators_update_cannot_empty_the_open_stage_into_an_approval():
    small = Row("1", MANAGER, (Condition("amount", Operator.AT_MOST, "1000"),))
    played = start(compiled(small, Row("2", FINANCE, LARGE)).graph, amount=5000)
    perform(played, Act(type=ActType.UPDATE, data={"amount": 5}, comment="A typo."))
    assert turns(played) == [["boss"]]


def test_one_rejection_in_a_stage_rejects_the_request():
    played = start(compiled(Row("1", MANAGER), Row("1", FINANCE)).graph, amount=5)
    perform(played, Act(type=ActType.APPROVE, by="boss"))
    perform(played, Act(type=ActType.REJECT, by="fred", comment="No."))
    assert played.run.state.flow_status == "Rejected"


@pytest.mark.parametrize(
    ("who", "fallback", "initiator", "values", "asked"),
    [
        (MANAGER, SPARE, "ann", {}, "boss"),
        (MANAGER, SPARE, "loner", {}, "spare"),
        (MANAGER, Who(), "loner", {}, "nobody"),
        (Who(Kind.SECOND_MANAGER), MANAGER, "boss", {}, "nobody"),
        (Who(Kind.FIELD, "owner, deputy"), FINANCE, "ann", {"owner": "olga", "deputy": "uma"}, "olga"),
        (Who(Kind.FIELD, "owner, deputy"), FINANCE, "ann", {"deputy": "uma"}, "uma"),
        (Who(Kind.FIELD, "owner, deputy"), FINANCE, "ann", {}, "Finance"),
        (Who(Kind.FIELD, "owner"), MANAGER, "ann", {"owner": "ann"}, "boss"),
    ],
)
def test_who_stands_in_for_a_missing_manager(who, fallback, initiator, values, asked):
    graph = compiled(Row("1", who), fallback=fallback).graph
    assert waiting(start(graph, initiator, amount=1, **values)) == [asked]


@pytest.mark.parametrize(("distinct", "refused"), [(True, "one_person"), (False, "")])
def test_whether_one_person_may_approve_two_stages(distinct, refused):
    played = start(compiled(Row("1", Who(Kind.USER, "fred")), Row("2", FINANCE), distinct=distinct).graph, amount=1)
    perform(played, Act(type=ActType.APPROVE, by="fred"))
    perform(played, Act(type=ActType.APPROVE, by="fred", refused=refused))
    assert (played.run.state.flow_status == "Approved") is not distinct


def test_a_late_stage_is_escalated_and_not_approved():
    played = start(compiled(Row("1", MANAGER), deadline_days="2", escalate_to=MANAGER).graph, amount=1)
    perform(played, Act(type=ActType.APPROVE, by="chief", refused="forbidden"))
    perform(played, Act(type=ActType.WAIT, duration="P3D"))
    assert waiting(played) == ["boss"]
    perform(played, Act(type=ActType.APPROVE, by="chief"))
    assert played.run.state.flow_status == "Approved"


def test_without_fields_expressions_read_any_context_and_roles_may_start():
    rows = Row("1", Who(Kind.FIELD, "managerId")), Row("2", FINANCE, (Condition(value="@type eq 'Capex'"),))
    graph = compiled(*rows, fields=(), starters=Starters.ROLES, starter_roles="Legal, Finance").graph
    assert set(graph.startable_by_roles) == {"Legal", "Finance"}
    assert turns(start(graph, managerId="uma", type="CAPEX")) == [["uma"], ["Finance"]]


def test_an_expression_may_read_the_date_if_somebody_is_always_asked():
    late, fields = Row("2", FINANCE, (Condition(value="@day < Today"),)), (Field("day", "", FieldType.DATE, True),)
    graph = compiled(Row("1", MANAGER), late, fields=fields).graph
    assert [turns(start(graph, day=day)) for day in ("2020-01-01", "2040-01-01")] == [
        [["boss"], ["Finance"]],
        [["boss"]],
    ]
    (error,) = compiled(late, fields=fields, otherwise=SPARE).errors
    assert "Somebody approves every request" in error.message


def test_more_conditions_than_one_expression_holds():
    rows = [Row("1", FINANCE, (Condition("amount", Operator.IS, str(10**40 + n)),)) for n in range(80)]
    graph = compiled(*rows, otherwise=SPARE).graph
    assert [turns(start(graph, amount=10**40 + n)) for n in (0, 79, 80)] == [[["Finance"]], [["Finance"]], [["spare"]]]
