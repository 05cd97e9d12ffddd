"""Trying a change before it is published: the diff, the simulator and backtests."""

from typing import Any

from django.http import Http404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from designer.api.base import DefinitionView
from workflows.api.inputs import Input, Key, Object, Text
from workflows.api.serializers import Shape
from workflows.core.errors import Refused
from workflows.definitions import access, comparing
from workflows.definitions.access import OVERSEEING
from workflows.definitions.models import Definition
from workflows.runtime import backtests, ids, simulator


def _version(usual: str) -> Key:
    return Key(required=False, allow_null=True, help_text=f"A number, a hash, `live` or `draft`. By default {usual}.")


def _objects(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.DictField(), **options)


class SourceInput(Input):
    xml = Text(trim_whitespace=False, help_text="XML that need not be saved, in place of a version.")
    version = _version("the draft, else the live version")


class DiffInput(SourceInput):
    base = _version("the live version")


class ChangeSerializer(Shape):
    kind = serializers.CharField(help_text="`added`, `removed` or `changed`.")
    subject = serializers.CharField(help_text="Such as `field`, `approver`, `guard`, `sla`, `sql` or `policy`.")
    place = serializers.CharField(help_text="The part that it is in, as a heading.")
    text = serializers.CharField()
    before = serializers.CharField(allow_blank=True)
    after = serializers.CharField(allow_blank=True)
    node = serializers.CharField(allow_null=True)
    edge = serializers.DictField(child=serializers.CharField(allow_blank=True), allow_null=True)
    whole = serializers.BooleanField(help_text="Whether the node or transition itself was added or removed.")


class DiffSerializer(Shape):
    changes = ChangeSerializer(many=True)
    nodes = serializers.DictField(child=serializers.CharField(), help_text="From a node's key to its kind of change.")
    edges = _objects(help_text="Each has `from`, `to`, `label` and `kind`.")


class SimulateInput(SourceInput):
    context = Object(help_text="The values at the start.")  # type: ignore[assignment]
    initiator = Key(required=False, allow_null=True, allow_blank=True, help_text="By default the caller.")
    entity_id = Key(required=False, allow_null=True, allow_blank=True)
    at = Text(help_text="When it starts, in ISO 8601. Send the `at` of the first answer again with each further act.")
    people = serializers.ListField(child=Object(), required=False, help_text="In place of the company's people.")
    results = Object(help_text="What actions return, by node.")
    acts = serializers.ListField(child=Object(), required=False, help_text="What happens after the start, in order.")
    scenario = Text(help_text="A name. The answer then has the run as a `<Scenario>` too.")


class SimulationSerializer(Shape):
    status = serializers.CharField(allow_null=True, help_text="Null when the start is refused.")
    flow_status = serializers.CharField(allow_blank=True)
    at = serializers.DateTimeField()
    now = serializers.DateTimeField()
    context = Object(required=True)  # type: ignore[assignment]
    path = serializers.ListField(child=serializers.CharField(), help_text="The keys of the nodes entered.")
    edges = _objects(help_text="The transitions crossed.")
    guards = _objects(help_text="Each condition that was evaluated, with its result.")
    events = _objects()
    open = _objects(help_text="The steps at which it waits, with each person's choices.")
    route = Object(required=True, help_text="What follows if everybody approves.")
    acts = _objects(help_text="Those that were carried out.")
    refusal = Object(required=True, help_text="Why the start, or the next act, was refused.")
    scenario = serializers.CharField(allow_null=True)


class BacktestInput(SourceInput):
    last = serializers.IntegerField(required=False, allow_null=True, min_value=1, help_text="Only the newest so many.")


class ExampleSerializer(Shape):
    instance = serializers.UUIDField()
    before = serializers.ListField(child=serializers.CharField(), help_text="Its steps on the live version.")
    after = serializers.ListField(child=serializers.CharField())
    detail = serializers.CharField(allow_blank=True, help_text="Why an act would be refused.")


class DifferenceSerializer(Shape):
    kind = serializers.CharField()
    node = serializers.CharField()
    role = serializers.CharField(allow_null=True)
    user = serializers.CharField(allow_null=True)
    count = serializers.IntegerField()
    text = serializers.CharField()
    examples = ExampleSerializer(many=True)


class BacktestSerializer(Shape):
    id = serializers.UUIDField()
    status = serializers.CharField(help_text="`running`, `done` or `failed`.")
    hash = serializers.CharField(help_text="Of the XML that is tested.")
    live_hash = serializers.CharField()
    total = serializers.IntegerField()
    done = serializers.IntegerField()
    tested = serializers.IntegerField()
    differing = serializers.IntegerField()
    skipped = serializers.IntegerField(help_text="Instances that can no longer be replayed.")
    summary = serializers.CharField()
    groups = DifferenceSerializer(many=True, help_text="The largest first.")
    error = serializers.CharField(allow_null=True)


def _source(definition: Definition, given: dict[str, Any]) -> str:
    """Takes `xml` and `version` out of the body, and gives the XML that they mean."""
    xml, version = given.pop("xml", None), given.pop("version", None)
    if xml is not None and version:
        raise Refused("invalid", _("Give the XML or a version, not both."))
    if xml is not None:
        return str(xml)
    return comparing.version(definition, version or ("draft" if definition.draft_id else "live")).xml


class Diff(DefinitionView):
    @extend_schema(request=DiffInput, responses=DiffSerializer)
    def post(self, request: Request, key: str) -> Response:
        """What differs in meaning from `base`. Layout, spelling and scenarios do not count."""
        definition, given = self.definition(key), self.read(DiffInput)
        base = comparing.version(definition, given.get("base") or "live")
        return Response(comparing.compare(base, _source(definition, given)))


class Simulate(DefinitionView):
    @extend_schema(request=SimulateInput, responses=SimulationSerializer)
    def post(self, request: Request, key: str) -> Response:
        """Plays a request with the company's people. Nothing is stored, sent or executed."""
        definition, given = self.definition(key), self.read(SimulateInput)
        xml, name = _source(definition, given), given.pop("scenario", None)
        script = {part: value for part, value in given.items() if value}
        run = simulator.simulate(definition, script, user=self.user, xml=xml)
        scenario = name and simulator.scenario(definition, script, name=name, user=self.user, xml=xml)
        return Response(run | {"scenario": scenario or None})


class Backtests(DefinitionView):
    @extend_schema(request=BacktestInput, responses={200: BacktestSerializer, 202: BacktestSerializer})
    def post(self, request: Request, key: str) -> Response:
        """Replays past instances. A long run answers 202, and goes on in the worker."""
        definition, given = self.definition(key), self.read(BacktestInput)
        test = backtests.start(definition, user=self.user, xml=_source(definition, given), last=given.get("last"))
        return Response(backtests.report(test), status=200 if test.ended_at else 202)


class OneBacktest(DefinitionView):
    @extend_schema(responses=BacktestSerializer)
    def get(self, request: Request, key: str, id: str) -> Response:
        """Its progress, and what it has found so far."""
        definition = self.definition(key)
        access.require(self.user, definition, *OVERSEEING)
        if not ((parsed := ids.parse(id)) and (test := definition.backtests.filter(pk=parsed).first())):
            raise Http404
        return Response(backtests.report(test))
