"""What people do at a waiting node: decide, or take a transition."""

from collections.abc import Mapping, Sequence
from typing import Any

from workflows.core.commands import APPROVE, Act, Decide, Transition
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.graph import By, Edge, Node
from workflows.core.i18n import gettext as _
from workflows.core.machine import eligibility, gates, lifecycle, values, visits
from workflows.core.machine.eligibility import Seat
from workflows.core.machine.turn import Token, Turn
from workflows.core.state import Person, Task, TaskStatus, Visit


def decide(turn: Turn, command: Decide) -> None:
    visit, task = visits.locate(turn, command.node, command.task)
    node = turn.node(visit)
    if (gate := node.gate) is None:
        raise Refused("invalid", _("'{node}' is not an approval. Take one of its transitions.").format(node=node.key))
    seat = eligibility.seat(turn, visit, task, override=bool(command.override_reason))
    assert turn.actor
    if lifecycle.record_changed(turn, visit):
        return
    approves = command.decision == APPROVE
    edges = visits.named(node, gate.on_approve if approves else gate.on_reject)
    if (edge := next((edge for edge in edges if turn.holds(edge.guard, node)), None)) is None:
        raise _unavailable(edges)
    _record(turn, EventType.DECIDED, visit, seat, command, decision=command.decision)
    before = turn.context
    _apply(turn, visit, edge, command)
    _settle_values(turn, visit, before, command.data or {})
    people = [turn.actor.person] + ([seat.on_behalf_of.person] if seat.on_behalf_of else [])
    if approves and not seat.override:
        visit.approvers.append(turn.actor.person)
    gates.vote(turn, visit, seat.task, people, approves=approves)
    gates.settle(turn, visit, gate, edge=edge)


def _settle_values(turn: Turn, visit: Visit, before: dict[str, Any], given: Mapping[str, Any]) -> None:
    """An earlier vote stands for the values that it gave, so a later one cannot change them."""
    if changed := list(values.differences(before, turn.context, visit.settled)):
        why = _("An earlier decision at this step has set {keys}, which cannot be changed now.")
        detail = why.format(keys=", ".join(changed))
        raise Refused("invalid", detail, errors=dict.fromkeys(changed, detail))
    visit.settled += [key for key in given if key not in visit.settled and turn.context.get(key) not in (None, [])]


def transition(turn: Turn, command: Transition) -> None:
    visit, task, edges = _match(turn, command)
    edges, seat = _permitted(turn, visit, task, edges, override=bool(command.override_reason))
    if lifecycle.record_changed(turn, visit):
        return
    named = visits.rivals(turn.node(visit), edges[0])
    if (edge := visits.pick(turn, named)) is None or edge not in edges:
        raise _unavailable(named)
    _record(turn, EventType.TRANSITIONED, visit, seat, command, label=edge.name)
    if seat and turn.actor:
        seat.task.status = TaskStatus.COMPLETED
        turn.touch(seat.task, visit)
        turn.filled[seat.task.number] = turn.actor.person
    visits.close(turn, visit, TaskStatus.IGNORED if seat and not turn.node(visit).gate else TaskStatus.CANCELLED)
    _apply(turn, visit, edge, command)
    turn.queue.appendleft(Token(edge, visit.scope))


def _match(turn: Turn, command: Transition) -> tuple[Visit, Task | None, list[Edge]]:
    """The one open visit that has a transition of this name: by Label, else by To."""
    if command.task:
        visit, task = visits.locate(turn, command.node, command.task)
        candidates = [visit]
    else:
        visits.require_active(turn)
        task, candidates = None, [visits.locate(turn, command.node, 0)[0]] if command.node else turn.state.visits
    name = command.label.casefold()
    for attribute in ("label", "target"):
        found = [
            (visit, edges)
            for visit in candidates
            if (edges := [e for e in manual(turn.node(visit)) if getattr(e, attribute).casefold() == name])
        ]
        if len(found) > 1:
            nodes = ", ".join(visit.node for visit, _edges in found)
            raise Refused("ambiguous", _("That transition is open at {nodes}. Name the node.").format(nodes=nodes))
        if found:
            return found[0][0], task, found[0][1]
    if any(_calls(edge, name) for visit in candidates for edge in turn.node(visit).edges):
        detail = _("'{name}' is taken by the workflow itself. To approve or reject, make a decision.")
        raise Refused("forbidden", detail.format(name=command.label))
    if any(_calls(edge, name) for node in turn.graph.nodes.values() for edge in node.edges):
        raise Refused("not_open", _("'{name}' cannot be taken where the request now is.").format(name=command.label))
    names = ", ".join(dict.fromkeys(edge.name for visit in candidates for edge in manual(turn.node(visit))))
    detail = _("This workflow has no transition '{name}'. Open now: {names}.")
    raise Refused("invalid", detail.format(name=command.label, names=names or "-"))


