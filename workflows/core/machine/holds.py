"""A bound record that the request cannot follow holds it up: it is an incident, and no job runs until it is mended."""

from collections.abc import Mapping
from typing import Any

from workflows.core.errors import Refused
from workflows.core.i18n import gettext as _
from workflows.core.machine import incidents, values
from workflows.core.machine.turn import JobKind, Turn
from workflows.core.state import Visit


def check(
    turn: Turn, visit: Visit | None = None, *, given: Mapping[str, Any] | None = None, of_job: bool = False
) -> values.Changes | None:
    """The record's changes, for the caller to take on. None if they hold the request up: the turn is then refused."""
    binding, state = turn.graph.binding, turn.state
    if not (binding and binding.fields):
        return {}
    known = state.record
    try:
        changes = values.read_changes(turn, binding, given)
    except Refused as refusal:
        if refusal.code != "stale":
            raise
        code, turn.refusal, content = incidents.RECORD_UNUSABLE, refusal, {}
    else:
        if not (changes and state.effect):
            return changes
        detail = _(
            "The record has changed ({keys}) since “{step}” acted on the approval. Restore the record, or cancel the "
            "request, or resume it: it then goes round again, and that step is repeated."
        ).format(keys=", ".join(changes), step=state.effect.title)
        code, content = incidents.RECORD_CHANGED, {"changes": changes}
        turn.refusal = Refused("stale", detail, changes=changes)
    state.record = known
    visit = visit or state.visits[0]
    if (of_job and not visit.held) or code not in standing(turn):
        visit.held |= of_job
        _clear(turn)
        incidents.raise_(turn, visit, code, turn.refusal.detail, 0, **content)
    return None


def standing(turn: Turn) -> set[str]:
    """The codes of the open incidents that are about the record."""
    return {each.code for visit in turn.state.visits for each in visit.incidents if each.code in incidents.OF_RECORD}


def _clear(turn: Turn) -> None:
    for visit in turn.state.visits:
        if visit.incidents:
            incidents.clear(turn, visit, [each for each in visit.incidents if each.code in incidents.OF_RECORD])


def lift(turn: Turn) -> None:
    """The record is in order. Each job that has lapsed gets a new one, since the old may be ending just now."""
    _clear(turn)
    for visit in turn.state.visits:
        if visit.held and visit.job:
            kind = JobKind.ACTION if turn.node(visit).action else JobKind.PROCEED
            turn.dropped_jobs.append(visit.job)
            visit.job = turn.schedule(kind, visit.node, at=visit.due_at, step=visit.number)
        visit.held = False
