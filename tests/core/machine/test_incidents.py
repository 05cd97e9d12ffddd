import pytest

from tests.support.world import refused
from tests.support.xml import approval, chain, element, gate, role, standard, user
from workflows.core import commands

OWNER = element("Approver", Type="FieldValue", Value="@owner")


@pytest.mark.parametrize("type", ["Any", "Sequential", "Parallel"])
@pytest.mark.parametrize(
    ("approver", "owner", "cause"),
    [
        (element("Approver", Type="Manager", Value="3"), None, "no manager"),
        (role("Nobody"), None, "role Nobody"),
        (user("ghost"), None, "'ghost' is not an active user"),
        (user("alice"), None, "cannot approve"),
        (OWNER, None, "@owner is empty"),
        (OWNER, [], "@owner is empty"),
        (OWNER, {"a": 1}, "not an active user"),
        (user("a", When="false"), None, "No approver rule applies"),
    ],
)
def test_no_approver_is_an_incident_and_never_a_verdict(start, type, approver, owner, cause):
    run = start(gate(approver, Type=type), {"owner": owner})
    assert run.at == ["gate"]
    assert [cause in message for message in run.incidents] == [True]


def test_skip_when_empty_skips_only_when_no_rule_applies(start):
    assert start(gate(user("a", When="false"), SkipWhenEmpty="true")).at == "approved"
    assert start(gate(OWNER, SkipWhenEmpty="true"), {"owner": []}).incidents


def test_reassignment_clears_it(start):
    run = start(gate(user("ghost")))
    run.do("admin", commands.Reassign(task=run.task(""), to="a"))
    assert run.incidents == []
    assert run.approve("a").at == "approved"


def test_resume_asks_the_rules_again(start, world):
    run = start(gate(user("ghost")))
    world.hire("ghost")
    with refused("forbidden"):
        run.do("alice", commands.Resume())
    assert run.do("admin", commands.Resume()).approve("ghost").at == "approved"


def test_a_quorum_with_too_few_tasks_waits_for_an_administrator(start):
    run = start(gate(OWNER, Type="Quorum", Required=2), {"owner": ["a"]})
    run.do("a", commands.AddApprover(node="gate", approver="c")).approve("c").approve("a")
    assert (run.at, len(run.incidents)) == (["gate"], 1)
    run.do("admin", commands.AddApprover(node="gate", approver="b"))
    assert run.approve("b").at == "approved"


def test_a_rejection_does_not_close_a_quorum_with_too_few_tasks(start):
    assert start(gate(OWNER, Type="Quorum", Required=2), {"owner": ["a"]}).reject("a").at == ["gate"]


def test_a_vote_that_uses_up_the_last_holder_of_another_role_raises_one(start, world):
    world.hire("director", "Directors", "Finance")
    run = start(gate(role("Finance", Order=1), role("Directors", Order=2)))
    assert run.incidents == []
    assert "Directors" in run.approve("director").incidents[0]
    world.hire("newcomer", "Directors")
    assert run.do(None, commands.Recheck()).incidents == []


def test_somebody_who_left_before_their_turn(start, world):
    run = start(gate(user("a", Order=1), user("b", Order=2)))
    world.hire("b", active=False)
    assert "b is no longer" in run.approve("a").incidents[0]


def test_an_inherited_assignment_to_somebody_who_left(start, world):
    run = start(chain(standard("one", "User", "a"), approval("gate", user("b")), '<Node Key="two" Type="Standard"/>'))
    run.take("a", "Done")
    world.hire("a", active=False)
    assert "a is no longer" in run.approve("b").incidents[0]


@pytest.mark.parametrize(
    ("approver", "holder"),
    [
        (user("ghost", Fallback="User:nobody, Role:Empty, Role:Finance"), "Finance"),
        (user("alice", Fallback="Initiator, Manager"), "manager"),
        (role("Empty", Fallback="User:a; User:b"), "a"),
        (user("a", Fallback="User:b"), "a"),
    ],
)
def test_the_first_fallback_that_finds_somebody_eligible_applies(start, approver, holder):
    run = start(gate(approver))
    assert (run.tasks, run.incidents) == ([(holder, "Pending")], [])


def test_one_fallback_does_not_stand_for_two_approvals(start):
    run = start(gate(role("Empty", Count=2, Fallback="User:a"))).approve("a")
    assert (run.at, len(run.incidents)) == (["gate"], 1)
