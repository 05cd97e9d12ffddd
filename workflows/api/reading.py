"""The routes that list and show instances."""

from collections import defaultdict
from functools import partial
from typing import Any

from django.db.models import Q, Window
from django.db.models.functions import RowNumber
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from workflows import engine
from workflows.api import paging, shapes
from workflows.api.base import ApiView
from workflows.api.filters import FailedStartFilters, InstanceFilters
from workflows.api.paging import page_of
from workflows.api.serializers import instance_json
from workflows.audit import journal
from workflows.audit.journal import AuditEvent
from workflows.core import jsontext
from workflows.runtime import arguments, callers, progress, visibility
from workflows.runtime.models import FailedStart, Instance, Task
from workflows.runtime.snapshots import CLOSED_TASKS, Snapshot, TaskSnapshot


def _with_times(instances: list[Instance]) -> list[dict[str, Any]]:
    """With one query for the closed tasks of them all."""
    newest = Window(RowNumber(), partition_by="instance", order_by="-pk")
    rows = Task.objects.filter(instance__in=instances, closed_at__isnull=False).annotate(place=newest)
    closed: dict[Any, list[Any]] = defaultdict(list)
    for row in rows.filter(place__lte=CLOSED_TASKS):
        closed[row.instance_id].append(row)
    found = []
    for instance in instances:
        run = Snapshot.of(instance)
        # A call may have committed between the two queries.
        tasks = [TaskSnapshot.of(row) for row in closed[instance.pk] if row.closed_at <= instance.updated_at]
        tasks = sorted({task.id: task for task in (*tasks, *run.open_tasks)}.values(), key=lambda task: task.id)
        times = {"started_at": instance.started_at, "updated_at": instance.updated_at, "ended_at": instance.ended_at}
        found.append(instance_json(run, tasks) | times)
    return found


class InstanceView(ApiView):
    def instance(self, id: str) -> Instance:
        if (found := visibility.find(self.user, self.held(arguments.instance(id)))) is None:
            raise callers.not_found()
        return found

    def inspects(self, instance: Instance) -> bool:
        return progress.may_inspect(self.user, instance.definition_id)


def _list(name: str, summary: str, which: Q, *order: str) -> type[ApiView]:
    class Instances(InstanceView):
        @extend_schema(
            summary=summary,
            operation_id=f"instances_{name}",
            parameters=InstanceFilters.parameters(),
            responses=page_of(shapes.StoredInstanceSerializer),
        )
        def get(self, request: Request) -> Response:
            rows = InstanceFilters.narrow(request, self.within(Instance.objects.filter(which)))
            # To find a busy person's few Active instances, the database might walk down their whole history.
            seen = partial(visibility.among, self.user)
            keys = paging.first_nearby(request, rows, order, seen) if name == "active" else None
            if keys is None:
                keys = paging.first(request, [rows & source for source in visibility.sources(self.user)], order)
            found = Instance.objects.select_related("company").filter(pk__in=keys)
            return self.page(found, show_all=_with_times, order=order)

    return Instances


All = _list("list", "List instances, newest first", Q(), "-pk")
Active = _list("active", "List Active instances, newest first", Q(ended_at=None), "-pk")
Ended = _list("history", "List ended instances, latest end first", Q(ended_at__isnull=False), "-ended_at", "-pk")


class Detail(InstanceView):
    @extend_schema(summary="Get an instance", responses=shapes.StoredInstanceSerializer)
    def get(self, request: Request, id: str) -> Response:
        return Response(_with_times([self.instance(id)])[0])


def _event_json(event: AuditEvent) -> dict[str, Any]:
    return {
        name: getattr(event, name) for name in ("seq", "type", "at", "actor", "node", "decision", "comment", "data")
    }


class Audit(InstanceView):
    @extend_schema(summary="Read the audit trail, oldest first", responses=page_of(shapes.AuditEventSerializer))
    def get(self, request: Request, id: str) -> Response:
        """A page holds the events of up to 200 calls."""
        instance = self.instance(id)
        inspects = self.inspects(instance)

        def events(entries: list[Any]) -> list[dict[str, Any]]:
            found = (event for entry in entries for event in journal.events_of(entry))
            return [_event_json(event if inspects else progress.public(event)) for event in found]

        entries: Any = journal.entries(instance.pk)
        return self.page(entries, show_all=events, order=("number",), usual=200)


class Transitions(InstanceView):
    @extend_schema(summary="List what you can do now", responses=page_of(shapes.ChoiceSerializer))
    def get(self, request: Request, id: str) -> Response:
        """Send one with a `decision` to `/approve`, and any other to `/transition`."""
        return Response({"results": engine.choices(self.held(id), user=self.user), "next": None})


class Status(InstanceView):
    @extend_schema(summary="Get every step's progress", responses=shapes.ProgressSerializer)
    def get(self, request: Request, id: str) -> Response:
        instance = self.instance(id)
        return Response(progress.status(instance, inspect=self.inspects(instance)))


class Preview(InstanceView):
    @extend_schema(
        summary="Get the graph and the way taken through it",
        parameters=[OpenApiParameter("node", str, description="Gives the context at this node only.")],
        responses=shapes.PreviewSerializer,
    )
    def get(self, request: Request, id: str) -> Response:
        instance = self.instance(id)
        picture = progress.preview(instance, inspect=self.inspects(instance), node=request.query_params.get("node"))
        return Response(picture | {"transitions": engine.choices(id, user=self.user)})


def _failed_start_json(failed: FailedStart) -> dict[str, Any]:
    return {
        "id": failed.pk,
        "workflow": failed.definition.name,
        "company": failed.definition.company.slug,
        "entity_type": failed.entity_type or None,
        "entity_id": failed.entity_id or None,
        "trigger": failed.trigger or None,
        "context": jsontext.loads(failed.context),
        "error": failed.error,
        "failed_at": failed.failed_at,
        "retried_at": failed.retried_at,
        "retried_as": failed.retried_as,
    }


class FailedStarts(ApiView):
    @extend_schema(
        summary="List failed starts, newest first",
        parameters=FailedStartFilters.parameters(),
        responses=page_of(shapes.FailedStartSerializer),
    )
    def get(self, request: Request) -> Response:
        """Those that you submitted, and those of the workflows that you manage."""
        rows = self.within(visibility.failed_starts(self.user), "definition__company")
        rows = FailedStartFilters.narrow(request, rows.select_related("definition__company"))
        return self.page(rows, _failed_start_json, order=("-failed_at", "-pk"))
