from datetime import UTC, datetime

import pytest

from tests.support.world import refused
from tests.support.xml import approval, chain, edge, element, example, node, standard, user, workflow
from workflows.core import commands, machine

DESK = {"title": "Desk", "amount": 5000}


@pytest.fixture
def purchase(start):
    return start(example("purchase.xml"), DESK)


def test_flow_status_is_sticky(purchase):
    assert purchase.approve("manager", "manager").state.flow_status == "Submitted"
    assert purchase.approve("a", "finance").state.flow_status == "Approved"


def test_a_resubmitted_request_is_a_fresh_round(purchase):
    old = purchase.task("manager")
    purchase.take("manager", "Send back", comment="Why?").take("alice", "Resubmit", data={"amount": 4000})
    with refused("stale"):
        purchase.approve("manager", "", task=old)
    assert purchase.task("manager") != old


def test_old_votes_do_not_count_in_a_new_round(start):
    edges = [edge("start", "gate"), edge("gate", "approved", "Approve"), edge("gate", "rework", "Reject")]
    run = start(
        workflow(
            [approval("gate", user("a"), user("b")), standard("rework")], [*edges, edge("rework", "gate", "Again")]
        )
    )
    assert run.approve("a").reject("b").take("alice", "Again").approve("b").at == ["gate"]
    assert run.approve("a").at == "approved"


def test_who_may_take_which_transition(purchase):
    for name, label in [("alice", "Send back"), ("manager", "Recall"), ("a", "Send back"), ("admin", "Recall")]:
        with pytest.raises(Exception, match=r"not yours|Only the initiator|somebody else"):
            purchase.take(name, label, comment="x")
    assert [option.edge.name for option in machine.options(purchase.turn("manager"))] == [
        "Approve",
        "Reject",
        "Send back",
    ]
    assert purchase.take("alice", "rework").state.flow_status == "Recalled"


@pytest.mark.parametrize(("label", "code"), [("Resubmit", "not_open"), ("Teleport", "invalid")])
def test_a_transition_that_is_not_open(purchase, label, code):
    with refused(code):
        purchase.take("alice", label)


def test_only_listed_keys_can_be_edited(purchase):
    with refused("invalid", "department"):
        purchase.take("alice", "Recall").take("alice", "Resubmit", data={"department": "Sales"})


@pytest.mark.parametrize("context", [{"amount": 50}, {}, {"amount": "lots"}])
def test_the_guard_is_checked_before_the_data_is_merged(start, context):
    edges = [edge("start", "step"), edge("step", "approved", "Go", Expression="@amount < 10", Edits="amount")]
    with refused("unavailable"):
        start(workflow([standard("step")], edges), context).take("alice", "Go", data={"amount": 1})


def test_a_decision_never_falls_through_on_a_missing_value(start):
    edges = [edge("start", "d"), edge("d", "approved"), edge("d", "rejected", Expression="@amount > 10")]
    flow = workflow([node("d", "Decision")], edges)
    assert [start(flow, {"amount": amount}).at for amount in (10, 11)] == ["approved", "rejected"]
    for context in ({}, {"amount": None}, {"amount": "1,000"}):
        with refused("step_failed", "amount"):
            start(flow, context)


def test_automatic_steps_are_limited(start):
    steps = [node(f"n{i}", "Decision") for i in range(1001)]
    with refused("step_failed", "1000 automatic steps"):
        start(chain(*steps))


def test_cancel(purchase):
    with refused("forbidden"):
        purchase.do("manager", commands.Cancel())
    assert purchase.do("alice", commands.Cancel(reason="Duplicate")).tasks == [("manager", "Cancelled")]
    for command in (
        commands.Cancel(),
        commands.Decide(decision="Approve", node="manager"),
        commands.Transition(label="Recall"),
    ):
        with refused("not_active"):
            purchase.do("admin", command)


def test_an_update_sends_the_request_round_again_and_bars_its_author(purchase, world):
    world.managers.add("a")
    purchase.approve("manager", "manager")
    with refused("forbidden"):
        purchase.do("alice", commands.Update(data={"amount": 1}))
    assert purchase.do("a", commands.Update(data={"amount": "5000.00"})).at == ["finance"]
    assert purchase.do("a", commands.Update(data={"amount": 90_000})).at == ["manager"]
    with refused("self_approval"):
        purchase.approve("manager", "manager").approve("a", "finance")


def test_set_variables_sees_earlier_ones_and_keeps_types(start):
    sets = element("Set", Name="twice", Value="{{multiply amount 2}}") + element(
        "Set", Name="text", Value="= {{twice}}"
    )
    run = start(chain(node("set", "Action", element("Payload", sets), ActionType="SetVariables")), {"amount": 21})
    assert run.context == {"amount": 21, "twice": 42, "text": "= 42"}


@pytest.mark.parametrize(("day", "waits"), [("2027-01-07", False), ("2027-01-08", True)])
def test_a_delay_in_the_past_passes_at_once(start, day, waits):
    run = start(chain(node("wait", "Delay", Until="@day", Offset="-P3D")), {"day": day})
    assert [job.run_at for job in run.last.jobs] == [datetime(2027, 1, 5, tzinfo=UTC)] * waits
    assert run.at == (["wait"] if waits else "approved")


class TestForks:
    NODES = (node("fork", "Fork"), approval("x", user("a")), approval("y", user("b")), node("join", "Join"))
    EDGES = (
        edge("start", "fork"),
        edge("fork", "x"),
        edge("fork", "y", Expression="@both"),
        *(each for key in "xy" for each in (edge(key, "join", "Approve"), edge(key, "rejected", "Reject"))),
        *(edge(key, "rework", "Send back") for key in "xy"),
        edge("rework", "fork", "Again"),
        edge("join", "approved"),
    )
    FLOW = workflow([*NODES, standard("rework")], EDGES)

    def test_the_join_waits_for_exactly_the_branches_taken(self, start):
        assert start(self.FLOW, {"both": False}).approve("a", "x").at == "approved"
        run = start(self.FLOW, {"both": True}).approve("a", "x")
        assert run.at == ["y"]
        assert run.approve("b", "y").at == "approved"

    def test_leaving_the_region_cancels_the_other_branch(self, start):
        run = start(self.FLOW, {"both": True})
        with refused("ambiguous"):
            run.take("a", "Send back")
        assert run.take("a", "Send back", node="x").tasks == [
            ("a", "Completed"),
            ("b", "Cancelled"),
            ("alice", "Pending"),
        ]

    def test_an_arrival_of_an_earlier_round_does_not_count(self, start):
        run = start(self.FLOW, {"both": True}).approve("a", "x").take("b", "Send back").take("alice", "Again")
        assert run.approve("b", "y").at == ["x"]

    @pytest.mark.parametrize("approved_first", [False, True])
    def test_an_edit_in_one_branch_voids_the_others_approval(self, start, approved_first):
        edges = [*self.EDGES, edge("y", "y", "Amend", Edits="amount")]
        run = start(workflow([*self.NODES, standard("rework")], edges), {"both": True, "amount": 900})
        old = run.task("a")
        if approved_first:
            run.approve("a", "x")
        run.take("b", "Amend", data={"amount": 90_000})
        assert run.at == ["x", "y"]
        with refused("stale"):
            run.approve("a", "", task=old)
