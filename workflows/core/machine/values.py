"""Every change to the context, and what it does to approvals that were given for the old values."""

from collections.abc import Collection, Mapping
from hashlib import sha256
from typing import Any

from workflows.core import fields, jsontext
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.graph import Binding
from workflows.core.i18n import gettext as _
from workflows.core.machine import visits
from workflows.core.machine.turn import Token, Turn
from workflows.core.state import Scope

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


def replace(turn: Turn, context: dict[str, Any], keys: Collection[str]) -> Changes:
    """Takes on a context that may differ in `keys`. No approval is carried over a change."""
    old = turn.context
    changes = {
        key: {"old": old.get(key), "new": context[key]}
        for key in keys
        if key in context and not (key in old and _same(old[key], context[key]))
    }
    if changes:
        turn.context = context
        turn.revision += 1
        for visit in turn.state.visits:
            visit.approvers, visit.carried = [], []
        for index, token in enumerate(list(turn.queue)):
            turn.queue[index] = token._replace(carried=())
    return changes


def save(turn: Turn, key: str, result: Any) -> None:
    """Keeps an action's result."""
    context = {**turn.context, key: result}
    fields.check_size(context, turn.limits)
    replace(turn, context, [key])


def record(turn: Turn, node: str, changes: Changes, source: str, reason: str = "") -> bool:
    """Audits a change, and tells whether it touched a start field."""
    if changes:
        turn.emit(EventType.VALUES_CHANGED, node, content={"changes": changes, "comment": reason}, source=source)
    return any(map(turn.graph.is_start_field, changes))


def add_author(turn: Turn) -> None:
    if turn.actor and turn.actor.person.id not in turn.state.authors:
        turn.state.authors.append(turn.actor.person.id)


def void_approvals(turn: Turn, scope: Scope) -> None:
    """A start field changed at a visit in `scope`. Open gates open anew, as do parallel branches already approved."""
    state = turn.state
    for number, branch in list(state.branches.items()):
        if branch.approved and number not in scope and number in state.branches:
            visits.withdraw(turn, number)
            branch.approved = branch.arrived = False
            state.branches[number] = branch
            edge = turn.graph.nodes[branch.node].edges[branch.edge]
            turn.emit(EventType.REOPENED, edge.target)
            turn.queue.append(Token(edge, branch.scope))
    turn.outdated = [visit for visit in state.visits if turn.node(visit).gate]


def edit(turn: Turn, node: str, scope: Scope, given: Mapping[str, Any], editable: Collection[str], source: str) -> None:
    """Applies a transition's data or a SetVariables, and writes bound fields back to their record."""
    before = turn.context
    changes = replace(turn, clean(turn, given, editable=editable), given)
    binding = turn.graph.binding
    if binding and (bound := {key: changes[key]["new"] for key in binding.fields if key in changes}):
        turn.world.write_record(binding, None, bound)
        # The record has the last word: its column may round the value.
        for key, change in refresh(turn, binding).items():
            changes[key] = {"old": before.get(key), "new": change["new"]}
    if record(turn, node, changes, source):
        # Without <Fields>, a key that SetVariables brings in is the workflow's own, not part of the request.
        if source == "person" or turn.graph.fields is not None or not before.keys().isdisjoint(changes):
            void_approvals(turn, scope)
        if source == "person":
            add_author(turn)


def read_record(turn: Turn, binding: Binding) -> dict[str, Any] | None:
    """The bound fields as the record now has them. Also notes their digest, by which a later change is seen."""
    if (found := turn.world.read_record(binding)) is None:
        return None
    values: dict[str, Any] = fields.plain(dict(found), turn.limits)
    turn.state.record = sha256(jsontext.encode(values)).hexdigest()
    return values


def refresh(turn: Turn, binding: Binding) -> Changes:
    """Brings the context in line with the bound record."""
    known = turn.state.record
    if (values := read_record(turn, binding)) is None:
        raise Refused("stale", _("The record that this request is about is gone. Restore it, or cancel the request."))
    if turn.state.record == known:
        return {}
    try:
        return replace(turn, clean(turn, values), values)
    except Refused as cause:
        detail = _("The record has changed and is no longer valid. Correct it, or cancel the request. {cause}")
        raise Refused("stale", detail.format(cause=cause), **cause.extra) from None
