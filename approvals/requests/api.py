"""The requester's part of the HTTP API: attachments, and the route of a request that has not been sent."""

from typing import Any
from uuid import UUID

from django.http import FileResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from approvals.requests import files
from workflows import conf
from workflows.api.base import ApiView
from workflows.api.inputs import Input, Key, Object
from workflows.attachments import uploads
from workflows.core.fields.problems import refusal
from workflows.core.limits import KIB
from workflows.core.simulation import Route
from workflows.definitions.models import Definition
from workflows.runtime import simulator, starting
from workflows.runtime.store.database import Database


class AttachmentSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(help_text="The value for a File field.")
    name = serializers.CharField()
    size = serializers.IntegerField(help_text="In bytes.")
    sha256 = serializers.CharField()


class RouteInput(Input):
    workflow = Key(help_text="Its name, slug or id.")
    entity_id = Key(required=False, allow_null=True, allow_blank=True)
    context = Object()  # type: ignore[assignment]


class Attachments(ApiView):
    parser_classes = (MultiPartParser,)  # type: ignore[assignment]

    def body_limit(self) -> int:
        # The file, and the multipart wrapping around it.
        return conf.limits().upload_bytes + 4 * KIB

    @extend_schema(
        summary="Upload a file",
        request={"multipart/form-data": inline_serializer("Upload", {"file": serializers.FileField()})},
        responses={201: AttachmentSerializer},
    )
    def post(self, request: Request) -> Response:
        if len(sent := request.FILES.getlist("file")) != 1:
            raise refusal({("file",): _("Send one file, as the multipart/form-data part of this name.")})
        kept = uploads.store(sent[0], company_id=self.company.pk, user=self.user)
        return Response({"id": kept.pk, "name": kept.name, "size": kept.size, "sha256": kept.sha256}, status=201)


class AttachmentContent(ApiView):
    @extend_schema(summary="Download a file", responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: UUID) -> FileResponse:
        return files.download(files.find(self.user, id, self.scope))


class RoutePreview(ApiView):
    @extend_schema(summary="Preview the route of a new request", request=RouteInput, responses=Route)
    def post(self, request: Request) -> Response:
        given = self.read(RouteInput)
        place = starting.place_of(Database(), given["workflow"], self.scope, self.user)
        definition = Definition.objects.select_related("company").get(pk=place.definition_id)
        route = simulator.route(definition, given.get("context"), user=self.user, entity_id=given.get("entity_id"))
        return Response(route)
