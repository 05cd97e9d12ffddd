"""What each event adds to a workflow's figures. Only the journal's lasting facts are read, so erasure changes none."""

import math
from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from workflows.audit.journal import AuditEvent
from workflows.core.events import EventType
from workflows.core.graph import Graph, NodeType
from workflows.core.state import State, Status, TaskStatus

# Cycle times are counted in buckets that each end 9% above the last.
_BUCKETS_A_DOUBLING = 8
USER, ROLE = "user:", "role:"


class Measure(StrEnum):
    STARTED = "started"
    CANCELLED = "cancelled"
    # By bucket, with the seconds from start to end. The next two are among these.
    COMPLETED = "completed"
    REJECTED = "rejected"
    REWORKED = "reworked"
    # By node.
    WAITED = "waited"
    SLA_MET = "sla_met"
    SLA_MISSED = "sla_missed"
    # By user, with the seconds since they were asked.
    DONE = "done"
    # By user or role: the tasks that are pending now. It goes down as well as up, and has no day.
    HELD = "held"


class Count(NamedTuple):
    measure: Measure
    key: str = ""
    seconds: float = 0


class Memory(Struct, omit_defaults=True):
    """What must be kept of an instance's earlier events to measure its later ones."""

    entered: dict[str, datetime] = {}
    due: dict[str, datetime] = {}
    asked: dict[int, datetime] = {}
    # The steps for people that it has come to.
    seen: set[str] = set()
    reworked: bool = False
    rejected: bool = False
    held: list[str] = []

    def read(self, graph: Graph, started_at: datetime, event: AuditEvent) -> Iterator[Count]:
        node, data = event.node or "", event.data
        match event.type:
            case EventType.STARTED:
                yield Count(Measure.STARTED)
            case EventType.MOVED:
                yield from self._leave(node, event.at, finished=True)
                self._cross(graph, event)
            case EventType.WITHDRAWN:
                yield from self._leave(node, event.at, finished=False)
            case EventType.GATE_SKIPPED:
                self.seen.discard(node)
            case EventType.SCHEDULED if "due_at" in data:
                self.due[node] = datetime.fromisoformat(data["due_at"])
            case EventType.BREACHED if self.due.pop(node, None):
                yield Count(Measure.SLA_MISSED, node)
            case EventType.TASK_OPENED:
                self.asked[data["task"]] = event.at
            case EventType.DECIDED | EventType.TRANSITIONED if "task" in data and "actor" in event.keys:
                seconds = _between(self.asked.pop(data["task"], event.at), event.at)
                yield Count(Measure.DONE, f"{USER}{event.keys['actor']}", seconds)
            case EventType.MIGRATED:
                moves = dict(data["moves"])
                self.entered = {to: self.entered.get(key, event.at) for key, to in moves.items()}
                self.due = {moves[key]: at for key, at in self.due.items() if key in moves}
                self.seen.update(moves.values())
            case EventType.CANCELLED:
                yield Count(Measure.CANCELLED)
            case EventType.COMPLETED:
                seconds = _between(started_at, event.at)
                yield Count(Measure.COMPLETED, bucket(seconds), seconds)
                if self.rejected:
                    yield Count(Measure.REJECTED)
                if self.reworked:
                    yield Count(Measure.REWORKED)

    def _leave(self, node: str, at: datetime, *, finished: bool) -> Iterator[Count]:
        if seconds := _between(self.entered.pop(node, at), at):
            yield Count(Measure.WAITED, node, seconds)
        if (due := self.due.pop(node, None)) and (finished or at > due):
            yield Count(Measure.SLA_MISSED if at > due else Measure.SLA_MET, node)

    def _cross(self, graph: Graph, event: AuditEvent) -> None:
        source, target = graph.nodes.get(event.node or ""), graph.nodes.get(event.data["to"])
        name = event.data.get("label") or event.data["to"]
        if source and (gate := source.gate) and source.key in self.seen and name in (gate.on_approve, gate.on_reject):
            self.rejected = name == gate.on_reject
        # A Join only waits for what is counted in its branches.
        if not (target and target.type is NodeType.JOIN):
            self.entered[event.data["to"]] = event.at
        if target and target.type in (NodeType.APPROVAL, NodeType.STANDARD):
            self.reworked |= target.key in self.seen
            self.seen.add(target.key)

    def settled(self, state: State) -> "Memory":
        """Only what the instance, as it is now, can still need."""
        if not state.visits:
            return Memory()
        nodes = {visit.node for visit in state.visits}
        pending = [task for visit in state.visits for task in visit.tasks if task.status is TaskStatus.PENDING]
        held = [f"{USER}{t.user.id}" if t.user else f"{ROLE}{t.role}" for t in pending if t.user or t.role]
        return Memory(
            entered={node: at for node, at in self.entered.items() if node in nodes},
            due={node: at for node, at in self.due.items() if node in nodes},
            asked={task.number: self.asked[task.number] for task in pending if task.number in self.asked},
            seen=self.seen,
            reworked=self.reworked,
            rejected=self.rejected,
            held=held if state.status is Status.ACTIVE else [],
        )


def bucket(seconds: float) -> str:
    return str(int(math.log2(1 + seconds) * _BUCKETS_A_DOUBLING))


def _between(start: datetime, end: datetime) -> float:
    """Never below zero, though two machines' clocks may differ."""
    return max(0.0, (end - start).total_seconds())
