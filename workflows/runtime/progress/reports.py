"""The two views of an instance's progress: a list of its steps, and its graph with the way that it took."""

from datetime import datetime, timedelta
from typing import Any

from workflows.audit import journal
from workflows.core import jsontext, walks
from workflows.core.graph import Node, NodeType
from workflows.core.limits import MIB
from workflows.core.state import Status, Visit
from workflows.definitions.models import Version
from workflows.jobs.models import Job
from workflows.runtime import ids
from workflows.runtime.models import Instance
from workflows.runtime.progress import disclosure, drawing
from workflows.runtime.progress.passes import History, Pass, StepStatus, join_of

# A preview repeats the context at every node. Past this, the nodes that were visited earliest go without.
CONTEXT_BYTES = 4 * MIB


def _history(instance: Instance) -> History:
    """Up to the state that was read, though a call may have committed since."""
    graph, state = instance.graph, instance.current
    history = History(graph, journal.read(instance.pk)[: instance.event_count])
    waiting: set[str | None] = {visit.node for visit in state.visits}
    waiting |= {join_of(graph, fork) for fork in {branch.node for branch in state.branches.values() if branch.arrived}}
    # No event tells of a Join whose branches were dropped.
    for key in history.open.keys() - waiting:
        history.leave(key, StepStatus.CANCELLED, instance.ended_at or instance.updated_at)
    return history


def _statuses(instance: Instance, history: History) -> dict[str, StepStatus]:
    """A node not yet entered is Pending if the flow can still get there without choosing anew, else Skipped."""
    graph = instance.graph

    def after(key: str) -> list[str]:
        node, last = graph.nodes[key], history.latest.get(key)
        chosen = last and node.type in (NodeType.DECISION, NodeType.FORK)
        return [edge.target for edge in node.edges if not (last and chosen) or edge.target in last.took]

    ahead = walks.reach(history.open, after)
    unvisited = {True: StepStatus.PENDING, False: StepStatus.SKIPPED}
    return {
        key: history.latest[key].status if key in history.latest else unvisited[key in ahead]
        for key in drawing.in_order(graph)
    }


def _heading(instance: Instance) -> dict[str, Any]:
    return {
        "id": instance.pk,
        "workflow": instance.graph.name,
        "definition": instance.definition_id,
        "version": Version.objects.values_list("number", flat=True).get(pk=instance.version_id),
        "version_hash": instance.version_hash,
        "status": instance.status,
        "flow_status": instance.flow_status,
    }


def _milliseconds(start: datetime | None, end: datetime | None) -> int | None:
    return (end - start) // timedelta(milliseconds=1) if start and end else None


def _step(node: Node, last: Pass | None, visit: Visit | None, inspect: bool) -> dict[str, Any]:
    hidden = node.action and not inspect
    error = last and last.error
    if error and not inspect:
        error = disclosure.vague_error()
    if visit and visit.incidents:
        error = " ".join(dict.fromkeys(incident.message for incident in visit.incidents))
    return {
        "node": node.key,
        "label": node.title,
        "type": node.type,
        "action_type": node.action and node.action.type,
        "started_at": last and last.started_at,
        "ended_at": last and last.ended_at,
        "duration_ms": last and _milliseconds(last.started_at, last.ended_at),
        "scheduled_for": last and last.scheduled_for,
        "due_at": visit.due_at if visit and node.sla else None,
        "tries": last.tries if last else 0,
        "input": None if hidden else last and last.input,
        "output": None if hidden else last and last.output,
        "error": error,
        "guards": [guard if inspect else {**guard, "expression": None} for guard in (last.guards if last else ())],
        "compensated": bool(last and last.compensated),
    }


def _next_tries(instance: Instance) -> dict[str, datetime]:
    """When each action that has failed is tried again."""
    key = str(instance.pk)
    jobs = Job.objects.filter(pk__gt=key, pk__lte=ids.part(key, instance.current.serial), died_at=None, lease=None)
    waiting = jobs.filter(kind__startswith="signoff.action.", attempts__gt=0).values_list("payload", "run_at")
    return {jsontext.loads(payload)["node"]: run_at for payload, run_at in waiting}


def status(instance: Instance, *, inspect: bool) -> dict[str, Any]:
    """`inspect` is for those who may read the definition; see `disclosure`."""
    history, state = _history(instance), instance.current
    visits, next_tries = {visit.node: visit for visit in state.visits}, _next_tries(instance)
    steps = [
        _step(instance.graph.nodes[key], history.latest.get(key), visits.get(key), inspect)
        | {"status": step_status, "visits": history.counts[key]}
        | ({"scheduled_for": next_tries[key]} if key in next_tries else {})
        for key, step_status in _statuses(instance, history).items()
    ]
    kind, _colon, name = state.origin.trigger.partition(":")
    errors = (step["error"] for step in steps if step["status"] is StepStatus.FAILED)
    return _heading(instance) | {
        "trigger": {
            "type": kind or "manual",
            "name": name or None,
            "changes": state.origin.changes if inspect else None,
        },
        "initiator": instance.initiator_name or None,
        "started_at": instance.started_at,
        "ended_at": instance.ended_at,
        "duration_ms": _milliseconds(instance.started_at, instance.ended_at),
        "error": next(errors, None) if state.status is Status.FAILED else None,
        "retry_of": state.origin.retry and state.origin.retry.original,
        "retried_as": state.retried_as or None,
        "steps": steps,
    }


def _contexts(history: History, only: str | None) -> dict[str, Any]:
    contexts, room = {}, CONTEXT_BYTES
    for key, last in reversed(history.latest.items()):
        if only in (None, key):
            if (room := room - len(jsontext.encode(last.context))) < 0:
                break
            contexts[key] = last.context
    return contexts


def preview(instance: Instance, *, inspect: bool, node: str | None = None) -> dict[str, Any]:
    """With `node`, only that one has its context."""
    graph, history = instance.graph, _history(instance)
    statuses, contexts = _statuses(instance, history), _contexts(history, node)
    boxes, lines = drawing.places(instance.version_id, instance.version_hash)
    nodes = [
        {
            "key": key,
            "type": graph.nodes[key].type,
            "label": graph.nodes[key].title,
            **boxes[key],
            "status": step_status,
            "visits": history.counts[key],
            "context": contexts.get(key),
        }
        for key, step_status in statuses.items()
    ]
    edges = [
        {
            "from": key,
            "to": edge.target,
            "label": edge.label,
            "expression": edge.guard.source if inspect and edge.guard else None,
            **lines[key, edge.target, edge.label],
            "taken": history.crossings[key, edge.target, edge.label],
        }
        for key in statuses
        for edge in graph.nodes[key].edges
    ]
    return _heading(instance) | {
        "nodes": nodes,
        "edges": edges,
        "visited": [key for key in history.counts if key in graph.nodes],
        "open": [visit.node for visit in instance.current.visits],
        "xml": Version.objects.values_list("xml", flat=True).get(pk=instance.version_id) if inspect else None,
    }
