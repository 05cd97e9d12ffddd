import pytest

from tests.support.world import refused
from tests.support.xml import approval, chain, edge, element, example, gate, node, role, standard, user, workflow
from workflows.core import commands

ABC = user("a"), user("b"), user("c")


@pytest.mark.parametrize(
    ("config", "votes", "outcome"),
    [
        ({"Type": "Any"}, "+", "approved"),
        ({"Type": "Any"}, "-", "rejected"),
        ({}, "+++", "approved"),
        ({}, "+-", "rejected"),
        ({"Type": "Parallel"}, "+++", "approved"),
        ({"Type": "Parallel"}, "-++", "rejected"),
        ({"Type": "Quorum", "Required": 2}, "++", "approved"),
        ({"Type": "Quorum", "Required": 2}, "-++", "approved"),
        ({"Type": "Quorum", "Required": 2}, "-+-", "rejected"),
        ({"Type": "Quorum", "Required": 3}, "-", "rejected"),
    ],
)
def test_a_gate_closes_on_exactly_the_vote_that_settles_it(start, config, votes, outcome):
    run = start(gate(*ABC, **config))
    for name, vote in zip("abc", votes, strict=False):
        assert run.at == ["gate"]
        (run.approve if vote == "+" else run.reject)(name)
    assert run.at == outcome
    assert [status for _, status in run.tasks[len(votes) :]] == ["Ignored"] * (3 - len(votes))


def test_approvers_are_asked_in_order_and_those_without_one_at_once(start):
    run = start(gate(user("a", Order=2), user("b", Order=1), user("c", Order=1), user("director")))
    assert run.tasks == [("a", "Waiting"), ("b", "Pending"), ("c", "Pending"), ("director", "Pending")]
    run.approve("b")
    with refused("not_your_turn"):
        run.approve("a")
    assert run.approve("c").approve("a").approve("director").at == "approved"


@pytest.mark.parametrize(("amount", "tasks"), [("24999.99", 1), ("25000", 2), ("25000.00", 2)])
def test_an_amount_that_equals_the_threshold_takes_the_stage(start, amount, tasks):
    run = start(example("purchase.xml"), {"title": "Desk", "amount": amount}).approve("manager", "manager")
    assert len(run.state.visits[0].tasks) == tasks


def test_a_when_that_reads_an_absent_key_fails_the_call_and_names_it(start):
    with refused("step_failed", "amount"):
        start(gate(user("a"), user("b", When="@amount > 5")), {"amuont": 9})


def test_a_second_click_is_already_decided(start):
    run = start(gate(user("a"), user("b"))).approve("a")
    with refused("already_decided"):
        run.approve("a")
    run.approve("b")
    with refused("already_decided"):
        run.reject("b")
    assert run.count("decided") == 2


def test_two_rules_that_name_one_person_make_one_task_at_the_earlier_turn(start):
    run = start(gate(user("manager", Order=3), user("a", Order=2), element("Approver", Type="Manager", Order=1)))
    assert run.tasks == [("manager", "Pending"), ("a", "Waiting")]


def test_one_person_fills_one_of_a_roles_tasks(start):
    run = start(gate(role("Finance", Count=2))).approve("a")
    with refused("already_decided"):
        run.approve("a")
    assert run.approve("b").at == "approved"


def test_holders_who_all_name_the_first_task_of_a_queue_are_all_counted(start):
    run = start(gate(role("Finance", Count=3)))
    first = run.task("Finance")
    for name in "abc":
        run.approve(name, task=first)
    assert run.at == "approved"


def test_somebody_named_for_later_leaves_the_roles_task_to_others(start):
    run = start(gate(role("Finance", Order=1), user("a", Order=2)))
    with refused("not_your_turn"):
        run.approve("a")
    assert run.approve("b").approve("a").at == "approved"


def test_a_list_makes_a_task_for_each_user(start):
    run = start(gate(element("Approver", Type="FieldValue", Value="@owners")), {"owners": ["a", "b", "a"]})
    assert run.tasks == [("a", "Pending"), ("b", "Pending")]


@pytest.mark.parametrize(("value", "expected"), [("1", "manager"), ("2", "director"), ("@employee", "director")])
def test_managers(start, value, expected):
    run = start(gate(element("Approver", Type="Manager", Value=value)), {"employee": "manager"})
    assert run.tasks == [(expected, "Pending")]


