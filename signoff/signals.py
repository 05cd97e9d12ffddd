"""Django signals for what happens to requests. docs/embedding.md says when, where and how reliably they fire.

A receiver gets `sender` (the bound model, or None), `run` (a snapshot as of now) and `event` (from the audit trail).
"""

from collections.abc import Iterator, Sequence

from django.dispatch import Signal

from signoff.records import bound_model
from workflows.audit import journal
from workflows.audit.journal import AuditEvent
from workflows.core.events import EventType
from workflows.jobs.queue import enqueue_many, new_job
from workflows.jobs.registry import Run, handler
from workflows.runtime.announcements import Announcement, listener
from workflows.runtime.models import Instance
from workflows.runtime.snapshots import Snapshot

started = Signal()
task_opened = Signal()
decided = Signal()
transitioned = Signal()
incident_raised = Signal()
failed = Signal()
ended = Signal()
# Every event, those above included.
recorded = Signal()

_BY_TYPE: dict[str, Signal] = {
    EventType.STARTED: started,
    EventType.TASK_OPENED: task_opened,
    EventType.DECIDED: decided,
    EventType.TRANSITIONED: transitioned,
    EventType.INCIDENT_RAISED: incident_raised,
    EventType.FAILED: failed,
    EventType.COMPLETED: ended,
    EventType.CANCELLED: ended,
}
_JOB = "signoff.signals"


def _heard(instance: Instance, events: Sequence[AuditEvent]) -> Iterator[tuple[Signal, AuditEvent]]:
    for event in events:
        for signal in (_BY_TYPE.get(event.type), recorded):
            if signal and signal.receivers and signal.has_listeners(bound_model(instance.graph.binding)):
                yield signal, event


@listener
def _queue(announcements: Sequence[Announcement]) -> None:
    """In jobs of their own, so that a receiver that fails or is slow holds up no notification."""
    enqueue_many(
        new_job(_JOB, {"instance": str(each.instance.pk), "events": numbers}, company_id=each.instance.company_id)
        for each in announcements
        if (numbers := sorted({event.seq for _signal, event in _heard(each.instance, each.events)}))
    )


# A batched kind has one thread in a process, which keeps the order. Batches of one keep a failure to its own call.
@handler(_JOB, lane="signals", batch=1)
def _send(jobs: list[Run]) -> None:
    [job] = jobs
    instance = Instance.objects.select_related("company").get(pk=job.payload["instance"])
    sender, run = bound_model(instance.graph.binding), Snapshot.of(instance)
    events = [event for event in journal.read(instance.pk) if event.seq in job.payload["events"]]
    for signal, event in _heard(instance, events):
        signal.send(sender, run=run, event=event)
