"""What workers report back, and how an administrator gets a failed or blocked instance going again."""

from workflows.core import fields
from workflows.core.commands import Fail, Recheck, Report, Resume
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.i18n import gettext as _
from workflows.core.machine import effects, holds, incidents, lifecycle, timers, values, visits
from workflows.core.machine.turn import Token, Turn
from workflows.core.state import Effect, Status, TaskStatus, Visit


class Duplicate(Refused):
    """Another worker has reported this already."""


def _visit_of(turn: Turn, job: int) -> Visit | None:
    """None once the visit has closed: its job may still finish, but moves nothing."""
    return next((visit for visit in turn.state.visits if visit.job == job), None)


def report(turn: Turn, command: Report) -> None:
    visit = _visit_of(turn, command.job)
    if command.begins:
        _begin(turn, visit)
    elif command.event in (EventType.COMPENSATED, EventType.COMPENSATION_ENDED):
        _undone(turn, command)
    elif command.event and not (visit and visit.done and command.event == EventType.ACTION_DONE):
        _note(turn, command, visit)
    if command.proceed and visit and not visit.held and turn.state.status is Status.ACTIVE:
        _proceed(turn, visit)


def _begin(turn: Turn, visit: Visit | None) -> None:
    """The last look at the bound record before an action leaves the database."""
    if visit is None or visit.held or turn.state.status is not Status.ACTIVE:
        raise Refused("stale", _("The request has moved on."))
    if lifecycle.record_changed(turn, visit, of_job=True):
        return
    if effects.note_action(turn, turn.node(visit), visit.scope):
        turn.emit(EventType.ACTION_BEGUN, visit.node, step=visit.number)


def _undone(turn: Turn, command: Report) -> None:
    """A worker that has lost its lease may still be at work. Refusing its report rolls its database work back."""
    state = turn.state
    if command.job != state.undoing or command.undoes in state.undone:
        raise Duplicate("conflict", _("This has been undone already."))
    if command.event == EventType.COMPENSATED:
        state.undone.append(command.undoes)
        _note(turn, command, None)
        return
    turn.emit(EventType.COMPENSATION_ENDED)
    more, state.more_to_undo, state.undoing, state.undone = state.more_to_undo, False, 0, []
    if more:
        lifecycle.compensate(turn)


def _note(turn: Turn, command: Report, visit: Visit | None) -> None:
    content = fields.plain({"input": command.input, "result": command.result, "error": command.error}, turn.limits)
    content = {key: value for key, value in content.items() if value not in (None, "")}
    facts = {"undoes": command.undoes} if command.undoes else {}
    turn.emit(EventType(command.event), command.node, None, content, step=command.step, tries=command.tries, **facts)
    if command.event != EventType.ACTION_DONE:
        return
    if visit:
        visit.done = True
        if action := turn.node(visit).action:
            effects.note_action(turn, turn.node(visit), visit.scope, finished=True)
            if action.save_as:
                values.save(turn, action, content.get("result"))
    elif turn.state.status is Status.CANCELLED and (turn.state.migrated or turn.graph.nodes[command.node].compensate):
        # It was in flight when the instance was cancelled, and must be undone as well.
        lifecycle.compensate(turn)


def _proceed(turn: Turn, visit: Visit) -> None:
    if lifecycle.record_changed(turn, visit, of_job=True):
        turn.refusal = None
        return
    node = turn.node(visit)
    edges = visits.named(node, node.sla.on_breach) if node.sla else node.edges
    # The worker that runs the job deletes it.
    visit.job = 0
    if edge := visits.pick(turn, edges):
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
        # Jobs of a failed instance lapse.
        for visit in state.visits:
            visit.held, visit.error = bool(visit.job), ""
    turn.become(Status.ACTIVE)
    turn.emit(EventType.RESUMED, content={"comment": command.reason})
    effect, known = state.effect, set() if failed else holds.standing(turn)
    if incidents.RECORD_CHANGED in known:
        # The incident has said what resuming will repeat.
        state.effect, state.finished = None, state.finished and Effect(state.finished.title, lasting=True)
    if lifecycle.record_changed(turn):
        if standing := holds.standing(turn):
            state.effect = effect
        # Starting again, or a new incident, is an outcome. Only the same incident once more is a refusal.
        if not standing or standing != known:
            turn.refusal = None
        return
    state.effect = effect
    for visit in stuck:
        _unstick(turn, visit)


def _unstick(turn: Turn, visit: Visit) -> None:
    codes = {incident.code for incident in visit.incidents}
    if incidents.NO_CALENDAR in codes:
        incidents.clear(turn, visit, [i for i in visit.incidents if i.code == incidents.NO_CALENDAR])
        if visit.due_at is None:
            timers.start(turn, visit)
            for task in visit.open_tasks:
                turn.touch(task, visit)
    incidents.review(turn, visit, visit.open_tasks)
    # Asking the rules again would throw away what people have done here. Such a visit is mended by reassignment.
    touched = visit.voters or visit.restaffed or any(task.claimed for task in visit.tasks)
    if not touched and any(incident.code != incidents.NO_CALENDAR for incident in visit.incidents):
        turn.outdated.append(visit)


def recheck(turn: Turn, command: Recheck) -> None:
    if turn.state.status is Status.ACTIVE and holds.standing(turn):
        # Only a restored record goes on by itself. One with new values waits for the next call, or for Resume.
        known, changes = turn.state.record, holds.check(turn)
        turn.refusal = None
        if changes == {}:
            holds.lift(turn)
        else:
            turn.state.record = known
    for visit in turn.state.visits:
        if visit.tasks:
            incidents.review(turn, visit, visit.open_tasks)
