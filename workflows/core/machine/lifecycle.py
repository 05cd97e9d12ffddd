"""Commands on the instance as a whole: start, change its values, comment, cancel, and mark it as retried."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workflows.core.commands import Cancel, Comment, MarkRetried, Start, Update
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.i18n import gettext as _
from workflows.core.machine import effects, flow, holds, values, visits
from workflows.core.machine.turn import JobKind, Turn
from workflows.core.state import Status, Visit


def may_start(turn: Turn, *, needs_permission: bool) -> bool:
    graph, actor = turn.graph, turn.actor
    if actor is None:
        return True
    invited = actor.active and (graph.startable_by_everyone or not graph.startable_by_roles.isdisjoint(actor.roles))
    return (invited and not needs_permission) or turn.world.may("start")


def start(turn: Turn, command: Start) -> None:
    origin = turn.state.origin
    if not command.authorised:
        if origin.initiator and not turn.by_initiator:
            require_manager(turn)
        elif not may_start(turn, needs_permission=command.needs_permission):
            raise Refused("forbidden", _("You need the permission to start this workflow, or to name its record."))
    people = [person.id for person in (origin.initiator, turn.actor and turn.actor.person) if person]
    turn.state.authors = list(dict.fromkeys([*people, *command.authors]))
    given = {} if command.context is None else command.context
    binding = turn.graph.binding
    tested = {path.root for trigger in turn.graph.triggers if trigger.when for path in trigger.when.paths}
    tests_record = bool(binding and tested.intersection(binding.fields))
    if command.event and not tests_record and not _triggered(turn, command.event, given):
        return
    if binding and binding.fields and isinstance(given, Mapping):
        if not origin.entity_id or (bound := values.read_record(turn, binding, first=True)) is None:
            detail = _("This workflow reads its values from a record. Give the entity id of one that exists.")
            raise Refused("invalid", detail, errors={"entity_id": detail})
        given = {**given, **bound}
    if command.event and tests_record and not _triggered(turn, command.event, given):
        return
    turn.context = values.clean(turn, given, at_start=True)
    turn.revision += 1
    turn.emit(EventType.STARTED, turn.graph.start, {"initiator": origin.initiator}, {"context": turn.context})
    flow.begin(turn)


def _triggered(turn: Turn, event: str, data: Any) -> bool:
    turn.context = dict.fromkeys(turn.graph.fields or ()) | data
    start = turn.graph.nodes[turn.graph.start]
    return any(t.event.casefold() == event.casefold() and turn.holds(t.when, start) for t in turn.graph.triggers)


def require_manager(turn: Turn) -> None:
    if not turn.manages:
        raise Refused("forbidden", _("This needs the permission to manage this workflow."))


def record_changed(turn: Turn, visit: Visit | None = None, *, of_job: bool = False) -> bool:
    """Checks the bound record, which stays locked. A change refuses the turn, which is stored all the same."""
    if (changes := holds.check(turn, visit, of_job=of_job)) is None:
        return True
    if not changes:
        holds.lift(turn)
        return False
    values.record(turn, "", values.take(turn, changes), "record")
    restart(turn)
    detail = _("The record has changed ({keys}), so the request has started again with the new values.")
    turn.refusal = Refused("stale", detail.format(keys=", ".join(changes)), changes=changes)
    return True


def restart(turn: Turn) -> None:
    """No status of the round before is left, on the request or on its record."""
    state, binding = turn.state, turn.graph.binding
    effects.forbid_repeat(state.effect)
    turn.emit(EventType.RESTARTED, turn.graph.start)
    written, state.status_written, state.approved, state.flow_status = state.status_written, "", False, ""
    flow.begin(turn)
    first = turn.graph.nodes[turn.graph.start].edges[0]
    if not (written and binding and binding.status) or first.entity_status or first.flow_status:
        return
    if binding.status in state.first_status:
        # As a value, since it may be null, or no text.
        turn.world.write_record(replace(binding, fields=(binding.status,)), None, state.first_status)
        return
    # Without bound fields the record is never read, so only the new round can replace its status.
    flow.run(turn)
    if not state.status_written:
        detail = _(
            "The request cannot start again, because its record would keep its present status. Cancel it, or move it "
            "to a version in which the transition from Start has a status."
        )
        raise Refused("conflict", detail)


def update(turn: Turn, command: Update) -> None:
    require_manager(turn)
    visits.require_active(turn)
    context = values.clean(turn, command.data)
    binding = turn.graph.binding
    if binding and (bound := [key for key in binding.fields if key in command.data]):
        detail = _("{keys} comes from the bound record. Change it there.").format(keys=", ".join(bound))
        raise Refused("invalid", detail, errors=dict.fromkeys(bound, detail))
    if (in_record := holds.check(turn, given=command.data)) is None:
        return
    changes = values.replace(turn, context, command.data)
    values.credit_actor(turn, changes)
    again = values.record(turn, "", changes, "update", command.reason)
    if values.record(turn, "", values.take(turn, in_record), "record") or again:
        restart(turn)
    else:
        holds.lift(turn)


def comment(turn: Turn, command: Comment) -> None:
    turn.emit(EventType.COMMENTED, content={"comment": command.text}, question=command.question)


def cancel(turn: Turn, command: Cancel) -> None:
    if not turn.by_initiator and not turn.manages:
        raise Refused("forbidden", _("Only the initiator, or somebody who manages this workflow, can cancel."))
    if turn.state.status is not Status.FAILED or turn.state.retried_as:
        visits.require_active(turn)
    turn.comment = command.reason
    _release_record(turn)
    visits.withdraw(turn)
    turn.become(Status.CANCELLED)
    turn.emit(EventType.CANCELLED, content={"comment": command.reason})
    compensate(turn)
    turn.state.assignment = None


def _release_record(turn: Turn) -> None:
    """A Failed request has left its record free for another, and one that has been acted on must go on showing it."""
    binding, state = turn.graph.binding, turn.state
    if not (binding and binding.status and binding.cancel_status):
        return
    if state.status is not Status.ACTIVE or state.effect or state.finished:
        return
    if not (state.status_written and turn.world.replace_status(binding, state.status_written, binding.cancel_status)):
        turn.emit(EventType.RECORD_MISSING, level="warning", status=binding.cancel_status)


def compensate(turn: Turn) -> None:
    """Which steps have finished is history, so the job reads it from the journal. Two at once would undo twice."""
    state = turn.state
    if state.undoing:
        state.more_to_undo = True
    elif state.migrated or any(node.compensate for node in turn.graph.nodes.values()):
        state.undoing = turn.schedule(JobKind.COMPENSATE, "")


def require_failed(turn: Turn) -> None:
    if turn.state.retried_as:
        detail = _("This request has been retried as {id}.").format(id=turn.state.retried_as)
        raise Refused("already_retried", detail)
    if turn.state.status is not Status.FAILED:
        raise Refused("not_failed", _("This request has not failed."))


def mark_retried(turn: Turn, command: MarkRetried) -> None:
    require_manager(turn)
    require_failed(turn)
    if done := turn.state.finished:
        detail = _("“{step}” has already acted on the approval, and starting over would repeat it. Resume or cancel.")
        raise Refused("conflict", detail.format(step=done.title))
    visits.withdraw(turn)
    turn.state.retried_as = command.successor
    turn.emit(EventType.RETRIED, content={"comment": command.reason}, successor=command.successor)
