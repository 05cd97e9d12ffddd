"""Opening, finding and closing visits."""

from collections.abc import Iterable

from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.expressions import Unanswerable
from workflows.core.graph import Edge, Node
from workflows.core.i18n import gettext as _
from workflows.core.machine import incidents
from workflows.core.machine.turn import Turn
from workflows.core.state import Scope, Status, Task, TaskStatus, Visit


def open_(turn: Turn, node: Node, scope: Scope) -> Visit:
    visit = Visit(turn.next_number(), node.key, scope)
    turn.state.visits.append(visit)
    return visit


def announce(turn: Turn, visit: Visit, tasks: Iterable[Task]) -> None:
    """Records that these tasks have reached their holders."""
    for task in tasks:
        turn.touch(task, visit)
        turn.emit(EventType.TASK_OPENED, visit.node, {"user": task.user}, task=task.number, role=task.role)


def close(turn: Turn, visit: Visit, status: TaskStatus) -> None:
    """Ends a visit with its timers, job and incidents. Its open tasks get `status`."""
    turn.state.visits = [other for other in turn.state.visits if other is not visit]
    for task in visit.open_tasks:
        task.status = status
        turn.touch(task, visit)
    if visit.job:
        turn.dropped_jobs.append(visit.job)
    if visit.incidents:
        incidents.clear(turn, visit, visit.incidents)


def withdraw(turn: Turn, branch: int | None = None) -> None:
    """Drops all that is under way inside a branch or, without one, anywhere."""

    def inside(scope: Scope) -> bool:
        return branch is None or branch in scope

    for visit in turn.state.visits:
        if inside(visit.scope):
            turn.emit(EventType.WITHDRAWN, visit.node)
            close(turn, visit, TaskStatus.CANCELLED)
    if turn.queue:
        tokens = [token for token in turn.queue if not inside(token.scope)]
        turn.queue.clear()
        turn.queue.extend(tokens)
    turn.state.branches = {number: other for number, other in turn.state.branches.items() if not inside(other.scope)}


def named(node: Node, name: str) -> list[Edge]:
    """The node's transitions of one name, in the order in which they are tried: a guard-less one last."""
    return sorted((edge for edge in node.edges if edge.name == name), key=lambda edge: edge.guard is None)


def rivals(node: Node, edge: Edge) -> list[Edge]:
    """The transitions among which the guards choose, when this one is asked for."""
    return [other for other in named(node, edge.name) if other.by is edge.by]


def pick(turn: Turn, edges: Iterable[Edge]) -> Edge | None:
    """The first whose guard holds. None at a guard that cannot be answered, which must not yield to a later one."""
    try:
        return next((edge for edge in edges if edge.guard is None or edge.guard.holds(turn.variables)), None)
    except Unanswerable:
        return None


def require_active(turn: Turn) -> None:
    if turn.state.status is not Status.ACTIVE:
        words = {
            Status.COMPLETED: _("This request is completed."),
            Status.CANCELLED: _("This request is cancelled."),
            Status.FAILED: _("This request has failed."),
        }
        raise Refused("not_active", words[turn.state.status])


def locate(turn: Turn, node: str, number: int) -> tuple[Visit, Task | None]:
    """The open visit that a caller means by a task or, without one, by a node."""
    if node and node not in turn.graph.nodes:
        raise Refused("invalid", _("This workflow has no node '{node}'.").format(node=node))
    for visit in turn.state.visits:
        task = next((task for task in visit.tasks if task.number == number), None) if number else None
        if task or (not number and visit.node == node):
            if node not in ("", visit.node):
                raise Refused("invalid", _("That task does not belong to the node '{node}'.").format(node=node))
            require_active(turn)
            return visit, task
    raise _too_late(turn, node, number)


def _too_late(turn: Turn, node: str, number: int) -> Refused:
    node, statuses = turn.world.closed_tasks(node, number)
    if number and not statuses:
        return Refused("not_found", _("There is no such task."))
    entered_again = any(visit.node == node for visit in turn.state.visits)
    if statuses and not entered_again and TaskStatus.CANCELLED not in statuses:
        return Refused("already_decided", _("This step has been decided already."))
    require_active(turn)
    if statuses:
        return Refused("stale", _("The request has moved on or changed since you saw it. Look at it again."))
    return Refused("not_open", _("The request is not waiting at '{node}'.").format(node=node))