def _calls(edge: Edge, name: str) -> bool:
    return name in (edge.label.casefold(), edge.target.casefold())


def manual(node: Node) -> list[Edge]:
    """The transitions that a caller can name."""
    if node.action or node.delay:
        return []
    own = (node.gate.on_approve, node.gate.on_reject) if node.gate else ()
    return [edge for edge in node.edges if edge.by is not By.SYSTEM and edge.name not in own]


def authorise(turn: Turn, visit: Visit, task: Task | None, edge: Edge, *, override: bool = False) -> Seat | None:
    """Refuses a manual transition that is not the actor's to take. Gives the task that taking it fills, if any."""
    if turn.actor is None:
        return None
    if edge.by is By.ASSIGNEE:
        return eligibility.seat(turn, visit, task, override=override)
    if turn.by_initiator or (override and turn.manages):
        return None
    raise Refused("forbidden", _("Only the initiator can take '{name}'.").format(name=edge.name))


def _permitted(
    turn: Turn, visit: Visit, task: Task | None, edges: Sequence[Edge], *, override: bool
) -> tuple[list[Edge], Seat | None]:
    """Of the transitions that a name fits, those that the actor may take."""
    allowed, refusals = [], []
    for edge in sorted(edges, key=lambda edge: edge.guard is None):
        try:
            allowed.append((edge, authorise(turn, visit, task, edge, override=override)))
        except Refused as refusal:
            refusals.append(refusal)
    if not allowed:
        raise refusals[0]
    if len({(edge.name, edge.by) for edge, _seat in allowed}) > 1:
        names = ", ".join(edge.name for edge, _seat in allowed)
        raise Refused("ambiguous", _("Several transitions fit. Name one of: {names}.").format(names=names))
    return [edge for edge, _seat in allowed], allowed[0][1]


def available(turn: Turn, edge: Edge) -> bool:
    return visits.pick(turn, visits.rivals(turn.graph.nodes[edge.source], edge)) is edge


def _unavailable(edges: Sequence[Edge]) -> Refused:
    guards = "; ".join(edge.guard.source for edge in edges if edge.guard)
    detail = _("'{name}' is not available for these values. It needs: {guards}")
    return Refused("unavailable", detail.format(name=edges[0].name, guards=guards))


def _record(turn: Turn, type: EventType, visit: Visit, seat: Seat | None, command: Act, **facts: Any) -> None:
    people: dict[str, Person | None] | None = None
    content = {"comment": command.comment} if command.comment else {}
    if seat:
        facts["task"] = seat.task.number
        if seat.task.role:
            facts["role"] = seat.task.role
        if seat.escalated:
            facts["escalated"] = True
        if seat.on_behalf_of:
            people = {"on_behalf_of": seat.on_behalf_of.person}
        elif seat.escalated or seat.override:
            people = {"user": seat.task.user}
    if seat.override if seat else command.override_reason and not turn.by_initiator:
        facts["override"] = True
        content["override_reason"] = command.override_reason
    if command.via:
        facts["via"] = command.via
    turn.emit(type, visit.node, people, content or None, **facts)


def _apply(turn: Turn, visit: Visit, edge: Edge, command: Act) -> None:
    """Holds the comment and data to what the transition asks and allows, and merges the data."""
    if edge.require_comment and not command.comment:
        detail = _("'{name}' needs a comment that says why.").format(name=edge.name)
        raise Refused("comment_required", detail, errors={"comment": detail})
    turn.comment = command.comment
    data = {} if command.data is None else command.data
    if not isinstance(data, Mapping):
        raise Refused("invalid", _("The data must be an object."))
    if unlisted := [str(key)[:200] for key in data if key not in edge.edits][:20]:
        why = _("'{name}' cannot change {keys}. It can change: {edits}.")
        detail = why.format(name=edge.name, keys=", ".join(unlisted), edits=", ".join(edge.edits) or "-")
        raise Refused("invalid", detail, errors=dict.fromkeys(unlisted, _("This cannot be changed here.")))
    if edge.edits:
        values.edit(turn, visit.node, visit.scope, data, edge.edits, "person")
