"""The routes that start and change instances. Each hands its body to one call of the engine."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workflows import engine
from workflows.api.base import ApiView
from workflows.api.inputs import Anything, Input, Key, Object, Text
from workflows.api.problems import ProblemSerializer, problem_json
from workflows.api.serializers import BatchSerializer, InstanceSerializer, Shape, batch_json, instance_json
from workflows.runtime import arguments, visibility


def _key(help_text: str) -> Key:
    return Key(required=False, allow_null=True, allow_blank=True, help_text=help_text)


class EntityInput(Input):
    entity_type = Text(help_text="By default the workflow's.")
    entity_id = _key("The record that the request is about.")


class StartItemInput(EntityInput):
    context = Object(help_text="The start fields.")  # type: ignore[assignment]
    initiator = _key("Somebody else to start it for. Needs the manage permission.")


class StartInput(StartItemInput):
    workflow = Key(help_text="A workflow's id, name or slug.")


class Start(ApiView):
    @extend_schema(summary="Start an instance", request=StartInput, responses={201: InstanceSerializer})
    def post(self, request: Request) -> Response:
        run = engine.start(**self.read(StartInput), user=self.user, company=self.scope, remote=True)
        return Response(instance_json(run), status=201)


class StartManyInput(Input):
    workflow = Key(help_text="A workflow's id, name or slug.")
    items = StartItemInput(many=True)


class StartMany(ApiView):
    @extend_schema(summary="Start many instances", request=StartManyInput, responses=BatchSerializer)
    def post(self, request: Request) -> Response:
        """An item that is refused leaves the others standing."""
        results = engine.start_many(**self.read(StartManyInput), user=self.user, company=self.scope, remote=True)
        return Response(batch_json(results))


class EventInput(EntityInput):
    event = serializers.CharField(help_text="The name that triggers listen for.")
    data = Object(help_text="Becomes the context.")  # type: ignore[assignment]
    changes = Anything(help_text="What an update changed. Workflows read it as `Changes`.")


class EmittedSerializer(Shape):
    instances = InstanceSerializer(many=True)
    refused = serializers.DictField(child=ProblemSerializer(), help_text="By the workflow that could not start.")


class Events(ApiView):
    @extend_schema(summary="Send an event", request=EventInput, responses=EmittedSerializer)
    def post(self, request: Request) -> Response:
        """Starts every active workflow of the company whose trigger applies."""
        emitted = engine.emit(**self.read(EventInput), user=self.user, company=self.company, remote=True)
        refused = {workflow: problem_json(refusal) for workflow, refusal in emitted.refused.items()}
        return Response({"instances": [instance_json(run) for run in emitted], "refused": refused})


class ReasonInput(Input):
    reason = Text(help_text="It goes into the audit trail.")


class RetryStartInput(ReasonInput):
    failed_start = serializers.CharField(help_text="From the problem document, or from `instances/failed-starts`.")


class RetryStart(ApiView):
    @extend_schema(
        summary="Try a failed start again",
        operation_id="instances_retry_start",
        request=RetryStartInput,
        responses={201: InstanceSerializer, 204: None},
    )
    def post(self, request: Request) -> Response:
        """Answers 204 if it came from an event whose trigger turns out not to apply."""
        body = self.read(RetryStartInput)
        key = arguments.instance(body.pop("failed_start"))
        self.one(visibility.failed_starts(self.user).filter(pk=key), "definition__company")
        run = engine.retry_start(key, **body, user=self.user)
        return Response(instance_json(run), status=201) if run else Response(status=204)


def _command(call: Any, shape: type[Input], summary: str, about: str = "", status: int = 200) -> type[ApiView]:
    """The route of an engine call that takes an instance's id and the body's keys."""

    class Command(ApiView):
        @extend_schema(
            summary=summary,
            description=about,
            request=shape,
            responses={status: InstanceSerializer},
        )
        def post(self, request: Request, id: str) -> Response:
            body = self.read(shape)
            return Response(instance_json(call(self.held(id), **body, user=self.user)), status=status)

    return Command


class PlaceInput(Input):
    node = Text(help_text="The key of an open node.")
    task = Text(help_text="A task's id. It holds the call to the round and the values that you saw.")


class ActInput(PlaceInput):
    comment = Text()
    data = Object(help_text="New values, within the transition's `Edits`.")  # type: ignore[assignment]
    override_reason = Text(help_text="To act on somebody else's task. Needs the manage permission.")


class ApproveInput(ActInput):
    decision = serializers.CharField(help_text="`Approve` or `Reject`.")


class TransitionInput(ActInput):
    label = serializers.CharField(help_text="The transition's `Label`, else its `To`.")  # type: ignore[assignment]


class UpdateInput(ReasonInput):
    data = Object(required=True, allow_null=False)  # type: ignore[assignment]


class CommentInput(Input):
    text = serializers.CharField()
    question = serializers.BooleanField(required=False, help_text="Puts it to the initiator.")


class AddApproverInput(PlaceInput):
    approver = Key(help_text="A username or a user's id.")
    reason = Text()


COMMANDS = {
    "approve": _command(engine.decide, ApproveInput, "Approve or reject", "Name the `task` or the `node`."),
    "transition": _command(engine.transition, TransitionInput, "Take a transition"),
    "cancel": _command(engine.cancel, ReasonInput, "Cancel", "For the initiator, and whoever manages the workflow."),
    "resume": _command(
        engine.resume, ReasonInput, "Resume", "Goes on from the failed step, or tries an incident again."
    ),
    "retry": _command(
        engine.retry, ReasonInput, "Retry", "Starts a Failed instance over. Answers with the new one.", 201
    ),
    "update": _command(
        engine.update, UpdateInput, "Correct values", "If a start field changes, the request goes round again."
    ),
    "comments": _command(engine.comment, CommentInput, "Add a comment"),
    "approvers": _command(engine.add_approver, AddApproverInput, "Make a gate wait for one more person"),
}
