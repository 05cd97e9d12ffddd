"""One mistake at a time in a sound sample, and the words that tell its author what is wrong."""

import pytest

from tests.core.language.drawing import SAMPLES, changed, errors, graph
from workflows.core import actions
from workflows.core.language import compile_xml

LONG = "x" * 201
TABLE = 'Table="books.invoice" PrimaryKey="no" StatusColumn="state" TenantColumn="org"'
QUORUM = '<Approver Type="Role" Value="Security" Count="3"/>'

MISTAKES = {
    "purchase": [
        ("<Sla ", "<SLA ", 'Did you mean "Sla"?'),
        ("RemindAfter", "RemindAftr", 'Did you mean "RemindAfter"?'),
        ('Type="Decision"', 'Type="Decison"', 'Did you mean "Decision"?'),
        ('Required="true"', 'Required="yes"', "true, false"),
        ('Order="1"', 'Order="first"', "whole number"),
        ("<Nodes>", "<Nodes>oops", "holds no text"),
        ('Name="PurchaseApproval"', 'Name=" "', "needs Name"),
        ('Name="PurchaseApproval"', f'Name="{LONG}"', "at most 200"),
        ('Category="Finance"', 'Slug="a/b"', "hyphens"),
        ('FlowStatus="Submitted"', f'FlowStatus="{LONG}"', "at most 200"),
        ("Role:Directors", f"Role:{LONG}", "at most 200"),
        ('"Everyone"', '"User:ann"', "Write Everyone"),
        ('Type="Decision"', 'Type="Decision" SaveAs="x"', "goes with Type Action"),
        ('<Assignment Type="Initiator"/>', '<Assignment Type="Initiator"/>' * 2, "only once"),
        ("</Nodes>", '<Node Key="size" Type="End"/></Nodes>', "already used on line 9"),
        ('To="withdrawn"', 'To="withdrawn"/><Transition From="rework" To="aproved"', 'Did you mean "approved"?'),
        ('To="size" Label="Resubmit"', 'To="start" Label="Resubmit"', "Nothing may enter the Start"),
        ("</Fields>", '<Field Name="Title"/></Fields>', "already declared"),
        ("</Fields>", '<Field Name="today"/></Fields>', "built-in"),
        ("</Fields>", '<Field Name="cost centre"/></Fields>', "cannot name a variable"),
        ("</Fields>", '<Field Name="a" Type="Choice" Options=","/></Fields>', "needs Options"),
        ("</Fields>", '<Field Name="a" Type="List"/></Fields>', "each column"),
        ("</Fields>", '<Field Name="a" Type="Boolean" Min="1"/></Fields>', "no Min"),
        ("</Fields>", '<Field Name="a" Message="No"/></Fields>', "goes with Check"),
        ('Min="0"', 'Min="5" Max="4"', "Min is above Max"),
        ("Sales,", "Sales, sales,", "letter case"),
        ("@amount >= 25000", "@amout >= 25000", 'Did you mean "amount"?'),
        ("@amount >= 25000", "@amount.net >= 25000", "after the dot"),
        ("@amount >= 25000", "@department != 'Sale'", 'Did you mean "Sales"?'),
        ("@amount >= 25000", "@amount > 1 AND @department IN ('sales', 'HR')", '"HR" is not among'),
        ("@amount >= 25000", "@amount => 25000", "At position"),
        ("Approved: {{title}}", "{{titel}}", 'Did you mean "title"?'),
        ("<To>Initiator</To>", "", "needs <To>"),
        ("<To>Initiator</To>", "<To/>", "is empty"),
        ("<To>Initiator</To>", "<To>Finance</To>", "not a recipient"),
        ("<To>Initiator</To>", "<To>{{title}}@example.com, Finance</To>", "not a recipient"),
        ("<To>Initiator</To>", "<To>@buyer</To>", "no variable @buyer"),
        ("<To>", "<Cc>Manager</Cc><To>", 'Did you mean "CC"?'),
        ("<MailBody>", "<MailBody><b>Hi</b>", "CDATA"),
        ('"SendEmail"', '"SendMail"', 'Did you mean "SendEmail"?'),
        ('"SendEmail"', '"SendEmail" SaveAs="sent"', "no result"),
        ('Edits="title, amount"', 'Edits="titel"', 'Did you mean "title"?'),
        ('Edits="title, amount"', 'Edits="comment"', "set by the workflow"),
        ('To="finance" Label="Approve"', 'To="finance" Label="Approve" Edits="amount"', 'AtStart="false"'),
        ('To="finance" Label="Approve"', 'To="finance" Label="Approve" By="Initiator"', "taken by the gate"),
        ('To="finance" Label="Approve"', 'To="finance" Label="Aprove"', 'Did you mean "Aprove"?'),
        ('Label="Recall"', 'Label="send BACK"', "Two transitions"),
        ('By="Initiator"', 'By="System"', "Nothing would take"),
        ('To="approved"', 'To="approved" RequireComment="true"', "No person"),
        ('To="approved"', 'To="approved" Expression="@amount > 1"', "exactly one"),
        (' Expression="@amount > 1000"', "", "already has a transition without"),
        ('Type="Any"', 'Type="Any" OnReject="approve"', "the same transition"),
        ('Type="Any"', 'Type="Any" Required="1"', "goes with Type Quorum"),
        ('<Approver Type="Manager"/>', "", "asks nobody"),
        ('<Approver Type="Manager"/>', '<Approver Type="Initiator"/>', "Role, User, FieldValue, Manager"),
        ('<Approver Type="Manager"/>', '<Approver Type="Manager" Count="2"/>', "goes with Type Role"),
        ('<Approver Type="Manager"/>', '<Approver Type="Manager" Value="0"/>', "levels up"),
        ('<Approver Type="Manager"/>', '<Approver Type="Manager" UpTo="@amount"/>', "Sequential or Parallel"),
        ('<Approver Type="Manager"/>', '<Approver Type="Manager" Fallback="a@example.com"/>', "An address"),
        ('<Approver Type="Manager"/>', '<Approver Type="FieldValue" Value="@buyer"/>', "no variable @buyer"),
        ('<Approver Type="Manager"/>', '<Approver Type="User" Value="@title"/>', "FieldValue"),
        ('<Approver Type="Manager"/>', '<Approver Type="Role"/>', "needs a Value"),
        ('DistinctFrom="manager"', 'DistinctFrom="manager, rework"', '"rework" is not one'),
        ('DistinctFrom="manager"', 'DistinctFrom="finance"', "its own node"),
        ("Role:Directors", "boss@example.com", "An address"),
        ('Duration="P2D"', 'Duration="2 days"', "ISO 8601"),
        ('RemindAfter="P1D"', 'RemindEvery="PT0S"', "longer than zero"),
        ('RemindAfter="P1D"', 'OnBreach="approve"', "silence is no approval"),
        ('RemindAfter="P1D"', 'OnBreach="finance"', "silence is no approval"),
        ('RemindAfter="P1D"', 'OnBreach="Timeout"', "OnBreach needs a transition"),
        ('Reaching="approved"', 'Reaching="paid"', 'no node "paid"'),
        ('Requires="manager, finance" MinApprovers="2"', "", "demands nothing"),
        ("</Workflow>", '<Scenarios><Scenario Name="a"><Act/></Scenario></Scenarios></Workflow>', "<Act> needs Type"),
        ("@amount > 1000", "@amount > 'abc'", "neither a number nor a date"),
        ('Field Name="department"', 'Field Name="today"', "built-in"),
    ],
    "onboarding": [
        ('Required="2"', "", "needs Required"),
        ('Required="2"', 'Required="0"', "at least 1"),
        ('Required="2"', 'Required="4"', "at most 3 tasks"),
        (QUORUM, '<Approver Type="User" Value="ann"/>' * 2, "at most 1 tasks"),
        ('Count="3"', 'Count="1001"', "gate_tasks"),
        ('Offset="-P3D"', 'Duration="P1D"', "either Duration or Until"),
        ('Event="EmployeeOnboarding"', 'Cron="0 9 * * *"', "When goes with Event"),
        ('To="ready" Label="Approve"', 'To="ready" Label="Approve" Edits="note"', 'AtStart="false"'),
        ('Label="Done"', 'Label="Done" Edits="account"', "set by the workflow"),
        ("{{account.id}}", "{{#if account}}", "if"),
    ],
    "invoice": [
        ("books.invoice", "books.AUTH_user", "off limits"),
        ("books.invoice", "invoice; DROP", "schema.name"),
        ('StatusColumn="state"', 'StatusColumn="a = 1, b"', "one name"),
        (TABLE, 'Model="auth.User" StatusField="email"', "off limits"),
        (TABLE, 'Model="signoff_runtime.Task" StatusField="status"', "off limits"),
        (TABLE, 'Model="sessions.Session" StatusField="session_data"', "off limits"),
        (TABLE, 'Model="books.Invoice" StatusColumn="state"', "goes with Table"),
        ('Fields="total"', 'Fields="account"', "only start fields"),
        ('Fields="total"', 'Fields="totl"', 'Did you mean "total"?'),
        ('Fields="total"', 'Shared="true"', "no tenant"),
        ('StatusColumn="state"', 'CancelStatus="Void"', "CancelStatus needs"),
        ("0 9 * * 1", "every Monday", "Cron="),
        ("UPDATE ledger", "UPDATE auth_user", "off limits"),
        ("due + @total", "due + @totl", 'Did you mean "total"?'),
        ('ActionType="SetVariables"', 'ActionType="SetVariables" SaveAs="all"', "no result"),
        ("</Fields>", '<Field Name="centres"/></Fields>', "is a declared field"),
        ('Name="summary"', 'Name="flowstatus"', "built-in"),
        ('Name="summary"', 'Name="Total"', "letter case"),
        ('Name="summary"', 'Name="other"', 'no field "other" to set'),
        ('Name="summary"', 'Name="centres"', "cannot be set as well"),
        ('Column="code" ', "", "needs the attribute Column"),
        ("@lines.centre", "@lines.center", 'Did you mean "centre"?'),
        ("@total > 0", "@amount > 0", "no variable @amount"),
        ("CONTAINS 'goods'", "CONTAINS 'good'", 'Did you mean "Goods"?'),
        ('<Field Name="centre"/>', '<Field Name="centre" AtStart="false"/>', "whole List"),
        ('By="system"', 'By="system" Edits="account"', "No person"),
        ('FromSide="right"', 'FromSide="east"', "Top, Right, Bottom, Left"),
    ],
}


