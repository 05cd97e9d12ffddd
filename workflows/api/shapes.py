"""The answers of the reading routes, as OpenAPI describes them."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import BooleanField, CharField, ChoiceField, DateTimeField, IntegerField, UUIDField

from workflows.api.inputs import Anything, Object
from workflows.api.serializers import InstanceSerializer, Shape
from workflows.core.graph import NodeType
from workflows.core.state import Status
from workflows.runtime.progress import StepStatus

_INSPECT = "Null unless you may read the definition."


def _one_of(values: Any) -> ChoiceField:
    return ChoiceField([member.value for member in values])


def _keys(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=CharField(), help_text=help_text)


def _place() -> serializers.FloatField:
    return serializers.FloatField(allow_null=True)


class StoredInstanceSerializer(InstanceSerializer):
    started_at = DateTimeField()
    updated_at = DateTimeField()
    ended_at = DateTimeField(allow_null=True)


class AuditEventSerializer(Shape):
    seq = IntegerField()
    type = CharField(help_text="A decision is `decided`.")
    at = DateTimeField()
    actor = CharField(allow_null=True, help_text="A username; null for the engine and for host code.")
    node = CharField(allow_null=True)
    decision = CharField(allow_null=True)
    comment = CharField(allow_blank=True)
    data = Object(required=True, allow_null=False, help_text="What else this type says.")  # type: ignore[assignment]


class ChoiceSerializer(Shape):
    node = CharField()
    label = CharField()  # type: ignore[assignment]
    to = CharField()
    decision = CharField(allow_null=True)
    task = UUIDField(allow_null=True)
    require_comment = BooleanField()
    edits = _keys("The keys that `data` may hold.")
    on_behalf_of = CharField(allow_null=True)
    override = BooleanField()


class FailedStartSerializer(Shape):
    id = UUIDField()
    workflow = CharField()
    company = CharField()
    entity_type = CharField(allow_null=True)
    entity_id = CharField(allow_null=True)
    trigger = CharField(allow_null=True, help_text="`event:Name` or `cron:…`.")
    context = Object(required=True, allow_null=False)  # type: ignore[assignment]
    error = CharField()
    failed_at = DateTimeField()
    retried_at = DateTimeField(allow_null=True)
    retried_as = UUIDField(allow_null=True)


class _Heading(Shape):
    id = UUIDField()
    workflow = CharField()
    definition = IntegerField()
    version = IntegerField(help_text="The number of the version that the instance runs on.")
    version_hash = CharField()
    status = _one_of(Status)
    flow_status = CharField(allow_blank=True)


class ProgressGuardSerializer(Shape):
    to = CharField()
    expression = CharField(allow_null=True, help_text=_INSPECT)
    result = BooleanField()


class ProgressStepSerializer(Shape):
    node = CharField()
    label = CharField()  # type: ignore[assignment]
    type = _one_of(NodeType)
    action_type = CharField(allow_null=True)
    status = _one_of(StepStatus)
    visits = IntegerField(help_text="How often it was entered. The other keys tell of the last time.")
    started_at = DateTimeField(allow_null=True)
    ended_at = DateTimeField(allow_null=True)
    duration_ms = IntegerField(allow_null=True)
    scheduled_for = DateTimeField(allow_null=True, help_text="When a delay ends, or an action is tried again.")
    due_at = DateTimeField(allow_null=True)
    tries = IntegerField()
    input = Anything(required=True, help_text=f"For an action: {_INSPECT}")
    output = Anything(required=True, help_text=f"For an action: {_INSPECT}")
    error = CharField(allow_null=True)
    guards = ProgressGuardSerializer(many=True)
    compensated = BooleanField()


class ProgressTriggerSerializer(Shape):
    type = ChoiceField(["manual", "event", "cron"])
    name = CharField(allow_null=True)
    changes = Anything(required=True, help_text=_INSPECT)


class ProgressSerializer(_Heading):
    trigger = ProgressTriggerSerializer()
    initiator = CharField(allow_null=True)
    started_at = DateTimeField()
    ended_at = DateTimeField(allow_null=True)
    duration_ms = IntegerField(allow_null=True)
    error = CharField(allow_null=True)
    retry_of = UUIDField(allow_null=True)
    retried_as = UUIDField(allow_null=True)
    steps = ProgressStepSerializer(many=True, help_text="Every node, in topological order.")


class PreviewNodeSerializer(Shape):
    key = CharField()
    type = _one_of(NodeType)
    label = CharField()  # type: ignore[assignment]
    x, y, width, height = _place(), _place(), _place(), _place()
    status = _one_of(StepStatus)
    visits = IntegerField()
    context = Object(required=True, help_text="As the last visit left it.")  # type: ignore[assignment]


class PreviewEdgeSerializer(Shape):
    to = CharField()
    label = CharField(allow_blank=True)  # type: ignore[assignment]
    expression = CharField(allow_null=True, help_text=_INSPECT)
    label_x, label_y = _place(), _place()
    from_side = CharField(allow_null=True)
    to_side = CharField(allow_null=True)
    taken = IntegerField(help_text="How often it was crossed.")

    def get_fields(self) -> dict[str, Any]:
        return {"from": CharField(), **super().get_fields()}


class PreviewSerializer(_Heading):
    nodes = PreviewNodeSerializer(many=True)
    edges = PreviewEdgeSerializer(many=True)
    visited = _keys("In the order of their first entry.")
    open = _keys("Where the instance waits.")
    transitions = ChoiceSerializer(many=True, help_text="What you can do now.")
    xml = CharField(allow_null=True, help_text=_INSPECT)
