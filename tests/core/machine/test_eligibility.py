"""The self-approval and one-person rules, by every route."""

import pytest

from tests.support.world import refused
from tests.support.xml import approval, chain, edge, element, gate, node, role, standard, user, workflow
from workflows.core import commands, machine


def test_the_requester_who_holds_the_role_is_refused(start):
    run = start(gate(role("Finance")), by="a")
    assert machine.options(run.turn("a")) == []
    for command in (commands.Decide(decision="Approve", node="gate"), commands.Claim(task=run.task("Finance"))):
        with refused("self_approval"):
            run.do("a", command)


def test_self_approval_can_be_allowed(start):
    assert start(gate(role("Finance"), AllowSelfApproval="true"), by="a").approve("a").at == "approved"


def test_not_by_override_reassignment_addition_cover_or_escalation(start, world):
    world.covers["admin"] = ["b"]
    run = start(gate(user("b"), sla=element("Sla", Duration="PT1H", EscalateTo="User:admin")), by="admin").wait(hours=2)
    for command in (
        commands.Decide(decision="Approve", node="gate"),
        commands.Decide(decision="Approve", node="gate", override_reason="Urgent"),
        commands.Reassign(task=run.task("b"), to="admin"),
        commands.AddApprover(node="gate", approver="admin"),
    ):
        with refused("self_approval"):
            run.do("admin", command)


def test_nobody_covers_a_requester_into_approving(start, world):
    world.covers["director"] = ["a"]
    with refused("forbidden"):
        start(gate(role("Finance")), by="a").approve("director")


def test_cover_fills_the_task_for_both_and_does_not_chain(start, world):
    world.covers |= {"director": ["a"], "manager": ["director"]}
    run = start(gate(role("Finance", Count=2)))
    with refused("forbidden"):
        run.approve("manager")
    run.approve("director")
    assert run.last.events[0].people["on_behalf_of"].username == "a"
    for name in ("a", "director"):
        with refused("already_decided"):
            run.approve(name)


@pytest.mark.parametrize(("amount", "barred"), [(9, True), (5, False)])
def test_whoever_changed_a_start_field_cannot_approve(start, amount, barred):
    edges = [edge("start", "check"), edge("check", "gate", "Done", Edits="amount")]
    edges += [edge("gate", "approved", "Approve"), edge("gate", "rejected", "Reject")]
    run = start(workflow([standard("check", "User", "a"), approval("gate", role("Finance"))], edges), {"amount": 5})
    run.take("a", "Done", data={"amount": amount})
    assert bool(machine.options(run.turn("a"))) != barred


@pytest.mark.parametrize(("first", "second"), [("x", "y"), ("y", "x")])
def test_distinct_from_holds_whichever_comes_first(start, first, second):
    nodes = [node("fork", "Fork"), approval("x", role("Finance")), approval("y", role("Finance"), DistinctFrom="x")]
    edges = [edge("start", "fork"), edge("fork", "x"), edge("fork", "y"), edge("join", "approved")]
    edges += [each for key in "xy" for each in (edge(key, "join", "Approve"), edge(key, "rejected", "Reject"))]
    run = start(workflow([*nodes, node("join", "Join")], edges)).approve("a", first)
    with refused("one_person"):
        run.approve("a", second)
    assert run.approve("b", second).at == "approved"


def test_an_override_needs_the_permission_and_a_reason_and_is_recorded(start):
    run = start(gate(user("a"), user("b")))
    with refused("forbidden"):
        run.approve("admin")
    with refused("forbidden"):
        run.approve("director", override_reason="I am the boss")
    with refused("ambiguous"):
        run.approve("admin", override_reason="On leave")
    event = run.approve("admin", task=run.task("a"), override_reason="On leave").last.events[0]
    assert (event.facts["override"], event.content) == (True, {"override_reason": "On leave"})
    with refused("already_decided"):
        run.approve("admin", task=run.task("b"), override_reason="Also on leave")


def test_a_claim_keeps_others_out_until_it_is_released(start):
    run = start(gate(role("Finance")))
    task = run.task("Finance")
    run.do("a", commands.Claim(task=task))
    for command in (
        commands.Claim(task=task),
        commands.Decide(decision="Approve", task=task),
        commands.Release(task=task),
    ):
        with refused("already_claimed"):
            run.do("b", command)
    assert run.do("a", commands.Release(task=task)).approve("b").at == "approved"


def test_a_claim_ends_with_the_role(start, world):
    run = start(gate(role("Finance")))
    run.do("a", commands.Claim(task=run.task("Finance")))
    world.hire("a")
    with refused("forbidden"):
        run.approve("a")
    assert run.do(None, commands.Recheck()).tasks == [("Finance", "Pending")]


def test_only_its_holder_or_a_manager_reassigns_a_task(start):
    run = start(gate(user("a"), user("b")))
    for name in ("director", "b", "c"):
        with refused("forbidden"):
            run.do(name, commands.Reassign(task=run.task("a"), to="c"))
    with refused("one_person"):
        run.do("a", commands.Reassign(task=run.task("a"), to="b"))
    run.do("a", commands.Reassign(task=run.task("a"), to="c"))
    with refused("forbidden"):
        run.approve("a")


def test_a_role_holder_passes_on_one_task_not_the_whole_quorum(start):
    run = start(gate(role("Finance", Count=3), Type="Quorum", Required=2))
    run.do("a", commands.Reassign(task=run.task("Finance"), to="manager"))
    for command in (
        commands.Reassign(task=run.task("Finance"), to="director"),
        commands.Decide(decision="Approve", node="gate"),
    ):
        with refused("forbidden", "passed your task"):
            run.do("a", command)
    run.do("manager", commands.Reassign(task=run.task("manager"), to="a"))
    assert run.approve("a").approve("b").at == "approved"


@pytest.mark.parametrize("config", [{"Type": "Any"}, {"Type": "Quorum", "Required": 1}, {}])
def test_an_added_approver_is_needed_besides_and_never_instead(start, config):
    def added():
        return start(gate(user("a"), **config)).do("a", commands.AddApprover(node="gate", approver="b"))

    assert added().approve("b").at == ["gate"]
    assert added().approve("a").at == ["gate"]
    assert added().approve("a").approve("b").at == "approved"
    assert added().approve("a").reject("b").at == "rejected"


def test_an_inactive_person_decides_nothing(start, world):
    run = start(chain(approval("gate", user("a"))))
    world.hire("a", active=False)
    with refused("forbidden"):
        run.approve("a")
