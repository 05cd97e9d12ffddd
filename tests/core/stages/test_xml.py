"""The table inside its XML, and what is said at which row."""

import pytest

from tests.support import xml
from workflows.core.errors import Refused
from workflows.core.graph import FieldType
from workflows.core.language import compile_xml
from workflows.core.stages import reading, writing
from workflows.core.stages.table import Condition, Field, Kind, Operator, Row, Settings, Table, Who

FIELDS = (
    Field("amount", "Amount", FieldType.DECIMAL, required=True, min="0"),
    Field("team", "<!-- Team --->", FieldType.CHOICE, options="Sales, IT"),
    Field("due", type=FieldType.DATE),
)
FIRST, FINANCE = Row("1", Who(Kind.MANAGER)), Who(Kind.ROLE, "Finance")
TABLE = Table(FIELDS, (FIRST, Row("2", FINANCE, (Condition("amount", Operator.OVER, "5"),))))
XML = writing.write(TABLE, "Test").xml


def test_a_saved_table_is_still_recognised():
    """If this fails, so would every list that users have saved."""
    saved = """<Workflow Name="Old">
      <!-- Stage list. The XML below is made from this table.
      {"rows":[{"order":"1","who":{"kind":"role","name":"HR"},"conditions":[{"value":"@a == 1"}]}],
       "settings":{"otherwise":{"kind":"manager"},"send_back":false,"deadline_days":"2"}} -->
      <Nodes>
        <Node Key="start" Type="Start" StartableBy="Everyone"/>
        <Node Key="route" Type="Decision" Label="Who approves?"/>
        <Node Key="stage1" Type="Approval" Label="HR">
          <ApprovalConfig SkipWhenEmpty="true"><Approver Type="Role" Value="HR" When="@a == 1"/></ApprovalConfig>
          <Sla Duration="P2D"/>
        </Node>
        <Node Key="otherwise" Type="Approval" Label="Manager">
          <ApprovalConfig><Approver Type="Manager"/></ApprovalConfig><Sla Duration="P2D"/>
        </Node>
        <Node Key="approved" Type="End" Label="Approved"/><Node Key="rejected" Type="End" Label="Rejected"/>
      </Nodes>
      <Transitions>
        <Transition From="start" To="route" FlowStatus="Submitted"/>
        <Transition From="route" To="stage1" Label="A row applies" Expression="@a == 1"/>
        <Transition From="route" To="otherwise" Label="No row applies"/>
        <Transition From="stage1" To="approved" Label="Approve" FlowStatus="Approved"/>
        <Transition From="stage1" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
        <Transition From="otherwise" To="approved" Label="Approve" FlowStatus="Approved"/>
        <Transition From="otherwise" To="rejected" Label="Reject" FlowStatus="Rejected" RequireComment="true"/>
      </Transitions>
      <Policies><Policy Name="Somebody approves every request" Reaching="approved" MinApprovers="1"/></Policies>
    </Workflow>"""
    assert reading.read(saved).edited is False


@pytest.mark.parametrize(
    ("old", "new", "edited", "arranged"),
    [
        ("", "", False, False),
        ("\n  <", "\n\t<", False, False),
        ('Key="stage1"', 'Y="5" X="40" Key="stage1"', False, True),
        ('Value="Finance"', 'Value="Legal"', True, False),
        ('"name":"Finance"', '"name":"Legal"', True, False),
        ('"order":"2"', '"order":"two"', True, False),
        ('Label="Manager"', 'Label="Boss"', True, False),
        ("<Nodes>", "<!-- Agreed with HR --><Nodes>", True, False),
        ("</Workflow>", "", True, False),
    ],
)
def test_the_table_knows_whether_the_xml_was_changed(old, new, edited, arranged):
    stored = reading.read(XML.replace(old, new))
    assert (stored.edited, stored.arranged) == (edited, arranged)
    assert edited or stored.table == TABLE


@pytest.mark.parametrize("text", [xml.example("purchase.xml"), XML.replace('"rows"', '"rws"'), "", XML[:200]])
def test_other_xml_holds_no_table(text):
    assert reading.read(text) is None


def test_the_policies_catch_a_later_edit_that_skips_a_stage():
    (error,) = compile_xml(XML.replace('Value="Finance" When="@amount &gt; 5"', 'Value="X" When="@amount > 50"')).errors
    assert "Order 2 is never passed over" in error.message


def second(*conditions, order="2", who=FINANCE):
    return Table(FIELDS, (FIRST, Row(order, who, conditions)))


@pytest.mark.parametrize(
    ("table", "spot", "words"),
    [
        (second(order="0"), ("row", 1), "whole number"),
        (second(order="²"), ("row", 1), "whole number"),
        (second(who=Who(Kind.ROLE)), ("row", 1), "Say who"),
        (second(who=Who(Kind.ROLE, "a\x00")), ("row", 1), "cannot be saved"),
        (second(who=Who(Kind.FIELD, "a, User:b")), ("row", 1), "name of the field"),
        (second(who=FIRST.who), ("row", 1), "same person"),
        (second(Condition("amount", Operator.OVER, "1,000")), ("row", 1), "plain number"),
        (second(Condition("amount", Operator.ONE_OF, "1,000")), ("row", 1), "comma and a space"),
        (second(Condition("amount", Operator.OVER)), ("row", 1), "Give the value"),
        (second(Condition("amount", Operator.CONTAINS, "1")), ("row", 1), "no text"),
        (second(Condition("team", Operator.OVER, "IT")), ("row", 1), "numbers and dates"),
        (second(Condition("due", Operator.OVER, "2027-01-01")), ("row", 1), "Make it required"),
        (second(Condition("due", Operator.IS, "1/2/2027")), ("row", 1), "not a date"),
        (second(Condition("gone", Operator.IS, "1")), ("row", 1), "no field"),
        (second(Condition()), ("row", 1), "is empty"),
        (second(Condition("team", value="IT"), Condition(value="false) OR (true")), ("row", 1), "At position 6"),
        (Table((Field(),), (FIRST,)), ("field", 0), "a name"),
        (Table(), ("table", ""), "Add a row"),
        (Table((), (FIRST,) * 501), ("table", ""), "at most 500"),
        (Table((), (FIRST,), Settings(fallback=Who(Kind.ROLE, "A, Initiator"))), ("setting", "fallback"), "one role"),
        (Table((), (FIRST,), Settings(remind_days="1")), ("setting", "deadline_days"), "needs a deadline"),
    ],
)
def test_a_table_that_cannot_be_written_says_where(table, spot, words):
    with pytest.raises(Refused, match=words) as caught:
        writing.write(table, "Test")
    assert [place for place, _message in caught.value.extra["problems"]] == [spot]


@pytest.mark.parametrize(
    ("condition", "level", "words"),
    [
        (Condition("team", Operator.IS, "Sails"), "error", "Sales"),
        (Condition(value="@amout > 5"), "error", 'Did you mean "amount"'),
        (Condition("amount", Operator.UNDER, "0"), "warning", "never asked"),
    ],
)
def test_a_finding_is_shown_once_at_its_row(condition, level, words):
    written = writing.write(second(condition), "Test")
    ((spot, found, message),) = reading.placed(compile_xml(written.xml).findings, written)
    assert (spot, found) == (("row", 1), level)
    assert words in message
