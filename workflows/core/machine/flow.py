"""Moves an instance along its transitions until every path waits or has ended."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time
from typing import Any

from workflows.core import actions, fields, templates
from workflows.core.actions import Mode
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.expressions import to_moment
from workflows.core.graph import Action, Delay, Edge, Node, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.machine import effects, gates, incidents, rules, timers, values, visits
from workflows.core.machine.turn import JobKind, Token, Turn, failure
from workflows.core.state import Branch, Person, Scope, Status, TaskStatus, Visit
from workflows.core.world import Blocked

Carried = Sequence[Person]


def begin(turn: Turn) -> None:
    """Sends the request off from Start, for the first time or, dropping all that is open, again."""
    visits.withdraw(turn)
    turn.state.assignment = None
    turn.queue.append(Token(turn.graph.nodes[turn.graph.start].edges[0], ()))


def run(turn: Turn) -> None:
    steps = 0
    while turn.queue or turn.outdated:
        if not turn.queue:
            visit = turn.outdated.pop()
            if any(other is visit for other in turn.state.visits):
                _reenter(turn, visit)
            continue
        steps += 1
        if steps > turn.limits.automatic_steps:
            detail = _("One call may take at most {limit} automatic steps, so nothing was changed.")
            raise Refused("step_failed", detail.format(limit=turn.limits.automatic_steps))
        _cross(turn, turn.queue.popleft())


def _reenter(turn: Turn, visit: Visit) -> None:
    """Replaces a visit by a new one at the same node, whose rules are evaluated anew."""
    visits.close(turn, visit, TaskStatus.CANCELLED)
    turn.emit(EventType.REOPENED, visit.node)
    enter(turn, turn.node(visit), visit.scope)


def enter(turn: Turn, node: Node, scope: Scope) -> None:
    _ENTER[node.type](turn, node, scope, ())


def _cross(turn: Turn, token: Token) -> None:
    edge, scope, carried, guards = token
    state = turn.state
    state.flow_status = edge.flow_status or state.flow_status
    turn.label = edge.label or turn.label
    facts: dict[str, Any] = {"to": edge.target}
    if edge.label:
        facts["label"] = edge.label
    if edge.flow_status:
        facts["flow_status"] = edge.flow_status
    if guards:
        facts["guards"] = guards
    turn.emit(EventType.MOVED, edge.source, **facts)
    if edge.exits:
        fork = state.branches[scope[-edge.exits]].fork
        scope = scope[: -edge.exits]
        for number in _siblings(turn, fork):
            visits.withdraw(turn, number)
    write_status(turn, edge.entity_status or edge.flow_status, edge.source)
    if edge.sql:
        turn.world.run_sql(edge.sql, turn.variables)
    effects.note_edge(turn, edge, scope)
    node = turn.graph.nodes[edge.target]
    _ENTER[node.type](turn, node, scope, () if edge.target == edge.source else carried)


def write_status(turn: Turn, status: str, node: str = "") -> None:
    binding = turn.graph.binding
    if binding and binding.status and status:
        if turn.world.write_record(binding, status, None):
            turn.state.status_written = status
        else:
            turn.emit(EventType.RECORD_MISSING, node, level="warning", status=status)


def _siblings(turn: Turn, fork: int) -> list[int]:
    return [number for number, branch in turn.state.branches.items() if branch.fork == fork]


def _waiting(turn: Turn, node: Node, scope: Scope, carried: Carried) -> None:
    staff(turn, visits.open_(turn, node, scope), carried)


def staff(turn: Turn, visit: Visit, carried: Carried = ()) -> None:
    """Gives a new visit to an Approval or a Standard node its tasks and timers."""
    if gate := turn.node(visit).gate:
        gates.open_gate(turn, visit, gate, carried)
        return
    visit.tasks = rules.for_step(turn, visit)
    for task in visit.tasks:
        task.status = TaskStatus.PENDING
    timers.start(turn, visit)
    visits.announce(turn, visit, visit.tasks)
    incidents.review(turn, visit, visit.tasks)


def _test(turn: Turn, node: Node, edge: Edge, guards: list[dict[str, Any]]) -> bool:
    result = turn.holds(edge.guard, node)
    if edge.guard:
        guards.append({"to": edge.target, "expression": edge.guard.source, "result": result})
    return result


def _no_match(node: Node) -> Refused:
    guards = "; ".join(edge.guard.source for edge in node.edges if edge.guard)
    return failure(node, _("These values match none of its transitions: {guards}").format(guards=guards[:500]))


def _decision(turn: Turn, node: Node, scope: Scope, carried: Carried) -> None:
    guards: list[dict[str, Any]] = []
    for edge in node.edges:
        if _test(turn, node, edge, guards):
            turn.queue.append(Token(edge, scope, carried, guards))
            return
    raise _no_match(node)


def _fork(turn: Turn, node: Node, scope: Scope, carried: Carried) -> None:
    guards: list[dict[str, Any]] = []
    taken = [index for index, edge in enumerate(node.edges) if _test(turn, node, edge, guards)]
    if not taken:
        raise _no_match(node)
    fork = turn.next_number()
    for index in taken:
        number = turn.next_number()
        turn.state.branches[number] = branch = Branch(fork, node.key, index, (*scope, number))
        turn.queue.append(Token(node.edges[index], branch.scope, carried, guards if index == taken[0] else None))


def _join(turn: Turn, node: Node, scope: Scope, carried: Carried) -> None:
    branches = turn.state.branches
    branches[scope[-1]].arrived = True
    siblings = _siblings(turn, branches[scope[-1]].fork)
    if all(branches[number].arrived for number in siblings):
        for number in siblings:
            del branches[number]
        turn.queue.append(Token(node.edges[0], scope[:-1]))


def _end(turn: Turn, node: Node, scope: Scope, carried: Carried) -> None:
    visits.withdraw(turn)
    turn.become(Status.COMPLETED)
    turn.state.assignment = None
    turn.emit(EventType.COMPLETED, node.key, flow_status=turn.state.flow_status)


def _block(turn: Turn, node: Node, scope: Scope, cause: Blocked) -> None:
    incidents.raise_(turn, visits.open_(turn, node, scope), incidents.BLOCKED, str(cause))


def _delay(turn: Turn, node: Node, scope: Scope, carried: Carried) -> None:
    assert node.delay
    try:
        until = _wake_time(turn, node, node.delay)
    except Blocked as cause:
        _block(turn, node, scope, cause)
        return
    turn.emit(EventType.SCHEDULED, node.key, until=until)
    if until <= turn.now:
        turn.queue.append(Token(node.edges[0], scope))
    else:
        visit = visits.open_(turn, node, scope)
        visit.due_at = until
        visit.job = turn.schedule(JobKind.PROCEED, node.key, at=until)


def _wake_time(turn: Turn, node: Node, delay: Delay) -> datetime:
    moment = turn.now
    if delay.until:
        if (found := to_moment(turn.read(delay.until, node))) is None:
            raise failure(node, _("{variable} is not an ISO date or time.").format(variable=delay.until.source))
        moment = found if isinstance(found, datetime) else datetime.combine(found, time())
        moment = moment if moment.tzinfo else moment.replace(tzinfo=turn.world.zone)
        if not 1900 < moment.year < 9000:
            raise failure(node, _("{variable} is out of range.").format(variable=delay.until.source))
    for duration in (delay.duration, delay.offset):
        if duration:
            moment = timers.later(turn, moment, duration, delay.calendar)
    # PostgreSQL reads no offset of 16 hours or more.
    return moment.astimezone(UTC)


def _action(turn: Turn, node: Node, scope: Scope, carried: Carried) -> None:
    assert node.action
    kind = actions.find(node.action.type)
    revision = turn.revision
    try:
        if kind is None:
            raise Blocked(_("The action type '{name}' is not installed.").format(name=node.action.type))
        if kind.mode is Mode.INLINE:
            _perform(turn, node, node.action, scope)
        elif effects.mode_of(kind, turn.graph) is Mode.QUEUED:
            turn.emit(EventType.ACTION_QUEUED, node.key, step=turn.schedule(JobKind.ACTION, node.key))
        else:
            visit = visits.open_(turn, node, scope)
            visit.job = turn.schedule(JobKind.ACTION, node.key, step=visit.number)
            turn.emit(EventType.ACTION_QUEUED, node.key, step=visit.number)
            # Only with bound fields does a worker say when it begins. Otherwise it may have begun at any moment.
            if not (turn.graph.binding and turn.graph.binding.fields):
                effects.note_action(turn, node, scope)
            return
    except Blocked as cause:
        _block(turn, node, scope, cause)
        return
    effects.note_action(turn, node, scope, finished=True)
    turn.queue.append(Token(node.edges[0], scope, carried if turn.revision == revision else ()))


def _perform(turn: Turn, node: Node, action: Action, scope: Scope) -> None:
    try:
        if action.type == actions.SET_VARIABLES.name:
            result: Any = _set_variables(turn, action)
            values.trace(turn, action, values.edit(turn, node.key, scope, result, (), "action"))
        else:
            result = turn.world.perform(action, node.key, turn.variables)
            result = None if result is None else fields.plain(result, turn.limits)
            if action.save_as:
                values.save(turn, action, result)
    except (Refused, templates.TemplateError) as cause:
        raise failure(node, cause) from cause
    turn.emit(EventType.ACTION_DONE, node.key, content=None if result is None else {"result": result})


def _set_variables(turn: Turn, action: Action) -> dict[str, Any]:
    """Each `<Set>` sees those before it."""
    result: dict[str, Any] = {}
    variables = dict(turn.variables)
    for item in action.payload.all("Set"):
        name = item.attributes["Name"]
        variables[name] = result[name] = templates.parse(item.attributes["Value"]).value(
            variables, turn.limits.rendered_bytes
        )
    return result


_ENTER: dict[NodeType, Callable[[Turn, Node, Scope, Carried], None]] = {
    NodeType.STANDARD: _waiting,
    NodeType.APPROVAL: _waiting,
    NodeType.DECISION: _decision,
    NodeType.FORK: _fork,
    NodeType.JOIN: _join,
    NodeType.DELAY: _delay,
    NodeType.ACTION: _action,
    NodeType.END: _end,
}
