"""Gives an instance's recorded commands to `step` again, on any version.

Task numbers shift as soon as the version differs, so an act is matched by its node and its holder. Somebody whom the
version asks in the place of another decides as that one did. Where history has no answer, people approve.
"""

from collections.abc import Callable, Collection
from dataclasses import replace as altered
from datetime import datetime
from http import HTTPStatus
from typing import Any

from msgspec.structs import replace

from workflows.core import commands, machine
from workflows.core.backtest.recordings import Call, Fact, Recording
from workflows.core.backtest.world import RecordedWorld
from workflows.core.errors import Refused
from workflows.core.events import Event, EventType
from workflows.core.graph import By, Graph
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.machine import Turn, moves
from workflows.core.meaning import same
from workflows.core.simulation import DryWorld
from workflows.core.simulation.run import copy_of
from workflows.core.state import Person, State, Status, Task, TaskStatus, UserId, Visit
from workflows.core.world import Profile

# A role or, without one, a person.
Holder = tuple[str, UserId | None]

_FILLING = ("decided", "transitioned")
# The version takes no such act or values from anybody.
_UNFIT = ("invalid", "unavailable", "step_failed", "too_large")
_SUPPOSED = "-"
# The events that tell a route and its people.
_ROUTE = frozenset(
    {
        EventType.MOVED, EventType.TASK_OPENED, EventType.DECIDED, EventType.CARRIED_OVER, EventType.GATE_SKIPPED,
        EventType.INCIDENT_RAISED, EventType.BREACHED, EventType.COMPLETED,
    }
)  # fmt: skip


def _holder(task: Task) -> Holder:
    return (task.role, None) if task.role else ("", task.user.id if task.user else None)


