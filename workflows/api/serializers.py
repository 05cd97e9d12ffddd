"""The instance JSON. The functions build it; the serializers beside them describe it to OpenAPI."""

from collections.abc import Iterable
from typing import Any

from rest_framework import serializers

from workflows.api.inputs import Object
from workflows.api.problems import ProblemSerializer, problem_json
from workflows.core.errors import Refused
from workflows.core.state import Status, TaskStatus
from workflows.runtime.snapshots import Snapshot, TaskSnapshot


class Shape(serializers.Serializer[Any]):
    """Describes an answer. It is never used to build one."""


class InstanceTaskSerializer(Shape):
    id = serializers.UUIDField()
    node = serializers.CharField()
    status = serializers.ChoiceField([status.value for status in TaskStatus])
    user = serializers.CharField(allow_null=True, help_text="Who filled the task or, until then, who holds it.")
    role = serializers.CharField(allow_null=True)
    due_at = serializers.DateTimeField(allow_null=True)


class InstanceIncidentSerializer(Shape):
    node = serializers.CharField()
    code = serializers.CharField()
    message = serializers.CharField()
    task = serializers.UUIDField(allow_null=True)
    at = serializers.DateTimeField()


class InstanceSerializer(Shape):
    id = serializers.UUIDField()
    workflow = serializers.CharField()
    version_hash = serializers.CharField()
    company = serializers.CharField(help_text="The company's slug.")
    entity_type = serializers.CharField(allow_null=True)
    entity_id = serializers.CharField(allow_null=True)
    initiator = serializers.CharField(allow_null=True, help_text="A username.")
    status = serializers.ChoiceField([status.value for status in Status])
    flow_status = serializers.CharField(allow_blank=True)
    nodes = serializers.ListField(child=serializers.CharField(), help_text="The keys of the open nodes.")
    context = Object(required=True, allow_null=False)  # type: ignore[assignment]
    tasks = InstanceTaskSerializer(many=True, help_text="Every open task and the latest 100 closed ones.")
    incidents = InstanceIncidentSerializer(many=True, help_text="The open ones.")
    retry_of = serializers.UUIDField(allow_null=True)
    retried_as = serializers.UUIDField(allow_null=True)


def instance_json(run: Snapshot, tasks: list[TaskSnapshot] | None = None) -> dict[str, Any]:
    """`tasks` stands in for `run.tasks`, which costs a query."""
    return {
        "id": run.id,
        "workflow": run.workflow,
        "version_hash": run.version_hash,
        "company": run.company,
        "entity_type": run.entity_type,
        "entity_id": run.entity_id,
        "initiator": run.initiator,
        "status": run.status,
        "flow_status": run.flow_status,
        "nodes": run.nodes,
        "context": run.context,
        "tasks": run.tasks if tasks is None else tasks,
        "incidents": run.incidents,
        "retry_of": run.retry_of,
        "retried_as": run.retried_as,
    }


class BatchItemSerializer(Shape):
    instance = InstanceSerializer(allow_null=True)
    problem = ProblemSerializer(allow_null=True)


class BatchSerializer(Shape):
    results = BatchItemSerializer(many=True, help_text="One for each item, in order: its instance or its problem.")


def batch_json(results: Iterable[Snapshot | Refused]) -> dict[str, Any]:
    """The answer to `start_many` or `decide_many`."""
    return {
        "results": [
            {"instance": None, "problem": problem_json(result)}
            if isinstance(result, Refused)
            else {"instance": instance_json(result), "problem": None}
            for result in results
        ]
    }
