"""After a cancel: runs the Compensate action of every finished step, last first."""

from contextlib import suppress
from functools import partial

from workflows.audit import journal
from workflows.audit.journal import AuditEvent
from workflows.core.events import EventType
from workflows.core.graph import Node
from workflows.core.machine import Duplicate
from workflows.definitions.graphs import graph_of
from workflows.jobs.registry import Run, handler
from workflows.runtime import ids, steps
from workflows.runtime.models import Instance

# Ids of compensations count down from the top, where no task or job of the instance reaches.
_TOP = 0xFFFFFF


def _outstanding(instance: Instance) -> list[tuple[AuditEvent, Node]]:
    events = journal.read(instance.pk)
    undone = {
        e.data["undoes"]
        for e in events
        if e.type in (EventType.COMPENSATED, EventType.ACTION_SKIPPED) and "undoes" in e.data
    }
    # A step that was tried again after a crash may have reported twice. It is undone once.
    finished: dict[object, tuple[AuditEvent, Node]] = {}
    # A step is undone as the version under which it began says.
    moves = [event for event in events if event.type == EventType.MIGRATED]
    graphs = [*(graph_of(*move.data["source"]) for move in moves), instance.graph]
    queued = {e.data["step"]: e.seq for e in events if e.type == EventType.ACTION_QUEUED}
    for event in events:
        if event.type == EventType.ACTION_DONE and event.node:
            began = queued.get(event.data.get("step"), event.seq)
            node = graphs[sum(move.seq < began for move in moves)].nodes[event.node]
            if node.compensate:
                finished.setdefault(event.data.get("step") or -event.seq, (event, node))
    return [(event, node) for event, node in reversed(finished.values()) if event.seq not in undone]


def _died(job: Run, error: str) -> bool:
    """The job stays, to be retried from the admin. It then goes on where it stopped."""
    steps.tell(job, event=EventType.ACTION_FAILED, error=steps.describe(error))
    return False


@handler("signoff.compensate", lane="actions", on_dead=_died)
def compensate(job: Run) -> None:
    instance_id, number = ids.split(job.id)
    instance = Instance.objects.get(pk=instance_id)
    if instance.current.undoing != number:
        return
    for event, node in _outstanding(instance):
        assert node.action and node.compensate
        variables = job.payload["variables"]
        if node.action.save_as:
            # In a loop each pass has a result of its own, and one that finished after the cancel never saved its.
            variables = variables | {node.action.save_as: event.data.get("result")}
        call = steps.call_for(
            instance, node.compensate, node.key, job, ids.part(instance_id, _TOP - event.seq), variables
        )
        steps.perform(
            node.compensate, call, partial(steps.tell, job, node=node.key, undoes=event.seq), EventType.COMPENSATED
        )
    # A step that has finished meanwhile gets its job now.
    with suppress(Duplicate):
        steps.tell(job, event=EventType.COMPENSATION_ENDED)
