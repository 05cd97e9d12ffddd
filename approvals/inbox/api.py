"""The task API: the caller's inbox, who holds a task, and decisions in bulk."""

from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from approvals.inbox.selector import PARTS, SORTS, Inbox
from workflows import engine
from workflows.api import paging
from workflows.api.base import ApiView
from workflows.api.filters import check_query
from workflows.api.inputs import Input, Key, Object, Text
from workflows.api.serializers import (
    BatchSerializer,
    InstanceSerializer,
    InstanceTaskSerializer,
    batch_json,
    instance_json,
)
from workflows.runtime import callers, links, timeline
from workflows.runtime.models import Task


class TaskSerializer(InstanceTaskSerializer):
    step = serializers.CharField(help_text="The node's label.")
    instance = serializers.UUIDField()
    workflow = serializers.CharField()
    company = serializers.CharField(help_text="The company's slug.")
    entity_type = serializers.CharField(allow_null=True)
    entity_id = serializers.CharField(allow_null=True)
    initiator = serializers.CharField(allow_null=True, help_text="A username.")
    context = Object(required=True, allow_null=False)  # type: ignore[assignment]
    claimed = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    closed_at = serializers.DateTimeField(allow_null=True)
    url = serializers.CharField(help_text="The task's page.")


def _task_json(task: Task) -> dict[str, Any]:
    instance = task.instance
    return {
        "id": task.pk,
        "node": task.node,
        "status": task.status,
        "user": task.filled_by_name or task.username or None,
        "role": task.role or None,
        "due_at": task.due_at,
        "step": timeline.step_title(instance.graph, task.node),
        "instance": instance.pk,
        "workflow": instance.graph.name,
        "company": task.company.slug,
        "entity_type": instance.entity_type or None,
        "entity_id": instance.entity_id or None,
        "initiator": instance.initiator_name or None,
        "context": instance.values,
        "claimed": task.claimed,
        "created_at": task.created_at,
        "closed_at": task.closed_at,
        "url": links.task_url(task.pk),
    }


_FILTERS = [
    OpenApiParameter("part", str, enum=[part for part in PARTS if part], description="Without it, all that waits."),
    OpenApiParameter("q", str, description="Words in the values, the requester, the entity id or the workflow."),
    OpenApiParameter("workflow", str, description="A name or a slug."),
    OpenApiParameter("overdue", bool),
    OpenApiParameter("sort", str, enum=list(SORTS)),
]


class Tasks(ApiView):
    @extend_schema(parameters=[*_FILTERS, *paging.PAGE_PARAMETERS], responses=paging.page_of(TaskSerializer))
    def get(self, request: Request) -> Response:
        """The tasks that the caller can act on now, the one that is due first at the top."""
        # The page's checkbox would take any other word for true.
        clear = request.query_params.get("overdue", "true").lower() in ("true", "false")
        check_query(
            request, [each.name for each in _FILTERS], {} if clear else {"overdue": _("Must be true or false.")}
        )
        company = self.scope.pk if self.scope else None
        page = Inbox(self.user, request.query_params, size=paging.USUAL, company=company).page()
        following = page.next and replace_query_param(request.build_absolute_uri(), "cursor", page.next)
        return Response({"results": [_task_json(task) for task in page.tasks], "next": following})


class Claim(ApiView):
    @extend_schema(request=None, responses=InstanceSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Takes a task out of its role's queue."""
        return Response(instance_json(engine.claim(self.held(id), user=self.user)))


class Release(ApiView):
    @extend_schema(request=None, responses=InstanceSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Puts a task back in its role's queue."""
        return Response(instance_json(engine.release(self.held(id), user=self.user)))


class ReassignInput(Input):
    to = Key(help_text="A username or a primary key.")
    reason = Text()


class Reassign(ApiView):
    @extend_schema(request=ReassignInput, responses=InstanceSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Gives a task to somebody else."""
        body = self.read(ReassignInput)
        run = engine.reassign(self.held(id), body["to"], user=self.user, reason=body.get("reason", ""))
        return Response(instance_json(run))


class TaskDecisionInput(Input):
    task = serializers.CharField()
    decision = serializers.CharField(help_text="Approve or Reject.")
    comment = Text()
    data = Object()  # type: ignore[assignment]
    override_reason = Text()


class TaskDecisionsInput(Input):
    items = TaskDecisionInput(many=True)


class Decide(ApiView):
    @extend_schema(request=TaskDecisionsInput, responses=BatchSerializer)
    def post(self, request: Request) -> Response:
        """Decides several tasks. One that is refused leaves the others standing."""
        items = [(item, self.holds(item["task"])) for item in self.read(TaskDecisionsInput)["items"]]
        results = iter(engine.decide_many([item for item, held in items if held], user=self.user))
        return Response(batch_json(next(results) if held else callers.not_found() for _item, held in items))
