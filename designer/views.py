"""The designer's page, and the routes that only it calls."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from approvals.pages import page
from designer import language, messages, pickers
from designer.api.base import DefinitionView
from designer.api.shapes import definition_json
from designer.assistant import endpoint
from workflows.api.base import ApiView
from workflows.api.inputs import Input, Object
from workflows.core import actions
from workflows.core.errors import Refused
from workflows.definitions import access, publishing
from workflows.directory import tenancy
from workflows.directory.names import storable
from workflows.runtime import arguments

_MOST_PARTS = 200


def _admin_url(definition_id: int) -> str:
    try:
        return reverse("admin:signoff_definitions_definition_change", args=[definition_id])
    except NoReverseMatch:
        return ""


@page
@require_safe
def designer(request: HttpRequest, key: str) -> HttpResponse:
    """`?company=slug` tells apart definitions of one name. `?instance=id` opens on that request."""
    user: Any = request.user
    company = tenancy.company_for(user, request.GET["company"]) if request.GET.get("company") else None
    definition = publishing.find(key=key, user=user, company=company)
    access.require(user, definition, *access.READING)
    urls = {
        "definition": reverse("signoff:api:definition", args=[definition.pk]),
        "validate": reverse("signoff:api:definition_validate"),
        "language": reverse("signoff:designer_language"),
        "designer": reverse("signoff:designer", args=[definition.pk]),
        "back": (user.is_staff and _admin_url(definition.pk)) or reverse("signoff:inbox"),
    }
    if instance := request.GET.get("instance"):
        urls["preview"] = reverse("signoff:api:instance_preview", args=[arguments.instance(instance)])
    if endpoint.is_set():
        urls["assistant"] = reverse("signoff:designer_assistant", args=[definition.pk])
    csrf = {"cookie": settings.CSRF_COOKIE_NAME, "token": get_token(request)}
    # The page asks for the findings once it has drawn.
    start = {"definition": definition_json(definition, (), user), "urls": urls, "csrf": csrf}
    return render(request, "signoff/designer/designer.html", {"definition": definition, "start": start})


@extend_schema(exclude=True)
class Language(ApiView):
    def get(self, request: Request) -> Response:
        return Response(language.describe())


class _AuthorView(DefinitionView):
    def company_of(self, key: str) -> int:
        """Reading a definition gives no right to list the company's people."""
        definition = self.definition(key)
        access.require(self.user, definition, access.Right.CHANGE)
        return definition.company_id


@extend_schema(exclude=True)
class Pickers(_AuthorView):
    def get(self, request: Request, key: str) -> Response:
        return Response(pickers.offered(self.company_of(key)))


@extend_schema(exclude=True)
class People(_AuthorView):
    def get(self, request: Request, key: str) -> Response:
        company_id, typed = self.company_of(key), request.query_params.get("q", "")[:200]
        return Response({"results": pickers.people(company_id, typed) if storable(typed) else []})


class PartInput(Input):
    tag = serializers.CharField()
    text = serializers.CharField(allow_blank=True)
    attributes = serializers.DictField(child=serializers.CharField(allow_blank=True))


class MessageInput(Input):
    action = serializers.CharField()
    text = serializers.CharField(allow_blank=True, default="")
    parts = serializers.ListField(child=PartInput(), max_length=_MOST_PARTS)
    values = Object()


@extend_schema(exclude=True)
class Message(DefinitionView):
    def post(self, request: Request, key: str) -> Response:
        definition, given = self.definition(key), self.read(MessageInput)
        if (action := actions.find(given["action"])) is None:
            raise Refused("invalid", _('There is no action type "%(name)s".') % {"name": given["action"][:200]})
        parts = tuple(actions.Payload(**part) for part in given["parts"])
        variables = messages.sample_built_ins(definition, self.user) | (given.get("values") or {})
        rendered = messages.render(action, actions.Payload(text=given["text"], children=parts), variables)
        return Response({"results": rendered})
