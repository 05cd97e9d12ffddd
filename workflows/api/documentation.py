"""The routes that describe the others. They tell nothing of any company, and need no login."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from rest_framework.request import Request
from rest_framework.response import Response

from workflows.api import openapi
from workflows.api.base import ApiView
from workflows.core.errors import Refused

# Swagger UI's stylesheet holds its icons.
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class Schema(ApiView):
    authentication_classes = permission_classes = throttle_classes = ()  # type: ignore[assignment]
    schema = None  # type: ignore[assignment]

    def get(self, request: Request) -> Response:
        assert request.resolver_match
        prefix, namespaces = request.path.removesuffix("schema"), tuple(request.resolver_match.namespaces)
        return Response(openapi.document(prefix, namespaces, getattr(request, "urlconf", None)))


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    response = render(request, "signoff/api/docs.html", {"csrf": get_token(request)})
    response["Content-Security-Policy"] = _POLICY
    return response


docs.login_required = False  # type: ignore[attr-defined]


class Unknown(ApiView):
    schema = None  # type: ignore[assignment]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        hint = _("Routes have no trailing slash.") if request.path.endswith("/") else _("They are listed at 'docs'.")
        raise Refused("not_found", _("There is no such route.") + " " + hint)
