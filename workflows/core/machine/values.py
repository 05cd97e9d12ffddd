"""Every change to the context, and what it does to approvals that were given for the old values."""

import dataclasses
from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import Any

from workflows.core import fields, jsontext
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.graph import Action, Binding
from workflows.core.i18n import gettext as _
from workflows.core.machine import effects, visits
from workflows.core.machine.sources import sources
from workflows.core.machine.turn import Token, Turn
from workflows.core.state import Scope, UserId

Changes = dict[str, dict[str, Any]]


def clean(turn: Turn, given: Any, *, at_start: bool = False, editable: Collection[str] = ()) -> dict[str, Any]:
    """The context as it would be with these values."""
    return fields.clean(
        turn.graph,
        given,
        current=None if at_start else turn.context,
        editable=editable,
        find_user=lambda references: {text: p.username for text, p in turn.world.find(references).items()},
        built_ins=turn.variables,
        limits=turn.limits,
    )


def _same(old: Any, new: Any) -> bool:
    """Equality in which 1 is 1.00 but is not `true`, as it is to Python."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_same(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def differences(old: Mapping[str, Any], new: Mapping[str, Any], keys: Collection[str]) -> Changes:
    return {
        key: {"old": old.get(key), "new": new[key]}
        for key in keys
        if key in new and not (key in old and _same(old[key], new[key]))
    }


def replace(turn: Turn, context: dict[str, Any], keys: Collection[str]) -> Changes:
    """Takes on a context that may differ in `keys`. No approval is carried over a change."""
    changes = differences(turn.context, context, keys)
    if changes:
        turn.context = context
        turn.revision += 1
        for visit in turn.state.visits:
            visit.approvers, visit.carried = [], []
        for index, token in enumerate(list(turn.queue)):
            turn.queue[index] = token._replace(carried=())
    return changes


def save(turn: Turn, action: Action, result: Any) -> None:
    """Keeps an action's result."""
    context = {**turn.context, action.save_as: result}
    fields.check_size(context, turn.limits)
    trace(turn, action, replace(turn, context, [action.save_as]))


def record(turn: Turn, node: str, changes: Changes, source: str, reason: str = "") -> bool:
    """Audits a change, and tells whether it touched a start field."""
    if changes:
        turn.emit(EventType.VALUES_CHANGED, node, content={"changes": changes, "comment": reason}, source=source)
    return any(map(turn.graph.is_start_field, changes))


def _credit(turn: Turn, key: str, users: Collection[UserId]) -> None:
    known = turn.state.authors if turn.graph.is_start_field(key) else turn.state.editors.setdefault(key, [])
    known += [user for user in users if user not in known]


def credit_actor(turn: Turn, changes: Changes) -> None:
    if turn.actor:
        for key in changes:
            _credit(turn, key, [turn.actor.person.id])


def trace(turn: Turn, action: Action, changes: Changes) -> None:
    """A value that an action makes from somebody's edit is theirs, as if they had typed it."""
    editors = dict(turn.state.editors)
    if turn.actor and turn.comment:
        editors["Comment"] = [turn.actor.person.id]
    for key, names in sources(action).items() if editors else ():
        if key in changes and (users := dict.fromkeys(u for name in sorted(names) for u in editors.get(name, ()))):
            _credit(turn, key, users)


def void_approvals(turn: Turn, scope: Scope) -> None:
    """A start field changed at a visit in `scope`. Open gates open anew, as do parallel branches already approved."""
    state = turn.state
    for number, branch in list(state.branches.items()):
        if branch.approved and number not in scope and number in state.branches:
            effects.forbid_repeat(branch.effect)
            visits.withdraw(turn, number)
            branch.approved = branch.arrived = False
            state.branches[number] = branch
            edge = turn.graph.nodes[branch.node].edges[branch.edge]
            turn.emit(EventType.REOPENED, edge.target)
            turn.queue.append(Token(edge, branch.scope))
    turn.outdated = [visit for visit in state.visits if turn.node(visit).gate]


def edit(
    turn: Turn, node: str, scope: Scope, given: Mapping[str, Any], editable: Collection[str], source: str
) -> Changes:
    """Applies a transition's data or a SetVariables, and writes bound fields back to their record."""
    before = turn.context
    changes = replace(turn, clean(turn, given, editable=editable), given)
    binding = turn.graph.binding
    if binding and (bound := {key: changes[key]["new"] for key in binding.fields if key in changes}):
        turn.world.write_record(binding, None, bound)
        # The record has the last word: its column may round the value.
        for key, change in take(turn, read_changes(turn, binding)).items():
            changes[key] = {"old": before.get(key), "new": change["new"]}
    # Without <Fields>, a key that SetVariables brings in is the workflow's own, not part of the request.
    requested = source == "person" or turn.graph.fields is not None or not before.keys().isdisjoint(changes)
    if record(turn, node, changes, source) and requested:
        void_approvals(turn, scope)
    if source == "person":
        credit_actor(turn, changes)
    return changes


def take(turn: Turn, changes: Changes) -> Changes:
    return replace(turn, turn.context | {key: change["new"] for key, change in changes.items()}, changes)


def read_record(turn: Turn, binding: Binding, *, first: bool = False) -> dict[str, Any] | None:
    """The bound fields as the record now has them. Also notes their digest, by which a later change is seen.

    The `first` read takes the record's status along, for a restart to put back.
    """
    extra = (binding.status,) if first and binding.status and binding.status not in binding.fields else ()
    wanted = dataclasses.replace(binding, fields=binding.fields + extra) if extra else binding
    if (found := turn.world.read_record(wanted)) is None:
        return None
    values: dict[str, Any] = fields.plain(dict(found), turn.limits)
    if extra:
        turn.state.first_status = {binding.status: values.pop(binding.status, None)}
    turn.state.record = sha256(jsontext.encode(values)).hexdigest()
    return values


def read_changes(turn: Turn, binding: Binding, given: Mapping[str, Any] | None = None) -> Changes:
    """How the bound record differs from the context. `given` are other values that change along with it."""
    known = turn.state.record
    if (values := read_record(turn, binding)) is None:
        raise Refused("stale", _("The record that this request is about is gone. Restore it, or cancel the request."))
    if turn.state.record == known:
        return {}
    try:
        return differences(turn.context, clean(turn, {**(given or {}), **values}), values)
    except Refused as cause:
        detail = _(
            "The record has changed and is no longer valid. Correct it and resume the request, or cancel the request. "
            "{cause}"
        )
        raise Refused("stale", detail.format(cause=cause), **cause.extra) from None