class Replay:
    def __init__(self, recording: Recording, graph: Graph, today: DryWorld, limits: Limits = DEFAULT_LIMITS) -> None:
        self.recording, self.graph, self.limits = recording, graph, limits
        self.world = RecordedWorld(recording, today)
        self.state, self.now = State(recording.origin), recording.calls[0].at
        self.context: dict[str, Any] = {}
        # What happened in each call.
        self.turns: list[list[Event]] = []
        # By node, why the version would not have let an act through. The start is at the Start node.
        self.refusals: dict[str, str] = {}
        # Whether every call had the very events that were recorded.
        self.faithful = True
        # From the recording: each task's node and holder at the call in hand, who was ever asked where, and the
        # last call in which anybody acted at each node.
        self._tasks: dict[int, tuple[str, Holder]] = {}
        self._asked: set[tuple[str, Holder]] = set()
        self._last_act: dict[str, int] = {}
        # Nobody can tell how long a step would have taken at which nobody was asked.
        self._waited: set[str] = set()
        self._position = self._supposed = 0

    def play(self) -> "Replay":
        """Up to where the recording ends, or is cancelled."""
        calls = self.recording.calls
        for position, call in enumerate(calls):
            for fact in call.facts:
                if fact.type == "task_opened":
                    self._asked.add((fact.node, self._recorded_holder(fact)))
                    self._waited.add(fact.node)
                elif fact.type in _FILLING:
                    self._last_act[fact.node] = position
        for self._position, call in enumerate(calls):
            if isinstance(call.command, commands.Cancel | commands.MarkRetried) or (self._position and not self.turns):
                break
            self._run_new_timers(call.at)
            self.now = call.at
            self.world.turn_to(call)
            self._play(call)
            for fact in call.facts:
                if fact.type == "task_opened":
                    self._tasks[fact.task] = fact.node, self._recorded_holder(fact)
        return self

    def finish(self) -> "Replay":
        """Goes on as if everybody approved, as far as that takes no choice."""
        if self.state.status is Status.FAILED:
            self.state.status = Status.ACTIVE
        self._go_on(lambda visit: True)
        return self

    @staticmethod
    def _recorded_holder(fact: Fact) -> Holder:
        return (fact.role, None) if fact.role else ("", fact.people.get("user"))

    def _step(self, actor: Profile | None, command: commands.Command, graph: Graph | None = None) -> Refused | None:
        name = actor.person.username if actor else ""
        state, record = copy_of(self.state), self.world.record
        turn = Turn(graph or self.graph, state, self.context, self.world, self.now, actor, name, self.limits)
        try:
            machine.step(turn, command)
        except Refused as refusal:
            self.world.record = record
            return refusal
        if turn.events:
            # The store takes one number for each entry.
            turn.next_number()
            self.state, self.context = state, turn.context
            self.turns.append(turn.events)
        return None

    def _visit(self, node: str) -> Visit | None:
        return next((visit for visit in self.state.visits if visit.node == node), None)

    def _play(self, call: Call) -> None:
        command, before = call.command, len(self.turns)
        match command:
            case commands.Start():
                self._start(call, command)
            case commands.Act() | commands.Claim() | commands.Release() | commands.Reassign() | commands.AddApprover():
                self._act(call, command)
            case commands.Tick():
                self._tick([fact.node for fact in call.facts if fact.type == "breached" and self._same_sla(fact.node)])
            case commands.Report() | commands.Fail():
                self._report(call, command)
            case commands.Update():
                self._step(call.actor, replace(command, data=self._declared(command.data)))
            case commands.Resume() | commands.Recheck():
                self._step(call.actor, command)
        if len(self.turns) == before:
            self.state.serial += 1
        told = [
            (e.type, e.node, e.facts.get("to", ""), e.facts.get("role", ""), user and user.id)
            for events in self.turns[before:]
            for e in events
            if e.type in _ROUTE
            for user in [e.people and e.people.get("user")]
        ]
        recorded = [(f.type, f.node, f.to, f.role, f.people.get("user")) for f in call.facts if f.type in _ROUTE]
        self.faithful &= told == recorded

    def _declared(self, values: dict[str, Any]) -> dict[str, Any]:
        fields = self.graph.fields
        return {key: value for key, value in values.items() if fields is None or key in fields}

    def _start(self, call: Call, command: commands.Start) -> None:
        graph, given = self.graph, call.content(EventType.STARTED).get("context", {})
        context = {key: value for key, value in given.items() if graph.is_start_field(key)}
        if graph.fields and not graph.fields.keys() <= given.keys():
            # Requesters could not fill in a field that was not there, so it counts as left empty.
            fields = {
                k: f if k in given else altered(f, required=False, min=None, check=None)
                for k, f in graph.fields.items()
            }
            graph = altered(graph, fields=fields)
        refusal = self._step(call.actor, replace(command, context=context, authorised=True), graph)
        if not self.turns:
            self.refusals[graph.start] = refusal.detail if refusal else ""

    def _act(self, call: Call, command: Any) -> None:
        fact = next((f for f in call.facts if f.type in _FILLING or (f.task and f.task == command.task)), None)
        node = fact.node if fact else getattr(command, "node", "") or self._tasks.get(command.task, ("",))[0]
        if not node and self.state.visits and not command.task:
            # It was refused as stale, which names no node.
            self._step(call.actor, command)
            return
        if self._visit(node) is None and node in self.graph.nodes:
            self._go_on(lambda visit: visit.node != node and self._last_act.get(visit.node, -1) < self._position, node)
            self.world.turn_to(call)
        if (visit := self._visit(node)) is None:
            return
        if isinstance(command, commands.Act):
            command = replace(command, node=node, data=command.data and self._declared(command.data))
        refusal = self._try(call, command, visit)
        if refusal and refusal.code == "comment_required":
            refusal = self._try(call, command := replace(command, comment=_SUPPOSED), visit)
        if refusal and isinstance(command, commands.Act):
            refusal = self._make_way(call, command, node, refusal)
            if refusal and refusal.code in _UNFIT:
                self.refusals.setdefault(node, refusal.detail)
        if not refusal and any(each.type == "moved" and each.node == node for each in call.facts):
            # That act closed the step then. Whoever else it needs now never had to answer.
            self._go_on(lambda other: other.number == visit.number)

    def _try(self, call: Call, command: Any, visit: Visit) -> Refused | None:
        if command.task:
            _node, holder = self._tasks.get(command.task, ("", None))
            alike = [task.number for task in visit.open_tasks if holder in (None, _holder(task))]
            number = command.task if command.task in alike else alike[0] if alike and holder else 0
            if not number and not isinstance(command, commands.Act | commands.AddApprover):
                return Refused("not_open", "")
            command = replace(command, task=number)
        if isinstance(command, commands.AddApprover):
            command = replace(command, node=visit.node)
        return self._step(call.actor, command)

    def _newcomers(self, node: str) -> list[Task]:
        tasks = visit.tasks if (visit := self._visit(node)) else ()
        return [t for t in tasks if t.status is TaskStatus.PENDING and (node, _holder(t)) not in self._asked]

    def _make_way(self, call: Call, command: commands.Act, node: str, refusal: Refused | None) -> Refused | None:
        """Lets those whom only this version asks go first or, if the actor is not asked at all, act in their place."""
        while refusal and refusal.code == "not_your_turn" and (new := self._newcomers(node)):
            if self._suppose(commands.Decide(task=new[0].number, decision=commands.APPROVE)):
                break
            self.world.turn_to(call)
            refusal = self._try(call, command, visit) if (visit := self._visit(node)) else None
        new = self._newcomers(node) if refusal and refusal.status == HTTPStatus.FORBIDDEN else []
        if successor := next((task for task in new if not self._was_there(node, task)), None):
            return self._suppose(replace(command, task=successor.number))
        return refusal

    def _was_there(self, node: str, task: Task) -> bool:
        """Whether the gate had this task's rule then, so that only its turn had not come."""
        then, now = self.recording.graph.nodes.get(node), self.graph.nodes[node]
        if not (then and then.gate and now.gate and task.rule is not None):
            return False
        rule = now.gate.rules[task.rule]
        return any(rule.value == other.value and same(rule, other, "order") for other in then.gate.rules)

    def _suppose(self, command: commands.Act) -> Refused | None:
        """Has somebody unknown act on a task, whoever holds it."""
        self._supposed += 1
        self.world.suppose()
        somebody = Profile(Person(f"{_SUPPOSED}{self._supposed}", ""))
        return self._step(somebody, replace(command, override_reason=_SUPPOSED, comment=command.comment or _SUPPOSED))

    def _go_on(self, among: Callable[[Visit], bool], until: str = "") -> None:
        stuck: set[int] = set()
        passed: dict[str, int] = {}
        while self.state.status is Status.ACTIVE and self._visit(until) is None:
            # A step that is entered a second time lies on a loop.
            ready = (v for v in self.state.visits if v.number not in stuck and among(v))
            if (visit := next((v for v in ready if passed.setdefault(v.node, v.number) == v.number), None)) is None:
                return
            before = len(self.turns)
            if (refusal := self._pass(visit)) and refusal.code == "step_failed":
                self.refusals.setdefault(visit.node, refusal.detail)
            if len(self.turns) == before:
                stuck.add(visit.number)

    def _pass(self, visit: Visit) -> Refused | None:
        node = self.graph.nodes[visit.node]
        if node.delay or node.action:
            if not visit.job or (node.action and node.action.save_as and not self.world.knows(node.key)):
                return None
            done = EventType.ACTION_DONE if node.action else ""
            result = self.world.results.get(node.key)
            return self._step(
                None, commands.Report(job=visit.job, node=node.key, event=done, result=result, proceed=True)
            )
        if (task := next((task for task in visit.tasks if task.status is TaskStatus.PENDING), None)) is None:
            return None
        if node.gate:
            return self._suppose(commands.Decide(task=task.number, decision=commands.APPROVE))
        ways = {edge.name for edge in moves.manual(node) if edge.by is By.ASSIGNEE}
        return self._suppose(commands.Transition(task=task.number, label=ways.pop())) if len(ways) == 1 else None

    def _report(self, call: Call, command: commands.Report | commands.Fail) -> None:
        node = call.facts[0].node if isinstance(command, commands.Fail) else command.node
        then = self.recording.graph.nodes.get(node)
        if self._visit(node) is None and then and then.action and node in self.graph.nodes:
            self._go_on(lambda visit: self._last_act.get(visit.node, -1) < self._position and not visit.job, node)
            self.world.turn_to(call)
        if (visit := self._visit(node)) is None or not visit.job:
            return
        if isinstance(command, commands.Report):
            command = replace(command, result=call.content(EventType.ACTION_DONE).get("result"))
        self._step(None, replace(command, job=visit.job))

    def _same_sla(self, key: str) -> bool:
        then, now = self.recording.graph.nodes.get(key), self.graph.nodes.get(key)
        return bool(then and now and (then is now or same(then.sla, now.sla)))

    def _tick(self, nodes: Collection[str]) -> None:
        """Breaches these deadlines and no others, whatever today's calendar says. Reminders change no route."""
        if not nodes:
            return
        times = {visit.number: visit.due_at for visit in self.state.visits}
        for visit in self.state.visits:
            visit.remind_at, visit.due_at = None, self.now if visit.node in nodes else None
        self._step(None, commands.Tick())
        for visit in self.state.visits:
            visit.due_at = times[visit.number]

    def _run_new_timers(self, until: datetime) -> None:
        """A deadline that is as it was passes when it did. One that differs goes by the clock."""
        for _round in range(self.limits.automatic_steps):
            due = [
                (visit.due_at, visit.node)
                for visit in self.state.visits
                if visit.due_at and visit.due_at < until and visit.tasks and not visit.breached
                if not self._same_sla(visit.node) and visit.node in self._waited
            ]
            if not due or self.state.status is not Status.ACTIVE:
                return
            self.now, node = min(due)
            self.faithful = False
            self._tick([node])
            if (visit := self._visit(node)) and visit.job:
                self._step(None, commands.Report(job=visit.job, node=node, proceed=True))
