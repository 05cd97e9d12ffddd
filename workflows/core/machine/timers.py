"""A visit's SLA: its due time, reminders, breach and escalation. Timers live in the visit and end with it."""

from datetime import datetime

from workflows.core import audience, calendars
from workflows.core.calendars import Duration
from workflows.core.events import EventType
from workflows.core.graph import Sla
from workflows.core.i18n import gettext as _
from workflows.core.machine import incidents
from workflows.core.machine.turn import Access, JobKind, Turn
from workflows.core.state import Audience, Status, Task, Visit
from workflows.core.world import Blocked


def later(turn: Turn, moment: datetime, duration: Duration, calendar_name: str) -> datetime:
    calendar = turn.world.calendar(calendar_name) if calendar_name else None
    if calendar_name and calendar is None:
        raise Blocked(_("The company has no calendar '{name}'.").format(name=calendar_name))
    try:
        return calendars.add(moment, duration, calendar, turn.world.zone)
    except ValueError as cause:
        raise Blocked(str(cause)) from None


def start(turn: Turn, visit: Visit) -> None:
    """A visit that takes over from another, in a migration, has its times already."""
    if (sla := turn.node(visit).sla) is None or visit.due_at:
        return
    try:
        visit.due_at = later(turn, turn.now, sla.duration, sla.calendar)
        if first := sla.remind_after or sla.remind_every:
            visit.remind_at = later(turn, turn.now, first, sla.calendar)
    except Blocked as cause:
        # People can still decide. Only the timers wait for an administrator.
        incidents.raise_(turn, visit, incidents.NO_CALENDAR, str(cause))
    else:
        turn.emit(EventType.SCHEDULED, visit.node, due_at=visit.due_at)


def tick(turn: Turn) -> None:
    if turn.state.status is not Status.ACTIVE:
        return
    for visit in turn.state.visits:
        if (sla := turn.node(visit).sla) is None:
            continue
        if visit.remind_at and visit.remind_at <= turn.now:
            _remind(turn, visit, sla)
        if visit.due_at and visit.due_at <= turn.now and not visit.breached:
            _breach(turn, visit, sla)


def _remind(turn: Turn, visit: Visit, sla: Sla) -> None:
    turn.emit(EventType.REMINDED, visit.node, visit=visit.number)
    visit.remind_at = None
    if sla.remind_every:
        try:
            # Counted from now, so that a monitor that was down does not catch up with a burst.
            visit.remind_at = later(turn, turn.now, sla.remind_every, sla.calendar)
        except Blocked as cause:
            incidents.raise_(turn, visit, incidents.NO_CALENDAR, str(cause))


def _breach(turn: Turn, visit: Visit, sla: Sla) -> None:
    visit.breached = True
    turn.emit(EventType.BREACHED, visit.node, visit=visit.number, due_at=visit.due_at)
    if sla.escalate_to:
        found = audience.resolve(
            sla.escalate_to,
            variables=turn.variables,
            initiator=turn.state.origin.initiator,
            assignees=turn.assignees([visit]),
            directory=turn.world,
        )
        visit.escalated = Audience(found.people, found.roles) or None
        names = [person.username for person in found.people]
        turn.emit(EventType.ESCALATED, visit.node, content={"users": names}, visit=visit.number, roles=found.roles)
        for task in visit.open_tasks:
            share(turn, visit, task)
    if sla.on_breach:
        # As a job, so that a transition that fails is tried again without holding back the breach itself.
        visit.job = turn.schedule(JobKind.PROCEED, visit.node)


def share(turn: Turn, visit: Visit, task: Task) -> None:
    """Puts a task in the inboxes of those to whom its visit was escalated."""
    if visit.escalated:
        turn.accesses += [Access(task.number, person, "", True) for person in visit.escalated.people]
        turn.accesses += [Access(task.number, None, role, True) for role in visit.escalated.roles]
