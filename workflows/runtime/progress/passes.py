"""From an instance's events to its passes: each time that it entered a node, and what became of that."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from workflows.audit.journal import AuditEvent
from workflows.core import walks
from workflows.core.events import EventType
from workflows.core.graph import Graph, NodeType


class StepStatus(StrEnum):
    PENDING = "Pending"
    ACTIVE = "Active"
    COMPLETED = "Completed"
    FAILED = "Failed"
    CANCELLED = "Cancelled"
    SKIPPED = "Skipped"


_OUTCOMES: dict[str, StepStatus] = {
    EventType.ACTION_QUEUED: StepStatus.ACTIVE,
    EventType.TRY_FAILED: StepStatus.ACTIVE,
    EventType.REOPENED: StepStatus.ACTIVE,
    EventType.ACTION_DONE: StepStatus.COMPLETED,
    EventType.COMPLETED: StepStatus.COMPLETED,
    EventType.ACTION_SKIPPED: StepStatus.SKIPPED,
    EventType.GATE_SKIPPED: StepStatus.SKIPPED,
    EventType.ACTION_FAILED: StepStatus.FAILED,
    EventType.FAILED: StepStatus.FAILED,
    EventType.WITHDRAWN: StepStatus.CANCELLED,
}


def _outcome(event: AuditEvent) -> StepStatus | None:
    """A compensation is not its step, and an OnBreach that does not apply leaves its step waiting."""
    if "undoes" in event.data or (event.type == EventType.ACTION_SKIPPED and "step" not in event.data):
        return None
    return _OUTCOMES.get(event.type)


def step_changes(graph: Graph, events: Iterable[AuditEvent]) -> dict[str, StepStatus]:
    """Where one call's events leave the steps that they touch. It needs no history."""
    changes: dict[str, StepStatus] = {}
    for event in events:
        if (node := graph.nodes.get(event.node or "")) is None:
            continue
        if outcome := _outcome(event):
            changes[node.key] = outcome
        elif event.type == EventType.MOVED:
            # The flow does not wait for a queued action, which reports for itself.
            if not node.action and changes.get(node.key) is not StepStatus.SKIPPED:
                changes[node.key] = StepStatus.COMPLETED
            changes[event.data["to"]] = StepStatus.ACTIVE
    return changes


def join_of(graph: Graph, fork: str) -> str | None:
    def after(place: tuple[str, int]) -> list[tuple[str, int]]:
        node = graph.nodes[place[0]]
        depth = place[1] + (node.type is NodeType.FORK) - (node.type is NodeType.JOIN)
        return [(edge.target, depth - edge.exits) for edge in node.edges if depth > edge.exits]

    places = walks.reach([(fork, 0)], after)
    return next((key for key, depth in places if depth == 1 and graph.nodes[key].type is NodeType.JOIN), None)


@dataclass(slots=True)
class Pass:
    started_at: datetime
    # As the pass left it or, while it is open, as it is now. Passes share it until it changes.
    context: dict[str, Any]
    status: StepStatus = StepStatus.ACTIVE
    ended_at: datetime | None = None
    scheduled_for: str | None = None
    tries: int = 0
    input: Any = None
    output: Any = None
    error: str | None = None
    compensated: bool = False
    guards: list[dict[str, Any]] = field(default_factory=list)
    took: list[str] = field(default_factory=list)

    def end(self, status: StepStatus, at: datetime) -> None:
        self.status, self.ended_at = status, at


