"""Tells listeners, in the worker and after commit, what each call did."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from workflows.audit import journal
from workflows.audit.journal import AuditEvent
from workflows.audit.models import Entry
from workflows.jobs.registry import Run, handler
from workflows.runtime.models import Instance
from workflows.runtime.store.writes import ANNOUNCE


@dataclass(frozen=True, slots=True)
class Announcement:
    """The events of one call. The instance is as it is now, which may be later."""

    id: str
    instance: Instance
    events: list[AuditEvent]


Listener = TypeVar("Listener", bound=Callable[[Sequence[Announcement]], None])

_listeners: list[Callable[[Sequence[Announcement]], None]] = []


def listener(function: Listener) -> Listener:
    """Its database writes happen once, in the job's transaction. For all else it queues a job or uses on_commit."""
    _listeners.append(function)
    return function


@handler(ANNOUNCE, batch=200)
def announce(jobs: list[Run]) -> None:
    wanted = {(job.payload["instance"], job.payload["entry"]): job.id for job in jobs}
    keys = {instance for instance, _number in wanted}
    instances = Instance.objects.select_related("company").in_bulk(keys)
    entries = Entry.objects.filter(instance_id__in=keys, number__in={number for _instance, number in wanted})
    announcements = [
        Announcement(job_id, instances[entry.instance_id], list(journal.events_of(entry)))
        for entry in entries.order_by("pk")
        if (job_id := wanted.get((str(entry.instance_id), entry.number)))
    ]
    for tell in _listeners:
        tell(announcements)