def test_the_gates_own_transitions_cannot_be_called(start):
    run = start(gate(user("a")))
    for name in ("Approve", "approved", "reject"):
        for caller in ("a", "admin", None):
            with refused("forbidden"):
                run.take(caller, name)


def test_host_code_cannot_vote(start):
    with refused("forbidden"):
        start(gate(user("a"))).approve(None, override_reason="trusted")


def test_a_rejection_that_needs_a_comment(start):
    run = start(example("purchase.xml"), {"title": "Desk", "amount": 5000})
    with refused("comment_required"):
        run.reject("manager", "manager")
    assert run.reject("manager", "manager", comment="Too dear").state.flow_status == "Rejected"


def test_a_vote_may_fill_in_a_later_field_and_nothing_else(start):
    fields = element("Field", Name="amount", Type="Decimal") + element(
        "Field", Name="po", AtStart="false", Required="true"
    )
    edges = [edge("start", "gate"), edge("gate", "approved", "Approve", Edits="po"), edge("gate", "rejected", "Reject")]
    run = start(workflow([approval("gate", user("a"))], edges, fields=fields), {"amount": 9})
    for data in ({"po": "7", "amount": 9000}, {}):
        with refused("invalid"):
            run.approve("a", data=data)
    assert run.approve("a", data={"po": "7"}).context == {"amount": 9, "po": "7"}


class TestSkipIfApproved:
    def flow(self, *names):
        return chain(*(approval(f"n{i}", user(name), SkipIfApproved="true") for i, name in enumerate(names)))

    def test_a_a_b_a(self, start):
        run = start(self.flow(*"aaba")).approve("a", "n0")
        assert run.at == ["n2"]
        assert run.approve("b", "n2").at == ["n3"]
        assert (run.count("decided"), run.count("carried_over")) == (2, 1)

    def test_it_waits_for_the_persons_turn(self, start):
        second = approval("n1", user("b", Order=1), user("a", Order=2), SkipIfApproved="true")
        run = start(chain(approval("n0", user("a")), second)).approve("a", "n0")
        assert run.at == ["n1"]
        assert run.approve("b", "n1").at == "approved"

    def test_it_does_not_cross_a_changed_value_or_a_step(self, start):
        change = node(
            "set", "Action", element("Payload", element("Set", Name="x", Value="1")), ActionType="SetVariables"
        )
        last = approval("n1", user("a"), SkipIfApproved="true")
        assert start(chain(approval("n0", user("a")), change, last)).approve("a", "n0").at == ["n1"]
        run = start(chain(approval("n0", user("a")), standard("step"), last)).approve("a", "n0")
        assert run.take("alice", "Done").at == ["n1"]

    def test_it_does_not_get_round_distinct_from(self, start):
        second = approval("n1", role("Finance"), SkipIfApproved="true", DistinctFrom="n0")
        assert start(chain(approval("n0", user("a")), second)).approve("a", "n0").at == ["n1"]


class TestLimits:
    FLOW = gate(element("Approver", Type="Manager", UpTo="@total"))

    def test_a_limit_that_equals_the_amount_covers_it(self, start):
        assert start(self.FLOW, {"total": "1000.00"}).tasks == [("manager", "Pending")]

    def test_managers_are_asked_up_the_line_in_turn(self, start):
        run = start(self.FLOW, {"total": "1000.01"})
        assert run.tasks == [("manager", "Pending"), ("director", "Waiting")]
        assert run.approve("manager").approve("director").at == "approved"

    @pytest.mark.parametrize("above", [None, "manager", "alice"])
    def test_a_line_that_ends_or_loops_is_an_incident_even_with_a_fallback(self, start, world, above):
        world.hire("director", limit=2000, manager=above)
        run = start(gate(element("Approver", Type="Manager", UpTo="@total", Fallback="User:a")), {"total": 5000})
        assert run.approve("manager").approve("director").at == ["gate"]
        assert "approval limit" in run.incidents[0]

    def test_the_holder_cannot_pass_the_task_to_a_lower_limit(self, start, world):
        run = start(self.FLOW, {"total": 5000})
        with refused("forbidden", "limit"):
            run.do("director", commands.Reassign(task=run.task("director"), to="a"))
        world.hire("a", limit=5000)
        run.do("director", commands.Reassign(task=run.task("director"), to="a"))
        assert run.approve("manager").approve("a").at == "approved"

    @pytest.mark.parametrize("total", [None, "much", True])
    def test_an_amount_that_is_no_number_fails(self, start, total):
        with refused("step_failed", "total"):
            start(self.FLOW, {"total": total})
