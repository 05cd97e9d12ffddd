"""A request in a few words, and all of its values."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from workflows.core.state import Task, TaskStatus
from workflows.runtime import display, timeline
from workflows.runtime.models import Instance


def spelled(instance: Instance, key: str, value: Any) -> str:
    """Rows are written out, where the pages count them."""
    field = (instance.graph.fields or {}).get(key)
    return display.text(None if isinstance(value, list) else field, value)


def values(instance: Instance) -> Iterator[tuple[str, str, str]]:
    """Each one's key, label and text, those that actions saved included."""
    for key, value in instance.values.items():
        yield key, timeline.field_title(instance.graph, key), spelled(instance, key, value)


def holder(task: Task) -> str:
    return task.user.username if task.user else task.role or _("nobody")


def waits(instance: Instance) -> Iterator[dict[str, Any]]:
    """Where it stands, with whom, and what is wrong there."""
    for visit in instance.current.visits:
        pending = [task for task in visit.tasks if task.status is TaskStatus.PENDING]
        yield {
            "step": timeline.step_title(instance.graph, visit.node),
            "holders": ", ".join(dict.fromkeys(map(holder, pending))),
            "due_at": visit.due_at if pending else None,
            "incidents": visit.incidents,
            "error": visit.error,
        }
