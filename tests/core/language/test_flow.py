"""The checks that follow paths through the graph."""

import pytest

from tests.core.language.drawing import draw, errors, graph
from workflows.core.language import compile_xml


def marked(paths, words):
    found = compile_xml(draw(paths)).errors
    assert all(words in error.message for error in found), found
    return [error.node for error in found]


@pytest.mark.parametrize(
    ("paths", "words", "nodes"),
    [
        ("step > end", "no Start", [""]),
        ("start > step > step", "no End", [""]),
        ("start1 > end; start2 > end", "Keep only one", ["start2"]),
        ("start > end; step > end", "Nothing leads", ["step"]),
        ("start > step1 > end; step1 > step2", "No transition leaves", ["step2"]),
        ("start > step1 > end; step1 > step2 > step3 > step2", "to an End", ["step2", "step3"]),
        ("start > end1 > end2", "Nothing may leave", ["end1"]),
        ("start > run > end1; run > end2", "exactly one", ["run"]),
    ],
)
def test_a_broken_outline(paths, words, nodes):
    assert marked(paths, words) == nodes


@pytest.mark.parametrize(
    ("paths", "nodes"),
    [
        ("start > run > if > end; if ?> run", ["if"]),
        ("start > if > end; if ?> if", ["if"]),
        ("start > run > if > end; if ?> wait > run", []),
        ("start > fork > run > join > if > end; fork > step > join; if ?> fork", []),
        ("start > fork > run > join > if > end; fork ?> step > join; if ?> fork", ["if"]),
        ("start > fork > if > join > end; fork > step > join; if ?> fork", ["if"]),
    ],
)
def test_a_loop_must_wait(paths, nodes):
    assert marked(paths, "never waits") == nodes


@pytest.mark.parametrize(
    ("paths", "nodes"),
    [
        ("start > inherit > gate +> end; gate -> end", []),
        ("start > gate +> inherit > end; gate -> end", ["inherit"]),
        ("start > inherit > gate +> end; gate -> inherit", ["inherit"]),
        ("start > step > gate +> inherit > end; gate -> end", []),
        ("start > step > own > gate +> run > inherit > end; gate -> end", ["inherit"]),
        ("start > gate +> own > inherit > end; gate -> end", ["inherit"]),
        ("start > if > inherit > end; if ?> gate +> step > inherit; gate -> end", []),
        ("start > step > fork > own > join > inherit > end; fork > gate +> join; gate -> end", ["inherit"]),
    ],
)
def test_a_step_after_an_approval_never_falls_to_the_initiator_unasked(paths, nodes):
    assert marked(paths, "would fall to the initiator") == nodes


REWORK = "start > gate1 +> step1 > end; gate1 -> end; step1 > own !> "
BESIDE = "start > fork > gate1 +> step3 > join > end; gate1 -> end; fork > step1; gate2 +> join; gate2 -> end; "


@pytest.mark.parametrize(
    ("paths", "nodes"),
    [
        ("start > own !> gate +> end; gate -> end", []),
        ("start > gate +> step !> end; gate -> end", ["step"]),
        ("start > gate +> set > end; gate -> end", ["set"]),
        ("start > gate +> end; gate -> own !> end", []),
        (REWORK + "gate1", []),
        (REWORK + "if > gate1; if ?> end", ["own"]),
        # Beside an Approval, which the change opens again if it is certain to be met.
        ("start > fork > step !> join > end; fork > gate +> join; gate -> end", []),
        ("start > fork > step !> join > end; fork > if > gate +> join; gate -> end; if ?> join", ["step"]),
        ("start > fork > step !> join > end; fork ?> gate +> join; gate -> end", ["step"]),
        ("start > gate1 +> fork > step !> join > end; gate1 -> end; fork > gate2 +> join; gate2 -> join", ["step"]),
        ("start > fork > step !> join > gate2 +> end; gate2 -> end; fork > gate1 +> join; gate1 -> end", []),
        ("start > fork > step !> join > end; fork > gate -> join; gate +> end", []),
        (
            "start > fork1 > step1 !> join1 > end; fork1 > fork2 > step2 > join2 > join1; fork2 > gate +> join1; "
            "gate -> join2",
            ["step1"],
        ),
        # The other branch ends the request before this one gets to its Approval.
        (BESIDE + "step1 !> step2 > gate2; step3 > end", ["step1"]),
        (BESIDE + "step1 !> step2 > gate2", []),
        (BESIDE + "step1 !> if > gate2; step3 > end", []),
        # Back through a Fork, one of whose branches holds the Approval.
        (REWORK + "fork > step2 > join > end; fork > gate2 +> join; gate2 -> end", []),
        (REWORK + "fork > step2 > join > end; fork > run > gate2 +> join; gate2 -> end", []),
        (REWORK + "fork > step2 > join > end; fork ?> gate2 +> join; gate2 -> end", ["own"]),
        (REWORK + "fork > step2 > join > end; fork > if > gate2 +> join; gate2 -> end; if ?> join", ["own"]),
        (REWORK + "fork > step2 > join > end; fork > step3 > gate2 +> join; gate2 -> end; step2 > end", ["own"]),
    ],
)
def test_an_approved_value_cannot_change_unseen(paths, nodes):
    assert marked(paths, "can change here after an approval") == nodes


def test_a_field_that_a_later_step_fills_may_change_after_approval():
    xml = draw("start > gate +> step !> end; gate -> end")
    assert errors(xml.replace('Type="Decimal"', 'Type="Decimal" AtStart="false"')) == []


def test_without_fields_a_set_counts_as_a_change_only_for_a_key_that_the_request_brings():
    def undeclared(paths):
        return draw(paths).replace('<Fields><Field Name="amount" Type="Decimal"/></Fields>', "")

    assert errors(undeclared("start > gate +> set > if > end; gate -> end; if ?> end")) == []
    [error] = errors(undeclared("start > if ?> gate +> set > end; gate -> end; if > end"))
    assert "can change here after an approval" in error


def test_the_largest_chain_compiles_without_recursion():
    gates = [f"gate{n}" for n in range(1997)]
    paths = f"start > own !> {' +> '.join(gates)} +> end;" + ";".join(f"{gate} -> own" for gate in gates)
    assert len(graph(draw(paths)).nodes) == 2000
