"""A decision is for the values that its page showed.

A task's id holds it to the round and the start fields. Other values can change while the task stays open, so each
form also carries a mark of all of them.
"""

from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from typing import Any

from django.utils.translation import gettext as _

from workflows.audit.journal import AuditEvent
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.graph import Graph
from workflows.runtime import display, locks
from workflows.runtime.models import Instance


def _shown(instance: Instance) -> dict[str, Any]:
    return {field.name: value for field, value in display.labelled(instance.graph, instance.values)}


def mark(instance: Instance) -> str:
    return sha256(jsontext.encode(_shown(instance))).hexdigest()[:32]


def lock(instance_ids: Collection[Any]) -> dict[str, str]:
    """The instances' marks, which hold until the transaction ends."""
    return {str(row.pk): mark(row) for row in locks.hold(instance_ids)}


def stale() -> Refused:
    return Refused("stale", _("The values have changed since you saw them. Look at them again."))


def values_at(graph: Graph, events: Sequence[AuditEvent], seq: int) -> dict[str, Any] | None:
    """The context as it stood after an event. None if the journal's values have been erased."""
    values = None
    for event in events[:seq]:
        if event.type == EventType.STARTED:
            values = dict(event.data["context"]) if "context" in event.data else None
        elif values is None:
            break
        elif event.type == EventType.VALUES_CHANGED:
            values.update({key: change["new"] for key, change in event.data.get("changes", {}).items()})
        elif event.type == EventType.ACTION_DONE:
            node = graph.nodes.get(event.node or "")
            if node and node.action and node.action.save_as:
                values[node.action.save_as] = event.data.get("result")
    return values


def last_involved(events: Sequence[AuditEvent], user: Any, role: str) -> int:
    """The event at which the user last acted or, if never, was first asked, by name or in this role. Else 0."""
    key, asked = str(user.pk), 0
    for event in reversed(events):
        if str(event.keys.get("actor")) == key:
            return event.seq
        if event.type == EventType.TASK_OPENED and (
            str(event.keys.get("user")) == key or (role and event.data.get("role") == role)
        ):
            asked = event.seq
    return asked


def differences(old: Mapping[str, Any] | None, instance: Instance) -> list[tuple[str, Any, Any]]:
    """Each shown value that differs: its key, the old value and the new."""
    if old is None:
        return []
    return [(key, old.get(key), value) for key, value in _shown(instance).items() if old.get(key) != value]
