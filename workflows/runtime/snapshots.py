"""An instance as callers see it at one moment."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import starmap
from typing import Any

from django.utils.translation import gettext as _

from workflows.core.events import EventType
from workflows.core.graph import Graph
from workflows.core.machine import Turn
from workflows.core.state import State
from workflows.prepared import Query
from workflows.runtime import ids
from workflows.runtime.models import Instance, Task

# A snapshot has every open task and this many of the latest closed ones, so that its cost does not grow with history.
CLOSED_TASKS = 100

_COLUMNS = ("pk", "node", "status", "filled_by_name", "username", "role", "due_at")


@Query
def _latest(at: Any, count: int) -> Any:
    rows = Task.objects.filter(pk__gt=at(0, Task._meta.pk), pk__lte=at(1, Task._meta.pk))
    return rows.order_by("-pk").values_list(*_COLUMNS)[:count]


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
        return cls.of_row(*(getattr(task, column) for column in _COLUMNS))

    @classmethod
    def of_row(
        cls, key: Any, node: str, status: str, filled_by: str, holder: str, role: str, due_at: datetime | None
    ) -> "TaskSnapshot":
        return cls(str(key), node, status, filled_by or holder or None, role or None, due_at)


@dataclass(frozen=True, slots=True)
class IncidentSnapshot:
    node: str
    code: str
    message: str
    task: str | None
    at: datetime


class Snapshot:
    # Whoever knows that it has none spares `tasks` a query.
    has_closed_tasks = True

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
        span = [self.id, ids.part(self.id, self._state.serial)]
        rows = _latest.fetch(span, CLOSED_TASKS + len(tasks)) if self.has_closed_tasks else []
        closed = [task for task in starmap(TaskSnapshot.of_row, rows) if task.id not in tasks]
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


class Migration(Snapshot):
    """The instance as a migration leaves it or, after a `dry_run`, would leave it."""

    def __init__(self, turn: Turn, company: str, version_hash: str) -> None:
        super().__init__(turn.graph, turn.state, turn.context, company, version_hash)
        event = next((event for event in turn.events if event.type is EventType.MIGRATED), None)
        told = event.facts | (event.content or {}) if event else {}
        self.dry_run = False
        # False when it was on that version already.
        self.moved = event is not None
        # Each open node's key in the old version and in the new.
        self.moves: list[tuple[str, str]] = told.get("moves", [])
        self.votes_kept: int = told.get("votes_kept", 0)
        self.votes_dropped: int = told.get("votes_dropped", 0)
        # What happens to it, in sentences.
        self.notes: list[str] = told.get("notes", [_("It is on this version already.")])
