"""Ways in which a request might get past the people who should see it."""

import pytest

from tests.support.world import refused
from tests.support.xml import approval, chain, edge, element, gate, node, role, standard, user, workflow
from workflows.core import commands, machine
from workflows.core.language import compile_xml

LARGE = {"Expression": "@amount > 1000"}
AMOUNT = '<Field Name="amount" Type="Decimal"/>'


def later(name, **attributes):
    return element("Field", Name=name, Type="Decimal", AtStart="false", **attributes)


def votes(key, to, **attributes):
    return [edge(key, to, "Approve", **attributes), edge(key, "rejected", "Reject")]


def twins(first, name, *others, fields="", **attributes):
    """From `first`, a large amount goes to the director, and any other is approved."""
    edges = [edge("first", "large", name, **LARGE, **attributes), edge("first", "approved", name, **attributes)]
    nodes = [first, approval("large", user("director"))]
    return workflow(nodes, [edge("start", "first"), *edges, *others, *votes("large", "approved")], fields=fields)


def offered(run, by):
    return [option.edge.name for option in machine.options(run.turn(by))]


@pytest.mark.parametrize(("context", "fields"), [({"amount": "90,000"}, ""), ({}, ""), ({}, AMOUNT)])
def test_a_vote_fails_on_a_guard_that_cannot_be_answered(start, context, fields):
    source = twins(approval("first", user("manager")), "Approve", edge("first", "rejected", "Reject"), fields=fields)
    run = start(source, context)
    with refused("step_failed") as caught:
        run.approve("manager", "first")
    assert "@amount" in caught.value.detail
    assert offered(run, "manager") == ["Reject"]
    assert any("cannot be answered" in each.message for each in compile_xml(source).findings) == bool(fields)


@pytest.mark.parametrize(("context", "label"), [({}, "Done"), ({}, "approved"), ({"amount": 5000}, "approved")])
def test_a_guard_less_twin_is_taken_only_when_the_other_guards_are_false(start, context, label):
    source = twins(standard("first"), "Done")
    run = start(source, context)
    with refused("unavailable"):
        run.take("alice", label)
    assert offered(run, "alice") == (["Done"] if context else [])
    assert start(source, {"amount": 5}).take("alice", label).at == "approved"


def test_a_breach_does_not_fall_through(start):
    first = standard("first", sla='<Sla Duration="P1D" OnBreach="Late"/>')
    run = start(twins(first, "Late", edge("first", "rejected", "Drop"), By="System"), {}).wait(days=2)
    run.work()
    assert (run.at, run.count("action_skipped")) == (["first"], 1)


def test_cover_does_not_lend_the_approval_limit(world, start):
    source = gate(element("Approver", Type="Manager", UpTo="@amount"), fields=AMOUNT)
    world.hire("deputy", limit=500)
    world.covers = {"deputy": ["manager"], "a": ["manager"]}
    for name in world.covers:
        run = start(source, {"amount": 900})
        with refused("forbidden") as caught:
            run.approve(name)
        assert ("approval limit" in caught.value.detail, offered(run, name)) == (True, [])
    assert start(source, {"amount": 500}).approve("deputy").at == "approved"
    # Lower in the line, the manager's own limit plays no part either.
    assert start(source, {"amount": 5000}).approve("a").approve("director").at == "approved"


@pytest.mark.parametrize(
    "touch",
    [
        lambda run: run.do("manager", commands.AddApprover(approver="director", node="gate")),
        lambda run: run.do("admin", commands.Reassign(task=run.task(""), to="director")),
        lambda run: run.do("a", commands.Claim(task=run.task("Finance"))),
    ],
)
def test_resume_keeps_what_people_have_done_at_a_step(start, touch):
    run = touch(start(gate(user("manager"), role("Finance"), user("ghost"), user("phantom"), Type="Any")))
    tasks = run.tasks
    run.do("admin", commands.Resume())
    assert (run.tasks, bool(run.incidents)) == (tasks, True)


def sets(key, **values):
    parts = (element("Set", Name=name, Value=value) for name, value in values.items())
    return node(key, "Action", element("Payload", *parts), ActionType="SetVariables")


@pytest.mark.parametrize(
    ("first", "second", "barred"),
    [
        ({"net": "1"}, {"amount": "{{quote}}"}, True),
        ({"net": "{{quote}}"}, {"amount": "{{net}}"}, True),
        ({"net": "1"}, {"net": "{{quote}}", "amount": "{{net}}"}, True),
        ({"net": "1"}, {"amount": "{{Comment}}"}, True),
        ({"net": "1"}, {"net": "{{quote}}", "amount": "7"}, False),
    ],
)
def test_a_start_field_that_is_set_from_somebodys_edit_makes_them_an_author(start, first, second, barred):
    nodes = [standard("ask", "Role", "Finance"), sets("one", **first), sets("two", **second)]
    edges = [edge("start", "ask"), edge("ask", "one", "Done", Edits="quote"), edge("one", "two"), edge("two", "gate")]
    source = workflow(
        [*nodes, approval("gate", role("Finance"))],
        edges + votes("gate", "approved"),
        fields=AMOUNT + later("quote") + later("net"),
    )
    run = start(source, {"amount": 900}).take("a", "Done", data={"quote": 90000}, comment="5")
    assert (offered(run, "a") == []) == barred
    assert run.approve("b").at == "approved"


@pytest.mark.parametrize(
    ("asks", "at"),
    [({"RequireComment": "true"}, ["second"]), ({"Edits": "code"}, ["second"]), ({"Edits": "note"}, "approved")],
)
def test_an_approval_is_not_carried_past_what_the_gate_asks_for(start, asks, at):
    nodes = [approval("gate", user("manager")), approval("second", user("manager"), SkipIfApproved="true")]
    edges = [edge("start", "gate"), *votes("gate", "second"), *votes("second", "approved", **asks)]
    run = start(workflow(nodes, edges, fields=later("code", Required="true") + later("note")))
    assert run.approve("manager").at == at


def test_a_later_vote_cannot_change_what_an_earlier_one_has_set(start):
    source = chain(approval("gate", user("a"), user("b")), fields=later("granted") + later("code"))
    run = start(source.replace('Label="Approve"', 'Label="Approve" Edits="granted, code"'))
    run.approve("a", data={"granted": 900, "code": None})
    for granted in (90000, None):
        with refused("invalid") as caught:
            run.approve("b", data={"granted": granted})
        assert list(caught.value.extra["errors"]) == ["granted"]
    run.approve("b", data={"granted": "900.00", "code": 7})
    assert (run.at, run.context) == ("approved", {"granted": 900, "code": 7})
