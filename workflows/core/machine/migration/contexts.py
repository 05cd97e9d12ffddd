"""Fits a request's values to another version's fields and binding."""

from collections.abc import Iterator
from typing import Any

from workflows.core.errors import Refused
from workflows.core.graph import Graph
from workflows.core.i18n import gettext as _
from workflows.core.machine import values
from workflows.core.machine.turn import Turn
from workflows.core.meaning import same

_WORDING = "label", "help", "message"


def _belongs(key: str, old: Graph, new: Graph) -> bool:
    """What a requester gave never comes to pass for what a later step or an action supplies."""
    if key in new.saved_keys:
        return key in old.saved_keys
    if new.fields is None:
        return True
    return key in new.fields and (new.fields[key].at_start or not old.is_start_field(key))


def _record(turn: Turn, old: Graph) -> dict[str, Any]:
    """The bound values, if the new version reads any that the old one did not."""
    before, binding = old.binding, turn.graph.binding
    if (
        before
        and binding
        and turn.state.origin.entity_id
        and not same(before, binding, "status", "cancel_status", "tenant", "shared", "fields")
    ):
        raise Refused(
            "conflict", _("The new version is bound to another table, where its entity id means another record.")
        )
    if not (binding and binding.fields) or (before and set(before.fields) >= set(binding.fields)):
        return {}
    if not turn.state.origin.entity_id or (found := values.read_record(turn, binding)) is None:
        raise Refused("conflict", _("The new version reads its values from a record, and this request has none."))
    return found


def fit(turn: Turn, old: Graph) -> tuple[dict[str, Any], values.Changes]:
    """Replaces the turn's context. Gives the values that were dropped, and those that the record has changed."""
    new, before = turn.graph, turn.context
    bound = _record(turn, old)
    kept = turn.context = {key: value for key, value in before.items() if _belongs(key, old, new)}
    declared = new.fields or {}
    # A field that is the same is not checked again: a date that had to lie ahead may have passed since.
    altered = [key for key, field in declared.items() if not same(field, (old.fields or {}).get(key), *_WORDING)]
    given = {
        key: kept.get(key)
        for key in altered
        if key not in new.saved_keys and (declared[key].at_start or kept.get(key) not in (None, []))
    }
    try:
        context = values.clean(turn, given | bound)
    except Refused as cause:
        detail = _("Its values do not fit the new version's fields. {cause}").format(cause=cause)
        raise Refused("conflict", detail, **cause.extra) from None
    changes = values.replace(turn, context, bound)
    turn.context = context
    turn.revision += 1
    return {key: value for key, value in before.items() if key not in kept and value not in (None, [])}, changes


def notes(turn: Turn, old: Graph, dropped: dict[str, Any]) -> Iterator[str]:
    if dropped:
        yield _("The new version has no place for the values of {keys}. They stay in the history.").format(
            keys=", ".join(list(dropped)[:20])
        )
    if turn.graph.touches_data and not old.touches_data and (entity := turn.state.origin.entity_id):
        yield _("From now on it writes to the record {id}. Check that its requester named the right one.").format(
            id=entity
        )
