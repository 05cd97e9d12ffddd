"""What the actor could do now, by the same rules that `step` applies."""

from contextlib import suppress
from dataclasses import dataclass

from workflows.core.commands import APPROVE, REJECT
from workflows.core.errors import Refused
from workflows.core.graph import Edge
from workflows.core.machine import eligibility, moves, visits
from workflows.core.machine.eligibility import Seat
from workflows.core.machine.turn import Turn
from workflows.core.state import Status, Task, Visit


@dataclass(frozen=True, slots=True)
class Option:
    """A transition that is open to the actor. With a `decision` it is a vote at the node's gate."""

    visit: Visit
    edge: Edge
    seat: Seat | None
    decision: str = ""


def options(turn: Turn, task: int = 0, *, override: bool = False) -> list[Option]:
    """At every open visit or, with a task, at that task's. With `override`, as if an override reason were given."""
    if turn.state.status is not Status.ACTIVE:
        return []
    found = []
    for visit in turn.state.visits:
        wanted = next((candidate for candidate in visit.tasks if candidate.number == task), None)
        if wanted or not task:
            found += _votes(turn, visit, wanted, override) + _transitions(turn, visit, wanted, override)
    return found


def _votes(turn: Turn, visit: Visit, wanted: Task | None, override: bool) -> list[Option]:
    node = turn.node(visit)
    if node.gate is None:
        return []
    try:
        seat = eligibility.seat(turn, visit, wanted, override=override)
    except Refused:
        return []
    return [
        Option(visit, edge, seat, decision)
        for decision, name in ((APPROVE, node.gate.on_approve), (REJECT, node.gate.on_reject))
        if (edge := visits.pick(turn, visits.named(node, name)))
    ]


def _transitions(turn: Turn, visit: Visit, wanted: Task | None, override: bool) -> list[Option]:
    found: dict[str, Option] = {}
    for edge in sorted(moves.manual(turn.node(visit)), key=lambda edge: edge.guard is None):
        if edge.name not in found and moves.available(turn, edge):
            with suppress(Refused):
                found[edge.name] = Option(visit, edge, moves.authorise(turn, visit, wanted, edge, override=override))
    return list(found.values())
