"""An instance as callers see it at one moment."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from workflows.core.graph import Graph
from workflows.core.state import State
from workflows.runtime import ids
from workflows.runtime.models import Instance, Task

# A snapshot has every open task and this many of the latest closed ones, so that its cost does not grow with history.
CLOSED_TASKS = 100


@dataclass(frozen=True, slots=True)
class TaskSnapshot:
    """`user` is the username of whoever filled the task or, until then, of its holder."""

    id: str
    node: str
    status: str
    user: str | None
    role: str | None
    due_at: datetime | None

    @classmethod
    def of(cls, task: Task) -> "TaskSnapshot":
        user = task.filled_by_name or task.username
        return cls(str(task.pk), task.node, task.status, user or None, task.role or None, task.due_at)


@dataclass(frozen=True, slots=True)
class IncidentSnapshot:
    node: str
    code: str
    message: str
    task: str | None
    at: datetime


class Snapshot:
    def __init__(self, graph: Graph, state: State, context: dict[str, Any], company: str, version_hash: str) -> None:
        origin = state.origin
        self._state = state
        self.id = origin.id
        self.workflow = graph.name
        self.version_hash = version_hash
        self.company = company
        self.entity_type = origin.entity_type or None
        self.entity_id = origin.entity_id or None
        self.initiator = origin.initiator.username if origin.initiator else None
        self.status = state.status.value
        self.flow_status = state.flow_status
        self.nodes = [visit.node for visit in state.visits]
        self.context = context

    @classmethod
    def of(cls, instance: Instance) -> "Snapshot":
        return cls(instance.graph, instance.current, instance.values, instance.company.slug, instance.version_hash)

    def __repr__(self) -> str:
        return f"<{self.workflow} {self.id}: {self.status} at {self.nodes}>"

    @property
    def open_tasks(self) -> list[TaskSnapshot]:
        return [
            TaskSnapshot(
                ids.part(self.id, task.number),
                visit.node,
                task.status.value,
                task.user.username if task.user else None,
                task.role or None,
                visit.due_at,
            )
            for visit in self._state.visits
            for task in visit.open_tasks
        ]

    @cached_property
    def tasks(self) -> list[TaskSnapshot]:
        """Oldest first. Closed tasks never change, so reading them on first use still shows this moment."""
        tasks = {task.id: task for task in self.open_tasks}
        rows = Task.objects.filter(pk__gt=self.id, pk__lte=ids.part(self.id, self._state.serial)).order_by("-pk")
        closed = [TaskSnapshot.of(row) for row in rows[: CLOSED_TASKS + len(tasks)] if str(row.pk) not in tasks]
        return sorted([*closed[:CLOSED_TASKS], *tasks.values()], key=lambda task: task.id)

    @property
    def incidents(self) -> list[IncidentSnapshot]:
        return [
            IncidentSnapshot(visit.node, i.code, i.message, ids.part(self.id, i.task) if i.task else None, i.at)
            for visit in self._state.visits
            for i in visit.incidents
        ]

    @property
    def error(self) -> str | None:
        """Why a Failed instance failed."""
        return next((visit.error for visit in self._state.visits if visit.error), None)

    @property
    def retry_of(self) -> str | None:
        return self._state.origin.retry.original if self._state.origin.retry else None

    @property
    def retried_as(self) -> str | None:
        return self._state.retried_as or None
