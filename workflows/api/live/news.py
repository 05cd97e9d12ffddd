"""The sending side. It tells a company's sockets what happened and whom that concerns; each decides for its user."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from hashlib import sha256
from typing import Any

import msgspec
from channels.layers import InMemoryChannelLayer, get_channel_layer
from django.db import transaction

from workflows.api.media import encode
from workflows.core.events import EventType
from workflows.core.state import Status, TaskStatus
from workflows.jobs import broadcast
from workflows.runtime import progress
from workflows.runtime.announcements import Announcement, listener
from workflows.runtime.models import Task

NEWS = "signoff.news"

_MOVES_TASKS = frozenset(
    {
        EventType.MOVED,
        EventType.TASK_OPENED,
        EventType.DECIDED,
        EventType.CLAIMED,
        EventType.RELEASED,
        EventType.REASSIGNED,
        EventType.ESCALATED,
        EventType.REOPENED,
        EventType.WITHDRAWN,
        EventType.FAILED,
        EventType.RESUMED,
    }
)


class Item(msgspec.Struct):
    """What one call did or, without an instance, a notification. People are named by `user_mark` and `role_mark`."""

    company: int | None
    messages: list[dict[str, Any]]
    instance: str = ""
    definition: int = 0
    # All who have had to do with the instance, and those whose inbox the call may have changed.
    involved: set[str] = set()
    inboxes: set[str] = set()


def user_mark(key: Any) -> str:
    return f"user:{key}"


def role_mark(name: str) -> str:
    return f"role:{name}"


def company_group(company_id: int) -> str:
    return f"signoff.company.{company_id}"


def user_group(user_id: Any) -> str:
    # A host's primary key may hold characters that a group's name may not.
    return f"signoff.user.{sha256(str(user_id).encode()).hexdigest()[:32]}"


def _heard(group: str) -> bool:
    """Only the in-memory layer can tell that nobody listens."""
    layer = get_channel_layer()
    return bool(layer.groups.get(group)) if isinstance(layer, InMemoryChannelLayer) else layer is not None


def _send_on_commit(items: dict[str, list[Item]]) -> None:
    messages = [(group, {"type": NEWS, "items": encode(batch)}) for group, batch in items.items()]
    transaction.on_commit(partial(broadcast.send_many, messages))


def notify(user_id: Any, company_id: int | None, **fields: Any) -> None:
    """After commit, sends a `Notification` with these fields to the user's sockets that follow the company."""
    if _heard(group := user_group(user_id)):
        message = {"instance": None, "status": None, **fields, "type": "Notification"}
        _send_on_commit({group: [Item(company_id, [message])]})


def _messages(announcement: Announcement) -> Iterator[dict[str, Any]]:
    instance, events = announcement.instance, announcement.events
    graph = instance.graph
    about = {"instance": str(instance.pk), "company": instance.company.slug, "status": instance.status}
    whole = about | {"workflow": graph.name, "definition": instance.definition_id, "flow_status": instance.flow_status}
    types = {event.type for event in events}
    if EventType.STARTED in types:
        yield {"type": "ExecutionCreated", **whole, "status": Status.ACTIVE}
    for node, status in progress.step_changes(graph, events).items():
        yield {"type": "JobUpdated", **about, "step": node, "status": status}
    if EventType.STARTED not in types or EventType.COMPLETED in types:
        yield {"type": "ExecutionUpdated", **whole}


def _holders(instances: set[Any]) -> dict[Any, list[tuple[set[str], str, datetime | None]]]:
    """For each task of each instance: who holds, held or was shown it, its status, and when it closed."""
    found = defaultdict(list)
    columns = "instance", "status", "closed_at", "role", "accesses__role", "user", "filled_by", "accesses__user"
    for key, status, closed_at, *people in Task.objects.filter(instance__in=instances).values_list(*columns):
        marks = {role_mark(role) for role in people[:2] if role} | {user_mark(u) for u in people[2:] if u is not None}
        found[key].append((marks, status, closed_at))
    return found


@listener
def announce(announcements: Sequence[Announcement]) -> None:
    heard = {key for key in {each.instance.company_id for each in announcements} if _heard(company_group(key))}
    if not (wanted := [each for each in announcements if each.instance.company_id in heard]):
        return
    holders = _holders({each.instance.pk for each in wanted})
    items = defaultdict(list)
    for each in wanted:
        instance, at = each.instance, each.events[0].at
        item = Item(instance.company_id, list(_messages(each)), str(instance.pk), instance.definition_id)
        item.involved.add(user_mark(instance.initiator_id))
        moves_tasks = any(event.type in _MOVES_TASKS for event in each.events)
        for marks, status, closed_at in holders[instance.pk]:
            item.involved |= marks
            if moves_tasks and status != TaskStatus.WAITING and (closed_at is None or closed_at >= at):
                item.inboxes |= marks
        items[company_group(instance.company_id)].append(item)
    _send_on_commit(items)
