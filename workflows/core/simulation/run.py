"""An instance that lives in memory, with a clock that moves only when it is told to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from workflows.core import commands, machine
from workflows.core.errors import Refused
from workflows.core.events import Event, EventType
from workflows.core.expressions import Expression
from workflows.core.graph import Graph, Node
from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.machine import Turn
from workflows.core.simulation.world import DryWorld, needs_result
from workflows.core.state import Origin, State, Status, Visit
from workflows.core.world import Profile

# Past so many reminders in one wait, the rest are sent as one, as after an outage.
_MOST_REMINDERS = 20


def most_events(limits: Limits) -> int:
    return 50 * limits.automatic_steps


def copy_of(state: State) -> State:
    kept = (datetime, Decimal)
    return msgspec.convert(msgspec.to_builtins(state, builtin_types=kept), State)


class Verdict(NamedTuple):
    """A condition that the engine evaluated. `position` is how many events the run had by then."""

    position: int
    node: str
    expression: str
    result: bool


@dataclass(slots=True)
class _Watched(Turn):
    verdicts: list[Verdict] = field(default_factory=list)

    def holds(self, condition: Expression | None, node: Node) -> bool:
        result = Turn.holds(self, condition, node)
        if condition:
            self.verdicts.append(Verdict(len(self.events), node.key, condition.source, result))
        return result


class Happening(NamedTuple):
    event: Event
    at: datetime
    actor: str


class DryRun:
    def __init__(
        self, graph: Graph, world: DryWorld, origin: Origin, now: datetime, limits: Limits = DEFAULT_LIMITS
    ) -> None:
        self.graph, self.world, self.now, self.limits = graph, world, now, limits
        self.state = State(origin)
        self.context: dict[str, Any] = {}
        self.history: list[Happening] = []
        self.verdicts: list[Verdict] = []
        # Counted in events. Those of refused calls count too, and so does the size of a large gate.
        self.effort = 0
        # The last call that was refused, as far as it had got.
        self.failed: _Watched | None = None

    @property
    def events(self) -> list[Event]:
        return [happening.event for happening in self.history]

    @property
    def path(self) -> list[str]:
        """The nodes entered, in order."""
        return [event.facts["to"] for event in self.events if event.type is EventType.MOVED]

    def look(self, actor: Profile | None) -> _Watched:
        """A turn on the state itself, for questions. It must not be stepped."""
        name = actor.person.username if actor else ""
        return _Watched(self.graph, self.state, self.context, self.world, self.now, actor, name, self.limits)

    def apply(self, actor: Profile | None, command: commands.Command) -> Turn:
        """One call. A refused one leaves everything as it was."""
        if self.effort > (most := most_events(self.limits)):
            raise Refused("too_large", _("A simulated run may record at most {limit} events.").format(limit=most))
        turn, record = self.look(actor), self.world.record
        turn.state = copy_of(self.state)
        try:
            machine.step(turn, command)
        except Refused:
            self.world.record, self.failed = record, turn
            raise
        finally:
            self.effort += max(1, len(turn.events)) + sum(len(visit.tasks) for visit in self.state.visits) // 5
        if turn.events:
            # The store takes one number for each entry that it writes.
            turn.next_number()
            self.state, self.context = turn.state, turn.context
        self.verdicts += [each._replace(position=each.position + len(self.history)) for each in turn.verdicts]
        self.history += [Happening(event, self.now, turn.actor_name) for event in turn.events]
        self.world.tasks.update(turn.tasks)
        return turn

    def work(self) -> None:
        """Does what the workers would do by now. An action whose result is needed but not given stays open."""
        while self.state.status is Status.ACTIVE and (visit := next(filter(self._ready, self.state.visits), None)):
            acts = self.graph.nodes[visit.node].action is not None
            report = commands.Report(
                job=visit.job,
                node=visit.node,
                step=visit.number,
                event=EventType.ACTION_DONE if acts else "",
                result=self.world.results.get(visit.node),
                proceed=True,
            )
            self.apply(None, report)

    def _ready(self, visit: Visit) -> bool:
        if not visit.job or visit.held:
            return False
        if action := self.graph.nodes[visit.node].action:
            return not action.save_as or visit.node in self.world.results
        return visit.due_at is not None and visit.due_at <= self.now

    def problems(self, visit: Visit) -> list[str]:
        """Why a visit will not move on by itself, or by its people."""
        unrun = [needs_result(visit.node)] if visit.job and self.graph.nodes[visit.node].action else []
        return [*dict.fromkeys(incident.message for incident in visit.incidents), *unrun]

    @property
    def timers(self) -> Mapping[str, datetime]:
        """When each open deadline or delay runs out, by node."""
        return {visit.node: visit.due_at for visit in self.state.visits if visit.due_at and visit.due_at > self.now}

    def wait_until(self, end: datetime) -> None:
        """Moves the clock on, stopping wherever a timer fires."""
        reminders = 0
        while self.now < end:
            moments = [end, *self.timers.values()]
            if reminders < _MOST_REMINDERS:
                moments += [v.remind_at for v in self.state.visits if v.remind_at and v.remind_at > self.now]
            self.now = min(moments)
            reminders += any(event.type is EventType.REMINDED for event in self.apply(None, commands.Tick()).events)
            self.work()
