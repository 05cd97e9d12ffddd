"""The routes that move running instances to another version."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workflows import engine
from workflows.api.base import ApiView
from workflows.api.inputs import Input, Key, Object, Text
from workflows.api.problems import ProblemSerializer, problem_json
from workflows.api.serializers import InstanceSerializer, Shape, instance_json
from workflows.runtime import callers


class MigrateInput(Input):
    version = Key(required=False, allow_null=True, help_text="A published version's number or hash. Else the live one.")
    mapping = Object(help_text="From old node keys to new ones. A node that is left out keeps its key.")
    reason = Text()
    dry_run = serializers.BooleanField(required=False, help_text="Answers what would happen, and changes nothing.")


class MigrateManyInput(MigrateInput):
    instances = serializers.ListField(child=serializers.CharField(), help_text="Their ids.")


class MigrationSerializer(Shape):
    dry_run = serializers.BooleanField()
    moved = serializers.BooleanField(help_text="False when it was on that version already.")
    nodes = serializers.DictField(child=serializers.CharField(), help_text="Each open node's old key, to its new one.")
    votes_kept = serializers.IntegerField()
    votes_dropped = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField(), help_text="What happens, in sentences.")


class MigratedSerializer(InstanceSerializer):
    migration = MigrationSerializer()


class MigratedItemSerializer(Shape):
    instance = MigratedSerializer(allow_null=True)
    problem = ProblemSerializer(allow_null=True)


class MigratedBatchSerializer(Shape):
    results = MigratedItemSerializer(many=True, help_text="One for each id, in order: its instance or its problem.")


def _migrated_json(run: engine.Migration) -> dict[str, Any]:
    told = {name: getattr(run, name) for name in ("dry_run", "moved", "votes_kept", "votes_dropped", "notes")}
    return instance_json(run) | {"migration": told | {"nodes": dict(run.moves)}}


class Migrate(ApiView):
    @extend_schema(summary="Move to another version", request=MigrateInput, responses=MigratedSerializer)
    def post(self, request: Request, id: str) -> Response:
        """Needs the manage permission. An instance that cannot move safely is a 409 that says why."""
        return Response(_migrated_json(engine.migrate(self.held(id), **self.read(MigrateInput), user=self.user)))


class MigrateMany(ApiView):
    @extend_schema(
        summary="Move many to another version",
        operation_id="instances_migrate_many",
        request=MigrateManyInput,
        responses=MigratedBatchSerializer,
    )
    def post(self, request: Request) -> Response:
        """One that is refused leaves the others moved."""
        given = self.read(MigrateManyInput)
        keys = given.pop("instances")
        held = [key for key in keys if self.holds(key)]
        outcomes = dict(zip(held, engine.migrate_many(held, **given, user=self.user), strict=True))
        results = [
            {"instance": None, "problem": problem_json(each)}
            if isinstance(each, engine.Refused)
            else {"instance": _migrated_json(each), "problem": None}
            for each in (outcomes.get(key) or callers.not_found() for key in keys)
        ]
        return Response({"results": results})