@pytest.mark.parametrize(
    ("sample", "old", "new", "words"),
    [pytest.param(sample, *case, id=case[1][:50] or case[2]) for sample, cases in MISTAKES.items() for case in cases],
)
def test_a_mistake_is_named(sample, old, new, words):
    found = errors(changed(sample, old, new))
    assert words in found[0]
    assert len(found) == 1 or "is a declared field" in found[0]


@pytest.mark.parametrize(
    ("sample", "old", "new"),
    [
        ("purchase", "@amount >= 25000", "@department == 'SALES' OR @department CONTAINS 'Eng' OR @Today > '2030'"),
        ("purchase", "<To>Initiator</To>", "<To>Manager; {{#if title}}a@example.com, Role:A{{/if}}</To>"),
        ("onboarding", QUORUM, '<Approver Type="FieldValue" Value="@reviewers"/>'),
        ("invoice", TABLE, 'Model="books.Invoice" StatusField="state" TenantField="org"'),
        ("invoice", "due + @total", "due <!-- so far --> + @total + @centres.fee + @summary"),
    ],
)
def test_a_sound_variation_is_accepted(sample, old, new):
    assert errors(changed(sample, old, new)) == []


def test_a_policy_that_holds_publishes_without_a_finding():
    compiled = compile_xml(SAMPLES["purchase"])
    assert compiled.findings == ()
    assert compiled.graph.policies[0].requires == ("manager", "finance")


def test_a_host_action_type_brings_its_own_checks(monkeypatch):
    monkeypatch.setattr(actions, "_types", dict(actions._types))

    def check(payload):
        return [(child, "Use 100% digits.") for child in payload.all("Code") if not child.text.isdigit()]

    actions.declare(actions.ActionType(name="Post", parts=None, check=check))
    xml = changed("purchase", '"SendEmail"', '"post"')
    assert graph(xml.replace("<To>", "<Code>7</Code><To>")).nodes["tell"].action.payload.get("Code") == "7"
    assert errors(xml.replace("<To>", "<Code>x</Code><To>")) == ["Use 100% digits."]
