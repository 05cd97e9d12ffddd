import pytest

from tests.support.xml import approval, chain, edge, element, example, node, role, standard, user, workflow
from workflows.core.language import compile_xml
from workflows.core.simulation import play, read_script

PURCHASE = example("purchase.xml")
POLICY = 'The policy "Two people approve anything over 1,000" can be broken. A request can reach "Approved" '
FALLBACK = '<Transition From="size" To="finance"/>'
MISTAKES = {
    "a threshold with a zero too many": (
        {'Expression="@amount > 1000"': 'Expression="@amount > 10000"'},
        POLICY + 'without approval at "Manager", like this: Amount is 1,001; approver 1 approves at "Finance".',
    ),
    "a gap at the threshold": (
        {FALLBACK: '<Transition From="size" To="finance" Expression="@amount &lt; 1000"/>'},
        'When Amount is 1,000, no branch of "Over 1,000?" matches',
    ),
    "a department left out": (
        {'Expression="@amount > 1000"': "Expression=\"@amount > 1000 AND @department != 'Sales'\""},
        'Amount is 1,001 and Department is "Sales"',
    ),
    "no DistinctFrom": (
        {' DistinctFrom="manager"': ""},
        'by only 1 of the 2 people needed, like this: Amount is 1,001; approver 1 approves at "Manager"; approver 1',
    ),
    "a resubmission that skips the manager": (
        {'From="rework" To="size"': 'From="rework" To="finance"'},
        'requester takes "Resubmit" at "Correct the request"',
    ),
    "a deadline that passes the request on": (
        {
            'EscalateTo="Role:Directors"': 'OnBreach="Late"',
            FALLBACK: FALLBACK + '<Transition From="manager" To="finance" Label="Late" By="System"/>',
        },
        'time runs out at "Manager"',
    ),
    "a rejection that leads on": (
        {'From="finance" To="rejected"': 'From="finance" To="tell"'},
        'rejects at "Finance"',
    ),
    "a gate that is skipped": (
        {
            '<ApprovalConfig Type="Any">': '<ApprovalConfig Type="Any" SkipWhenEmpty="true">',
            '<Approver Type="Manager"/>': '<Approver Type="Manager" When="@department IS NOT NULL"/>',
        },
        'Department is left empty; approver 1 approves at "Finance"; "Manager" is skipped',
    ),
    "an amendment after the manager": (
        {FALLBACK: FALLBACK + '<Transition From="finance" To="finance" Label="Amend" By="Initiator" Edits="amount"/>'},
        'requester takes "Amend" at "Finance" so that Amount is 1,001',
    ),
    "an edit after the last approval": (
        {
            '<Transition From="tell" To="approved"/>': '<Transition From="tell" To="order"/>'
            '<Transition From="order" To="approved" Label="Order" Edits="amount"/>',
            "</Nodes>": '<Node Key="order" Type="Standard"><Assignment Type="Initiator"/></Node></Nodes>',
        },
        'The start field "amount" can change here after an approval',
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_the_purchase_workflow_is_caught_with_a_run_that_shows_it(mistake):
    changes, words = MISTAKES[mistake]
    xml = PURCHASE
    for old, new in changes.items():
        assert old in xml
        xml = xml.replace(old, new)
    errors = compile_xml(xml).errors
    [error] = [error for error in errors if words in error.message] or pytest.fail(str(errors))
    played = play(compile_xml(xml, prove=False).graph, read_script(error.example))
    assert played.refusal.code == "step_failed" if "gap" in mistake else played.run.path[-1] == "approved"


FIELDS = '<Field Name="a" Type="Decimal" Required="true"/><Field Name="risk" Type="Boolean" AtStart="false"/>'


def verdict(xml, **policy):
    rule = element("Policy", Name="P", **{"Reaching": "approved"} | policy)
    errors = compile_xml(xml.replace("</Workflow>", f"<Policies>{rule}</Policies></Workflow>")).errors
    return " ".join(error.message for error in errors) or "proved"


@pytest.mark.parametrize(
    ("approvers", "config", "proved"),
    [
        ([role("A", Count=2)], {}, True),
        ([role("A", Count=2)], {"Type": "Any"}, False),
        ([role("A", Count=3)], {"Type": "Quorum", "Required": 2}, True),
        ([user("ann"), user("bob")], {}, True),
        ([user("ann"), user("ann")], {}, False),
        ([user("ann"), element("Approver", Type="Manager")], {}, False),
        ([role("A"), role("B", When="@a > 100")], {}, True),
        ([role("A"), role("B", When="@a > 101")], {}, False),
    ],
)
def test_how_many_people_a_gate_is_sure_to_ask(approvers, config, proved):
    xml = chain(approval("gate", *approvers, **config), fields=FIELDS)
    assert (verdict(xml, When="@a > 100", MinApprovers=2) == "proved") is proved


def test_two_named_people_are_not_two_approvers_unless_the_gates_are_distinct():
    def flow(**config):
        return chain(approval("first", user("ann")), approval("second", user("bob"), **config))

    assert 'the task at "second" is passed on to ann' in verdict(flow(), MinApprovers=2)
    assert verdict(flow(DistinctFrom="first"), MinApprovers=2) == "proved"


def side_by_side(*, guard="", edits="", leaves=None):
    nodes = [node("fork", "Fork"), node("join", "Join"), standard("step"), approval("legal", role("Legal"))]
    nodes.append(approval("money", role("Finance"), DistinctFrom="legal"))
    edges = [edge("start", "fork"), edge("join", "approved"), edge("step", "join", "Done", Edits=edits)]
    edges += [edge("fork", "step"), edge("fork", "legal"), edge("fork", "money", Expression=guard)]
    edges += [
        edge(key, to, label)
        for key in ("legal", "money")
        for to, label in (("join", "Approve"), ("rejected", "Reject"))
    ]
    return workflow(nodes, edges + ([edge("step", leaves, "Leave")] if leaves else []), fields=FIELDS)


def test_parallel_branches():
    both = {"When": "@a > 100", "Requires": "legal, money", "MinApprovers": 2}
    assert verdict(side_by_side(guard="@a > 100"), **both) == "proved"
    # An edit asks the approved branches again, but does not take a branch that the Fork has left out.
    assert verdict(side_by_side(edits="a"), **both) == "proved"
    assert "so that a is 101" in verdict(side_by_side(guard="@a > 100", edits="a"), **both)
    assert 'takes "Leave"' in verdict(side_by_side(leaves="approved"), **both)


def routed(first, guard, *after, **first_edge):
    keys = [*(["pay"] * len(after)), "approved"]
    edges = [edge("start", "first"), edge("first", "if", **first_edge), edge("if", "gate", Expression=guard)]
    edges += [edge("if", keys[0]), edge("gate", keys[0], "Approve"), edge("gate", "rejected", "Reject")]
    nodes = [first, node("if", "Decision"), approval("gate", role("A")), *after]
    return workflow(nodes, edges + [edge("pay", "approved")] * len(after), fields=FIELDS)


def test_a_result_is_unknown_unless_the_policy_and_the_route_read_it_alike():
    hook = node("first", "Action", "<Payload>SELECT 1</Payload>", ActionType="ExecuteSql", SaveAs="r")
    assert verdict(routed(hook, "@r.score > 5"), When="@r.score > 5", Requires="gate") == "proved"
    answer = verdict(routed(hook, "@r.score > 5"), When="@a > 100", Requires="gate")
    assert 'cannot be proved: it depends on what "first" returns' in answer


def test_a_value_that_a_template_works_out_is_unknown():
    def setting(value):
        return node(
            "first", "Action", f'<Payload><Set Name="risk" Value="{value}"/></Payload>', ActionType="SetVariables"
        )

    assert verdict(routed(setting("true"), "@risk"), Requires="gate") == "proved"
    assert 'a value that "first" works out' in verdict(
        routed(setting("{{#if a}}true{{/if}}"), "@risk"), Requires="gate"
    )


def test_an_administrator_may_update_a_later_field_wherever_the_request_waits():
    xml = routed(standard("first"), "@risk == true", standard("pay"), Edits="risk")
    assert "an administrator updates the request" in verdict(xml, When="@risk == true", Requires="gate")
    assert verdict(xml, When="@risk == true", Requires="gate", Reaching="pay") == "proved"


def test_without_fields_a_set_may_overwrite_what_was_approved():
    setting = node("set", "Action", '<Payload><Set Name="x" Value="1"/></Payload>', ActionType="SetVariables")
    assert "belongs in <Fields>" in verdict(chain(approval("gate", role("A")), setting), Requires="gate")


def test_a_policy_that_never_applies_warns():
    [warning] = compile_xml(PURCHASE.replace('When="@amount > 1000"', 'When="@amount &lt; 0"')).findings
    assert (warning.level, "never applies" in warning.message) == ("warning", True)
