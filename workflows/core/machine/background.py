"""What workers report back, and how an administrator gets a failed or blocked instance going again."""

from workflows.core import fields
from workflows.core.commands import Fail, Recheck, Report, Resume
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.i18n import gettext as _
from workflows.core.machine import incidents, lifecycle, moves, timers, values, visits
from workflows.core.machine.turn import JobKind, Token, Turn
from workflows.core.state import Status, TaskStatus, Visit


def _visit_of(turn: Turn, job: int) -> Visit | None:
    """None once the visit has closed: its job may still finish, but moves nothing."""
    return next((visit for visit in turn.state.visits if visit.job == job), None)


def report(turn: Turn, command: Report) -> None:
    visit = _visit_of(turn, command.job)
    if command.event and not (visit and visit.done and command.event == EventType.ACTION_DONE):
        _note(turn, command, visit)
    if command.proceed and visit and turn.state.status is Status.ACTIVE:
        _proceed(turn, visit)


def _note(turn: Turn, command: Report, visit: Visit | None) -> None:
    content = fields.plain({"input": command.input, "result": command.result, "error": command.error}, turn.limits)
    content = {key: value for key, value in content.items() if value not in (None, "")}
    facts = {"undoes": command.undoes} if command.undoes else {}
    turn.emit(EventType(command.event), command.node, None, content, step=command.step, tries=command.tries, **facts)
    if command.event != EventType.ACTION_DONE:
        return
    if visit:
        visit.done = True
        if (action := turn.node(visit).action) and action.save_as:
            values.save(turn, action.save_as, content.get("result"))
    elif turn.state.status is Status.CANCELLED and (turn.state.migrated or turn.graph.nodes[command.node].compensate):
        # It was in flight when the instance was cancelled, and must be undone as well.
        lifecycle.compensate(turn)


def _proceed(turn: Turn, visit: Visit) -> None:
    if lifecycle.record_changed(turn):
        turn.refusal = None
        return
    node = turn.node(visit)
    edges = visits.named(node, node.sla.on_breach) if node.sla else node.edges
    # The worker that runs the job deletes it.
    visit.job = 0
    if edge := next((edge for edge in edges if moves.available(turn, edge)), None):
        visits.close(turn, visit, TaskStatus.CANCELLED)
        turn.queue.append(Token(edge, visit.scope))
    else:
        turn.emit(
            EventType.ACTION_SKIPPED, visit.node, content={"error": _("OnBreach does not apply to these values.")}
        )


def fail(turn: Turn, command: Fail) -> None:
    if visit := _visit_of(turn, command.job):
        visit.error = command.error
        turn.become(Status.FAILED)
        turn.emit(EventType.FAILED, visit.node, content={"error": command.error}, tries=command.tries)


def resume(turn: Turn, command: Resume) -> None:
    lifecycle.require_manager(turn)
    state = turn.state
    stuck = [visit for visit in state.visits if visit.incidents]
    failed = not (stuck and state.status is Status.ACTIVE)
    if failed:
        if state.status is Status.ACTIVE:
            raise Refused("not_failed", _("This request has not failed and has no incident."))
        lifecycle.require_failed(turn)
    turn.become(Status.ACTIVE)
    turn.emit(EventType.RESUMED, content={"comment": command.reason})
    if lifecycle.record_changed(turn):
        turn.refusal = None
        return
    for visit in state.visits if failed else ():
        if visit.job:
            _requeue(turn, visit)
    for visit in stuck:
        _unstick(turn, visit)


def _requeue(turn: Turn, visit: Visit) -> None:
    """Jobs of a failed instance lapse. Each gets a new one, since the old may be ending just now."""
    visit.error = ""
    kind = JobKind.ACTION if turn.node(visit).action else JobKind.PROCEED
    turn.dropped_jobs.append(visit.job)
    visit.job = turn.schedule(kind, visit.node, at=visit.due_at, step=visit.number)


def _unstick(turn: Turn, visit: Visit) -> None:
    codes = {incident.code for incident in visit.incidents}
    if incidents.NO_CALENDAR in codes:
        incidents.clear(turn, visit, [i for i in visit.incidents if i.code == incidents.NO_CALENDAR])
        if visit.due_at is None:
            timers.start(turn, visit)
            for task in visit.open_tasks:
                turn.touch(task, visit)
    incidents.review(turn, visit, visit.open_tasks)
    # Asking the rules again would throw votes away, so a gate that has some is mended by reassignment.
    if not visit.voters and any(incident.code != incidents.NO_CALENDAR for incident in visit.incidents):
        turn.outdated.append(visit)


def recheck(turn: Turn, command: Recheck) -> None:
    for visit in turn.state.visits:
        if visit.tasks:
            incidents.review(turn, visit, visit.open_tasks)
