"""Approvers that were chosen by a value which can still change."""

import pytest

from tests.core.language.drawing import draw
from tests.support.xml import approval, edge, element, node, standard, user, workflow
from workflows.core.language import compile_xml

AMOUNT = '<Field Name="amount" Type="Decimal" Required="true"/><Field Name="who" Type="User" AtStart="false"/>'
LOOKUP = '<Payload><Table>Limits</Table><Match Column="upto" Value="@amount"/></Payload>'
SIZE = "if ?> gate1; if > gate2; gate1 -> end; gate2 -> end"
LAST = "join > gate9 +> end; gate9 -> end"


def found(xml):
    findings = compile_xml(xml).findings
    assert all("choose who approves" in each.message for each in findings if each.level == "error"), findings
    return [(each.level, each.node) for each in findings if "choose who approves" in each.message]


@pytest.mark.parametrize(
    ("paths", "level"),
    [
        (f"start > fork > step !> join > end; fork > if; {SIZE}; gate1 +> join; gate2 +> join", "error"),
        (f"start > fork > step !> join; fork ?> gate +> join; gate -> end; {LAST}", "error"),
        (f"start > fork > step !> join; fork > if ?> gate +> join; if > join; gate -> end; {LAST}", "error"),
        (f"start > fork > step !> join; fork > own ?> join; own > gate +> join; gate -> end; {LAST}", "error"),
        (
            "start > fork > fork1 > step !> join1 > join; fork1 > own > join1; "
            f"fork ?> gate +> join; gate -> end; {LAST}",
            "error",
        ),
        # The change reruns a branch that has approved, and one that goes back to the Fork reruns them all.
        (
            f"start > fork > step !> join; fork > gate +> if ?> gate1 +> join; if > join; "
            f"gate -> end; gate1 -> end; {LAST}",
            None,
        ),
        (f"start > fork > step !> fork; step > join; fork ?> gate +> join; gate -> end; {LAST}", None),
        # These choices bear on no approval.
        (f"start > fork > step !> join; fork ?> run > join; {LAST}", None),
        (f"start > fork > step !> join; fork > if ?> run > join; if > join; {LAST}", None),
        (f"start > if; {SIZE}; gate1 +> end; gate2 +> end; gate2 > step !> gate2", "warning"),
        ("start > if ?> gate +> end; gate -> end; if > step !> end", "warning"),
        (f"start > if; {SIZE}; gate1 +> end; gate2 +> end; gate2 > step !> if", None),
        ("start > gate +> if ?> gate1 +> end; if > end; gate -> end; gate1 -> step !> gate", None),
    ],
)
def test_a_guard_that_does_not_see_the_change(paths, level):
    assert found(draw(paths)) == ([(level, "step")] if level else [])


def beside_a_quote(*steps):
    keys = [step.split('Key="')[1].split('"')[0] for step in steps]
    nodes = [node("fork", "Fork"), node("join", "Join"), standard("quote"), approval("last", user("manager")), *steps]
    edges = [edge("start", "fork"), edge("fork", "quote"), edge("quote", "join", Edits="amount"), edge("join", "last")]
    edges += map(edge, ["fork", *keys], keys)
    for key, following in ((keys[-1], "join"), ("last", "approved")):
        edges += [edge(key, following, "Approve"), edge(key, "rejected", "Reject")]
    return workflow(nodes, edges, fields=AMOUNT)


def asks(value):
    return approval("gate", element("Approver", Type="FieldValue", Value=value))


def test_a_skipped_gate_and_the_actions_that_feed_approvers_are_choices_too():
    large = user("director", When="@amount > 1000")
    lookup = node("find", "Action", LOOKUP, ActionType="Lookup", SaveAs="row")
    copy = node(
        "copy", "Action", '<Payload><Set Name="who" Value="{{row.owner}}"/></Payload>', ActionType="SetVariables"
    )
    assert found(beside_a_quote(approval("gate", large, SkipWhenEmpty="true"))) == [("error", "quote")]
    assert found(beside_a_quote(lookup, asks("@row.owner"))) == [("error", "quote")]
    assert found(beside_a_quote(lookup, copy, asks("@who"))) == [("error", "quote")]
    assert found(beside_a_quote(lookup, approval("gate", large, user("manager")))) == []


@pytest.mark.parametrize(
    ("paths", "nodes"),
    [
        ("start > fork > step > gate +> inherit > join > end; gate -> end; fork > own > join", ["inherit"]),
        ("start > fork > step > gate +> join > end; gate -> inherit > end; fork > own > join", ["inherit"]),
        ("start > fork > step > gate +> inherit > join > end; gate -> end; fork > step1 > join", []),
        ("start > fork > step > gate +> join > inherit > end; gate -> end; fork > own > step1 > join", []),
    ],
)
def test_a_step_does_not_inherit_the_initiator_from_a_parallel_branch(paths, nodes):
    assert [error.node for error in compile_xml(draw(paths)).errors] == nodes
