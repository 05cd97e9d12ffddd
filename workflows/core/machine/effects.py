"""Steps that have acted on an approval. Going round again would repeat them, so that never happens unasked."""

from functools import lru_cache

from workflows.core import actions, sql
from workflows.core.errors import Refused
from workflows.core.graph import Edge, Graph, Node
from workflows.core.i18n import gettext as _
from workflows.core.machine.turn import Turn
from workflows.core.state import Branch, Effect, Scope, State

_HARMLESS = {
    kind.name for kind in (actions.LOOKUP, actions.SET_VARIABLES, actions.APP_NOTIFICATION, actions.SEND_EMAIL)
}


def mode_of(kind: actions.ActionType, graph: Graph) -> actions.Mode:
    """With bound fields a host's queued action is awaited. A request that had ended could not hold it back."""
    guarded = graph.binding and graph.binding.fields and kind.name not in _HARMLESS
    return actions.Mode.AWAITED if guarded and kind.mode is actions.Mode.QUEUED else kind.mode


@lru_cache(maxsize=1024)
def _writes(text: str) -> bool:
    return any(statement.writes for statement in sql.parse(text).statements)


def of_action(node: Node) -> Effect | None:
    assert node.action
    kind, payload = node.action.type, node.action.payload
    if not node.compensate:
        if kind == actions.EXECUTE_SQL.name:
            return Effect(node.title, lasting=False) if _writes(payload.text) else None
        if kind in _HARMLESS or (kind == actions.WEBHOOK.name and payload.get("Method").upper() == "GET"):
            return None
    return Effect(node.title, lasting=True)


def _note(state: State, effect: Effect, scope: Scope) -> None:
    holders: list[State | Branch] = [state, *(state.branches[number] for number in scope)]
    for holder in holders:
        if not (holder.effect and holder.effect.lasting):
            holder.effect = effect


def _finish(state: State, effect: Effect) -> None:
    if state.approved and not (state.finished and state.finished.lasting):
        state.finished = effect


def note_action(turn: Turn, node: Node, scope: Scope, *, finished: bool = False) -> bool:
    """For an action that has run or may have. Tells whether it counts."""
    if effect := of_action(node):
        turn.state.acted = True
        if finished:
            _finish(turn.state, effect)
    if effect and not turn.state.approved:
        # A small amount may go straight to its payment. If a gate opens after all, the step only prepared for it.
        effect = Effect(effect.title, lasting=False) if effect.lasting else None
    if effect:
        _note(turn.state, effect, scope)
    return effect is not None


def note_edge(turn: Turn, edge: Edge, scope: Scope) -> None:
    node = turn.graph.nodes[edge.source]
    writes = bool(edge.sql) and _writes(edge.sql)
    turn.state.acted |= writes
    if node.gate:
        # A rejection or a sending back acts on no approval.
        if edge.name != node.gate.on_approve:
            return
        turn.state.approved = True
    if writes and turn.state.approved:
        _note(turn.state, effect := Effect(node.title, lasting=False), scope)
        _finish(turn.state, effect)


def gate_opened(state: State) -> None:
    """SQL between two approvals is bookkeeping: the request is not yet approved as a whole."""
    holders: list[State | Branch] = [state, *state.branches.values()]
    for holder in holders:
        if holder.effect and not holder.effect.lasting:
            holder.effect = None
    if state.finished and not state.finished.lasting:
        state.finished = None


def forbid_repeat(effect: Effect | None) -> None:
    if effect:
        detail = _(
            "“{step}” has already acted on the approval, and going round again would repeat it. Leave the request's "
            "values as they are, or cancel it and make a new one."
        )
        raise Refused("conflict", detail.format(step=effect.title))
