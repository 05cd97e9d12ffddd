"""The steps that follow if everybody approves, as far as that can be known now."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from workflows.core import actions, commands
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.expressions import Expression, Path
from workflows.core.graph import By, Edge, GateType, Graph, Node, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.machine import Turn, flow, gates, incidents, lifecycle, moves, values, visits
from workflows.core.machine.turn import Token
from workflows.core.simulation.run import copy_of
from workflows.core.simulation.world import DryWorld
from workflows.core.state import OPEN, Person, Status, Task, TaskStatus, Visit

# What depends on who acts later, and on what they write.
_UNFORESEEN = ("SessionUserId", "ActorName", "Comment")


class Holder(TypedDict):
    """A task. Without `user` and `role`, nobody was found for it."""

    user: str
    # What to show for `user`: the username, unless the caller knows better.
    name: str
    role: str
    order: int | None
    status: str


class Step(TypedDict):
    node: str
    title: str
    # Approval, Standard, Delay or Action.
    type: str
    # The gate's type, and how many approvals close it. Empty and 0 without a gate.
    gate: str
    required: int
    people: list[Holder]
    problems: list[str]
    # Whether the request waits here now, or would straight after its start.
    current: bool
    due_at: str | None


class Stop(TypedDict):
    node: str
    title: str
    # choice: a person picks the way. value: it depends on a value that is not known yet. loop: it comes back here.
    # problem: the request would be stuck or fail.
    reason: Literal["choice", "value", "loop", "problem"]
    message: str


class End(TypedDict):
    node: str
    title: str
    flow_status: str


class Route(TypedDict):
    steps: list[Step]
    # Where it cannot see further: at most one for each parallel branch.
    stops: list[Stop]
    end: End | None


class _Blind(Exception):
    def __init__(self, node: Node, key: str) -> None:
        self.node, self.key = node, key


@dataclass(slots=True)
class _Foresight(Turn):
    """Refuses to read a value that may be different by the time that the request gets there."""

    unknown: set[str] = field(default_factory=set)

    def holds(self, condition: Expression | None, node: Node) -> bool:
        self.foresee(condition.paths if condition else (), node)
        return Turn.holds(self, condition, node)

    def read(self, path: Path, node: Node) -> Any:
        self.foresee([path], node)
        return Turn.read(self, path, node)

    def foresee(self, paths: Iterable[Path], node: Node) -> None:
        for path in paths:
            if path.root in self.unknown:
                raise _Blind(node, path.root)

    def forget(self, keys: Collection[str]) -> None:
        """These values become unknown, and so does whatever an action may make from them."""
        queue = [key for key in keys if key not in self.unknown]
        self.unknown.update(queue)
        for key in queue:
            for node in self.graph.nodes.values():
                for part in node.action.payload.children if node.action else ():
                    made = part.attributes.get("Name") or (node.action and node.action.save_as)
                    if made and made not in self.unknown and key in part.attributes.get("Value", ""):
                        self.unknown.add(made)
                        queue.append(made)


def holder(task: Task) -> Holder:
    user = task.user.username if task.user else ""
    return Holder(user=user, name=user, role=task.role, order=task.order, status=task.status.value)


def step_of(graph: Graph, visit: Visit, *, current: bool) -> Step:
    node = graph.nodes[visit.node]
    gate, total = node.gate, len(visit.tasks)
    return Step(
        node=node.key,
        title=node.title,
        type=node.type.value,
        gate=gate.type.value if gate else "",
        required={GateType.ANY: 1, GateType.QUORUM: gate.required}.get(gate.type, total) if gate else 0,
        people=[holder(task) for task in visit.tasks],
        problems=list(dict.fromkeys(incident.message for incident in visit.incidents)),
        current=current,
        due_at=visit.due_at.isoformat() if visit.due_at and (current or node.delay) else None,
    )


class _Walk:
    def __init__(self, given: Turn) -> None:
        world = given.world
        assert isinstance(world, DryWorld)
        self.turn = turn = _Foresight(
            given.graph, copy_of(given.state), given.context, world, given.now, given.actor, given.actor_name
        )
        turn.limits = given.limits
        self.route = Route(steps=[], stops=[], end=None)
        self.world, self.kept = world, (world.results, world.record, world.looked_up, world.met)
        self.seen: set[int] = set()
        # An action that is not run passes with no result, which nothing may then read.
        self.unrun = {
            node.key: node.action.save_as
            for node in turn.graph.nodes.values()
            if node.action
            and node.action.save_as
            and node.key not in world.results
            and not (world.lookup and node.action.type == actions.LOOKUP.name)
        }
        world.results, world.looked_up, world.met = {**dict.fromkeys(self.unrun), **world.results}, {}, {}

    def follow(self, start: commands.Start | None) -> Route:
        turn, world = self.turn, self.world
        try:
            turn.forget(self.unrun.values())
            if start:
                lifecycle.start(turn, start)
            self._run()
            turn.actor, turn.actor_name = None, ""
            turn.forget(_UNFORESEEN)
            self._visit_all()
        finally:
            world.results, world.record, world.looked_up, world.met = self.kept
        if ended := next((event for event in turn.events if event.type is EventType.COMPLETED), None):
            title = turn.graph.nodes[ended.node].title
            self.route["end"] = End(node=ended.node, title=title, flow_status=turn.state.flow_status)
        return self.route

    def _visit_all(self) -> None:
        turn, passed = self.turn, set()
        current = {visit.number for visit in turn.state.visits}
        while turn.state.status is Status.ACTIVE:
            if (visit := next((v for v in turn.state.visits if v.number not in self.seen), None)) is None:
                return
            self.seen.add(visit.number)
            node = turn.node(visit)
            if node.key in passed:
                self._stop(node, "loop", _("The request comes back to this step."))
                continue
            passed.add(node.key)
            if visit.number in current or not node.action or visit.incidents:
                self.route["steps"].append(step_of(turn.graph, visit, current=visit.number in current))
            try:
                self._pass(visit, node)
            except (_Blind, Refused) as cause:
                self._halt(cause)
            self._run()

    def _run(self) -> None:
        """A branch that cannot be followed is dropped, and the others go on."""
        turn = self.turn
        while turn.queue or turn.outdated:
            try:
                flow.run(turn)
            except (_Blind, Refused) as cause:
                node = self._halt(cause)
                self.seen.update(visit.number for visit in turn.state.visits if visit.node == node.key)
                if isinstance(cause, Refused):
                    self.seen.update(visit.number for visit in turn.state.visits)
                    return

    def _halt(self, cause: _Blind | Refused) -> Node:
        graph = self.turn.graph
        if isinstance(cause, _Blind):
            node, key = cause.node, cause.key
        else:
            node = graph.nodes[cause.extra.get("node", graph.start)]
            made = (part.attributes.get("Name") for part in node.action.payload.children) if node.action else ()
            key = next((name for name in made if name in self.turn.unknown), None) or ""
        if key:
            name = graph.fields[key].title if graph.fields and key in graph.fields else key
            self._stop(node, "value", _("What follows depends on {name}, which is not known yet.").format(name=name))
        else:
            self._stop(node, "problem", str(cause))
        return node

    def _stop(self, node: Node, reason: Literal["choice", "value", "loop", "problem"], message: str) -> None:
        self.route["stops"].append(Stop(node=node.key, title=node.title, reason=reason, message=message))

    def _pass(self, visit: Visit, node: Node) -> None:
        turn = self.turn
        stuck = [i for i in visit.incidents if i.code in (incidents.BLOCKED, incidents.TOO_FEW, *incidents.OF_RECORD)]
        if stuck:
            self._stop(node, "problem", stuck[0].message)
        elif node.gate:
            self._approve(visit, node)
        elif edge := self._onward(node) if visit.tasks else node.edges[0]:
            if node.delay and visit.due_at:
                turn.now = max(turn.now, visit.due_at)
            if node.action and node.action.save_as and not visit.done:
                values.save(turn, node.action, self.world.results[node.key])
            visits.close(turn, visit, TaskStatus.COMPLETED)
            turn.forget(edge.edits)
            turn.queue.append(Token(edge, visit.scope))

    def _approve(self, visit: Visit, node: Node) -> None:
        turn, gate = self.turn, node.gate
        assert gate
        everybody = gate.type in (GateType.SEQUENTIAL, GateType.PARALLEL) or len(visit.tasks) == 1
        edges = visits.named(node, gate.on_approve)
        edge = next((edge for edge in edges if turn.holds(edge.guard, node)), None)
        turn.forget(edge.edits if edge else ())
        for task in visit.tasks:
            if task.status in OPEN and gates.verdict(gate, visit.tasks) is None:
                # Where it is open who will vote, a nameless person does, who bars nobody later on.
                person = task.user if task.user and everybody else Person(f"\0{task.number}", "")
                if person.username:
                    visit.approvers.append(person)
                gates.vote(turn, visit, task, [person], approves=True)
        gates.settle(turn, visit, gate, edge=edge)

    def _onward(self, node: Node) -> Edge | None:
        """The one transition by which a Standard step goes forward, if it is plain which that is."""
        edges: dict[str, Edge] = {}
        for edge in moves.manual(node):
            if edge.name not in edges and edge.by is By.ASSIGNEE:
                self.turn.foresee(edge.guard.paths if edge.guard else (), node)
                if moves.available(self.turn, edge):
                    edges[edge.name] = edge
        choices = list(edges.values())
        if len(choices) > 1:
            setbacks = _setbacks(self.turn.graph)
            choices = [edge for edge in choices if edge.target not in setbacks and node.key not in setbacks] or choices
        if len(choices) == 1:
            return choices[0]
        if choices:
            self._stop(
                node, "choice", _("What follows depends on the choice here: {names}.").format(names=", ".join(edges))
            )
        else:
            self._stop(node, "problem", _("No transition from this step applies to these values."))
        return None


def _setbacks(graph: Graph) -> set[str]:
    """The nodes to which a gate rejects, and none approves. A Join is the way on for every branch."""
    votes = [(edge, node.gate) for node in graph.nodes.values() if node.gate for edge in node.edges]
    approving = {edge.target for edge, gate in votes if edge.name == gate.on_approve}
    rejecting = {edge.target for edge, gate in votes if edge.name == gate.on_reject}
    return {key for key in rejecting - approving if graph.nodes[key].type is not NodeType.JOIN}


def forecast(turn: Turn) -> Route:
    """From the turn's state on, which is left as it is. Its world must be a DryWorld."""
    return _Walk(turn).follow(None)


def forecast_start(turn: Turn, command: commands.Start) -> Route:
    """For a request that has not started. Raises what the start would, for a missing permission or a bad value."""
    return _Walk(turn).follow(command)
