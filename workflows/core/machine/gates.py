"""An Approval's gate: whose turn it is, the votes, and when they add up to a verdict."""

from collections import Counter
from collections.abc import Sequence

from workflows.core.events import EventType
from workflows.core.graph import Edge, Gate, GateType
from workflows.core.i18n import gettext as _
from workflows.core.machine import effects, eligibility, incidents, rules, timers, visits
from workflows.core.machine.turn import Token, Turn, failure
from workflows.core.state import OPEN, Person, Task, TaskStatus, Visit


def verdict(gate: Gate, tasks: Sequence[Task]) -> bool | None:
    """True when the gate approves, False when it rejects, None while it stays open."""
    own = Counter(task.status for task in tasks if not task.extra)
    extra = {task.status for task in tasks if task.extra}
    total = own.total()
    if total < max(gate.required, 1):
        return None
    needed = {GateType.ANY: 1, GateType.QUORUM: gate.required}.get(gate.type, total)
    if gate.type is GateType.PARALLEL and not OPEN.isdisjoint(extra.union(own)):
        return None
    tolerated = total - needed if gate.type is GateType.QUORUM else 0
    if own[TaskStatus.REJECTED] > tolerated or TaskStatus.REJECTED in extra:
        return False
    return True if own[TaskStatus.APPROVED] >= needed and OPEN.isdisjoint(extra) else None


def open_gate(turn: Turn, visit: Visit, gate: Gate, carried: Sequence[Person]) -> None:
    visit.tasks = rules.for_gate(turn, visit, gate.rules)
    if not visit.tasks and gate.skip_when_empty:
        turn.emit(EventType.GATE_SKIPPED, visit.node)
        visits.close(turn, visit, TaskStatus.IGNORED)
        turn.queue.append(Token(_exit(turn, visit, gate.on_approve), visit.scope))
        return
    effects.gate_opened(turn.state)
    if gate.skip_if_approved:
        visit.carried = list(carried)
    timers.start(turn, visit)
    for task in visit.tasks:
        turn.touch(task, visit)
    settle(turn, visit, gate, fresh=True)


def vote(turn: Turn, visit: Visit, task: Task, people: Sequence[Person], *, approves: bool) -> None:
    """Fills a task. `people` are the one who acts and, with cover, the one for whom."""
    task.status = TaskStatus.APPROVED if approves else TaskStatus.REJECTED
    turn.touch(task, visit)
    turn.filled[task.number] = people[0]
    visit.voters += [person.id for person in people]
    gate = turn.node(visit).gate
    if approves and gate and gate.distinct_from:
        known = turn.state.approved_at.setdefault(visit.node, [])
        known += [person.id for person in people if person.id not in known]
        for other in turn.state.visits:
            if other.node in gate.distinct_from:
                incidents.review(turn, other)
    if approves:
        for branch in visit.scope:
            turn.state.branches[branch].approved = True


def settle(turn: Turn, visit: Visit, gate: Gate, *, fresh: bool = False, edge: Edge | None = None) -> None:
    """Closes the gate if its votes are in, and otherwise asks those whose turn has come.

    `edge` is the transition that the last vote chose, before its data was merged.
    """
    asked: list[Task] = []
    while (approved := verdict(gate, visit.tasks)) is None:
        asked += _promote(visit)
        if not (visit.carried and _asks_nothing(turn, visit, gate) and _carry(turn, visit)):
            asked = [task for task in asked if task.status is TaskStatus.PENDING]
            visits.announce(turn, visit, asked)
            incidents.review(turn, visit, () if fresh else asked)
            return
    name = gate.on_approve if approved else gate.on_reject
    visits.close(turn, visit, TaskStatus.IGNORED)
    edge = edge if edge and edge.name == name else _exit(turn, visit, name)
    turn.queue.append(Token(edge, visit.scope, visit.approvers if approved else ()))


def _exit(turn: Turn, visit: Visit, name: str) -> Edge:
    node = turn.node(visit)
    for edge in visits.named(node, name):
        if turn.holds(edge.guard, node):
            return edge
    raise failure(node, _("No '{name}' transition applies to these values.").format(name=name))


def _promote(visit: Visit) -> list[Task]:
    tasks = visit.open_tasks
    numbers = {task.number for task in tasks}
    first = min((task.order for task in tasks if task.order is not None), default=None)
    due = [t for t in tasks if t.status is TaskStatus.WAITING and t.order in (None, first) and t.after not in numbers]
    if not due and not any(task.status is TaskStatus.PENDING for task in tasks):
        # A manager whom another rule names with an earlier Order would wait for the line, and the line for them.
        due = [task for task in tasks if task.order == first][:1]
    for task in due:
        task.status = TaskStatus.PENDING
    return due


def _asks_nothing(turn: Turn, visit: Visit, gate: Gate) -> bool:
    """An approval that is carried over brings no comment and no values."""
    if (edge := visits.pick(turn, visits.named(turn.node(visit), gate.on_approve))) is None or edge.require_comment:
        return False
    fields = turn.graph.fields or {}
    return not any(key in fields and fields[key].required and turn.context.get(key) in (None, []) for key in edge.edits)


def _carry(turn: Turn, visit: Visit) -> bool:
    """Applies one approval from the node before to a task of the same person, if there is one."""
    profiles = turn.world.profiles([person.id for person in visit.carried])
    for person in visit.carried:
        if (profile := profiles.get(person.id)) and (task := eligibility.own_pending(turn, visit, profile)):
            visit.carried.remove(person)
            visit.approvers.append(person)
            turn.emit(EventType.CARRIED_OVER, visit.node, {"user": person}, task=task.number)
            vote(turn, visit, task, [person], approves=True)
            return True
    return False
