"""Takes one open visit over to its node in the new version, with its votes, timers and job."""

from typing import NamedTuple

from workflows.core.events import EventType
from workflows.core.graph import Node, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.machine import flow, incidents, timers, visits
from workflows.core.machine.turn import JobKind, Turn
from workflows.core.meaning import same
from workflows.core.state import TaskStatus, Visit
from workflows.core.world import Blocked

_WAITING = NodeType.STANDARD, NodeType.APPROVAL, NodeType.DELAY, NodeType.ACTION


class Passage(NamedTuple):
    """`kept`: the visit goes on as it is. Otherwise the new node is entered afresh."""

    visit: Visit
    source: Node
    target: Node
    kept: bool

    @property
    def votes(self) -> int:
        return sum(task.status in (TaskStatus.APPROVED, TaskStatus.REJECTED) for task in self.visit.tasks)

    def obstacle(self) -> str | None:
        if self.target.type not in _WAITING:
            why = _("A request cannot wait at “{target}”. Map “{source}” to a step that waits, or to the Start.")
        elif self.source.action and self.visit.job and not self.kept:
            why = _("“{source}” is being carried out, and the new version differs there. Wait until it has finished.")
        elif not self.kept and any(task.extra for task in self.visit.open_tasks):
            why = _("An approver who was added at “{source}” would be dropped. Wait until they have decided.")
        else:
            return None
        return why.format(source=self.source.title, target=self.target.title)

    def note(self) -> str:
        if self.kept and self.votes:
            words = _("It waits at “{target}” as before. Votes kept: {votes}.")
        elif self.kept:
            words = _("It waits at “{target}” as before.")
        elif self.votes:
            words = _(
                "“{target}” opens anew and asks its approvers. Votes at “{source}” that no longer count: {votes}."
            )
        elif self.source.key == self.target.key:
            words = _("“{target}” opens anew, by the new version's rules.")
        else:
            words = _("It leaves “{source}”, and “{target}” opens.")
        return words.format(source=self.source.title, target=self.target.title, votes=self.votes)


def plan(visit: Visit, source: Node, target: Node, names: dict[str, str]) -> Passage:
    if source.type is not target.type or names.get(source.key, source.key) != target.key:
        kept = False
    elif source.gate and target.gate:
        apart = {names.get(key, key) for key in source.gate.distinct_from} == target.gate.distinct_from
        kept = apart and same(source.gate, target.gate, "distinct_from", "on_approve", "on_reject")
    elif source.action and target.action:
        # Its job names the node, and may be running just now.
        kept = bool(visit.job) and source.key == target.key and same(source.action, target.action, "payload")
    else:
        kept = bool(visit.job) if source.delay else same(source.assignment, target.assignment)
    return Passage(visit, source, target, kept)


def carry(turn: Turn, passage: Passage) -> None:
    """The visit's scope is the new version's already."""
    visit, source, target, kept = passage
    if kept:
        if source.type in (NodeType.STANDARD, NodeType.APPROVAL):
            _keep_timers(turn, visit, source, target)
        for task in visit.open_tasks:
            turn.touch(task, visit)
        return
    if not (source.sla and target.sla and visit.due_at):
        flow.enter(turn, target, visit.scope)
        return
    fresh = visits.open_(turn, target, visit.scope)
    fresh.due_at, fresh.remind_at, fresh.breached = visit.due_at, visit.remind_at, visit.breached
    # Those to whom one gate was escalated have no say at another.
    fresh.escalated = visit.escalated if same(source.sla.escalate_to, target.sla.escalate_to) else None
    if visit.job and target.sla.on_breach:
        fresh.job = turn.schedule(JobKind.PROCEED, target.key)
    _keep_timers(turn, fresh, source, target)
    flow.staff(turn, fresh)
    for task in fresh.open_tasks:
        timers.share(turn, fresh, task)


def close(turn: Turn, visit: Visit) -> None:
    turn.emit(EventType.WITHDRAWN, visit.node)
    visits.close(turn, visit, TaskStatus.CANCELLED)


def _keep_timers(turn: Turn, visit: Visit, source: Node, target: Node) -> None:
    """Timers that have fired stay fired, and the others keep their time. Those that are new start now."""
    sla = target.sla
    if visit.job and not (sla and sla.on_breach):
        turn.dropped_jobs.append(visit.job)
        visit.job = 0
    incidents.clear(turn, visit, [each for each in visit.incidents if each.code == incidents.NO_CALENDAR])
    if sla is None:
        visit.due_at = visit.remind_at = None
        visit.breached = False
    elif visit.due_at is None or source.sla is None:
        timers.start(turn, visit)
    elif not (first := sla.remind_after or sla.remind_every):
        visit.remind_at = None
    elif not (source.sla.remind_after or source.sla.remind_every):
        try:
            visit.remind_at = timers.later(turn, turn.now, first, sla.calendar)
        except Blocked as cause:
            incidents.raise_(turn, visit, incidents.NO_CALENDAR, str(cause))