class History:
    """The latest pass through each node, how many there were, and how often each transition was crossed."""

    def __init__(self, graph: Graph, events: Iterable[AuditEvent]) -> None:
        self.graph = graph
        self.context: dict[str, Any] = {}
        # In the order of their latest entry.
        self.latest: dict[str, Pass] = {}
        self.counts: Counter[str] = Counter()
        self.crossings: Counter[tuple[str, str, str]] = Counter()
        self.open: dict[str, Pass] = {}
        # Background actions report by the number of their step, and compensations by the event that they undo.
        self._steps: dict[int, Pass] = {}
        self._done: dict[int, Pass] = {}
        for event in events:
            self._read(event)
        for current in self.open.values():
            current.context = self.context

    def _enter(self, key: str, at: datetime) -> None:
        node = self.graph.nodes.get(key)
        if node and node.type is NodeType.JOIN and key in self.open:
            return
        if node and node.type is NodeType.FORK and key in self.latest:
            self.leave(join_of(self.graph, key), StepStatus.CANCELLED, at)
        self.leave(key, StepStatus.CANCELLED, at)
        self.latest.pop(key, None)
        self.latest[key] = self.open[key] = Pass(at, self.context)
        self.counts[key] += 1

    def leave(self, key: str | None, status: StepStatus | None, at: datetime) -> None:
        if current := self.open.pop(key or "", None):
            current.context = self.context
            if status and current.status is StepStatus.ACTIVE:
                current.end(status, at)

    def _read(self, event: AuditEvent) -> None:
        key, data = event.node or "", event.data
        match event.type:
            case EventType.STARTED | EventType.RESTARTED:
                self.context = data.get("context", self.context)
                for other in list(self.open):
                    self.leave(other, StepStatus.CANCELLED, event.at)
                self._enter(key, event.at)
                self.open[key].input = self.open[key].output = self.context
            case EventType.MOVED:
                self._cross(event, key)
            case EventType.MIGRATED:
                self._migrate(event)
            case EventType.VALUES_CHANGED:
                self.context = self.context | {name: change["new"] for name, change in data.get("changes", {}).items()}
            case EventType.REOPENED if key in self.open:
                self._enter(key, event.at)
            case EventType.WITHDRAWN | EventType.COMPLETED | EventType.GATE_SKIPPED:
                self.leave(key, _OUTCOMES[event.type], event.at)
            case EventType.RESUMED:
                for failed in self.open.values():
                    if failed.status is StepStatus.FAILED:
                        failed.status, failed.ended_at = StepStatus.ACTIVE, None
            case EventType.COMPENSATED if data["undoes"] in self._done:
                self._done[data["undoes"]].compensated = True
            case _ if "undoes" not in data and (current := self._steps.get(data.get("step", 0)) or self.open.get(key)):
                self._note(event, key, current)

    def _migrate(self, event: AuditEvent) -> None:
        """A visit that was not kept has been withdrawn by now, and its successor is entered here."""
        for source, target in event.data["moves"]:
            if source in self.open:
                self.latest[target] = self.open[target] = self.open.pop(source)
                self.counts[target] = self.counts[source]
            else:
                self._enter(target, event.at)

    def _cross(self, event: AuditEvent, key: str) -> None:
        node, target = self.graph.nodes.get(key), event.data["to"]
        self.crossings[key, target, event.data.get("label", "")] += 1
        if source := self.latest.get(key):
            source.guards = event.data.get("guards", source.guards)
            source.took.append(target)
        self.leave(key, None if node and node.action else StepStatus.COMPLETED, event.at)
        self._enter(target, event.at)

    def _note(self, event: AuditEvent, key: str, current: Pass) -> None:
        data = event.data
        match event.type:
            case EventType.SCHEDULED:
                current.scheduled_for = data.get("until")
            case EventType.ACTION_QUEUED:
                self._steps[data["step"]] = current
            case EventType.DECIDED | EventType.CARRIED_OVER:
                current.output = current.output or {"decisions": []}
                who, decision = data["user"] if event.decision is None else event.actor, event.decision or "Approve"
                current.output["decisions"].append(
                    {"user": who, "decision": decision, "comment": event.comment, "at": event.at}
                )
            case EventType.TRANSITIONED:
                taken = {"transition": data["label"], "user": event.actor, "comment": event.comment}
                current.output = (current.output or {}) | taken
            case _ if outcome := _outcome(event):
                self._report(event, key, current, outcome)

    def _report(self, event: AuditEvent, key: str, current: Pass, outcome: StepStatus) -> None:
        data = event.data
        # A job's own count starts again after a resume, and its last failure is told twice.
        if event.type not in (EventType.FAILED, EventType.ACTION_FAILED):
            current.tries += 1
        current.input, current.error = data.get("input", current.input), data.get("error")
        if outcome is not StepStatus.ACTIVE:
            current.end(outcome, event.at)
        if event.type == EventType.ACTION_DONE:
            current.output = data.get("result")
            self._done[event.seq] = current
            node = self.graph.nodes.get(key)
            if node and node.action and node.action.save_as and self.open.get(key) is current:
                self.context = self.context | {node.action.save_as: current.output}
