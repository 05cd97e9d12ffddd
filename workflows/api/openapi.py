"""The OpenAPI document: Signoff's routes only, and the same whatever a host has set for its own."""

from functools import cache
from threading import Lock
from typing import Any, is_typeddict

from django.conf import settings
from django.urls import URLResolver, get_resolver, include, path
from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import build_parameter_type, resolve_type_hint
from drf_spectacular.settings import SPECTACULAR_DEFAULTS, patched_settings
from drf_spectacular.utils import OpenApiParameter
from rest_framework.settings import api_settings

from workflows.api import idempotency, problems
from workflows.api.inputs import Input
from workflows.api.login import BearerAuthentication, CookieAuthentication

_SETTINGS = {
    **{name: value for name, value in SPECTACULAR_DEFAULTS.items() if not name.startswith(("SERVE_", "DEFAULT_GEN"))},
    "TITLE": "Signoff",
    "VERSION": "1",
    "DESCRIPTION": (
        "Start approval workflows, decide on them and follow them. `signoff token USERNAME` prints a token. "
        "Errors are RFC 9457 problem documents with a stable `code`. Numbers are exact decimals."
    ),
    # Without the hook that names each enumeration, and so finds every `status` in conflict with the others.
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
_COMPANY = OpenApiParameter("X-Company", str, "header", description="A company's slug, for a user of several.")
_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "minLength": 1, "maxLength": idempotency.KEY_LENGTH},
    "header",
    description="A repeat with the same key is not done again, and gets the first answer.",
)
_building = Lock()


class _Bearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}


class _Cookie(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = CookieAuthentication
    name = "cookie"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "apiKey", "in": "cookie", "name": settings.SESSION_COOKIE_NAME}


class _Closed(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = Input
    match_subclasses = True

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        schema = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        return {**schema, "additionalProperties": False}


class RouteSchema(AutoSchema):
    """Adds what is true of every route."""

    def get_override_parameters(self) -> list[Any]:
        return [_COMPANY, _KEY] if self.method == "POST" else [_COMPANY]

    def _resolve_path_parameters(self, variables: Any) -> Any:
        """A part of a path without a converter is text. There is no model to guess its type from."""
        plain = [name for name in variables if f"<{name}>" in self.path_regex]
        typed = super()._resolve_path_parameters([name for name in variables if name not in plain])  # type: ignore[no-untyped-call]
        return typed + [build_parameter_type(name, {"type": "string"}, "path") for name in plain]

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        """The core describes its answers as TypedDicts."""
        if is_typeddict(shape := self.get_response_serializers()):
            return {"200": self._get_response_for_code(resolve_type_hint(shape), "200")}  # type: ignore[no-untyped-call]
        return super()._get_response_bodies(direction)

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            problem = self.resolve_serializer(problems.ProblemSerializer, "response").ref
            content = {problems.MEDIA_TYPE: {"schema": problem}}
            operation["responses"].setdefault("default", {"description": "Refused.", "content": content})
        return operation


class _Generator(SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        """`extend_schema` builds on the host's default schema class, so ours has to be slid in between the two."""
        view = super().create_view(callback, method, request)  # type: ignore[no-untyped-call]
        if extended := getattr(getattr(view, method.lower()), "kwargs", {}).get("schema"):
            default: Any = api_settings.DEFAULT_SCHEMA_CLASS
            ours = type("Between", (RouteSchema, default), {})
            self._set_schema_to_view(view, type("Schema", (extended, ours), {})())  # type: ignore[no-untyped-call]
        return view


@cache
def document(prefix: str, namespaces: tuple[str, ...], urlconf: str | None = None) -> dict[str, Any]:
    """For the routes of a URL namespace, which lie under `prefix`."""
    resolver: URLResolver = get_resolver(urlconf)
    for name in namespaces:
        resolver = resolver.namespace_dict[name][1]
    patterns = [path(prefix.lstrip("/"), include(resolver.url_patterns))]
    with _building, patched_settings(_SETTINGS | {"SCHEMA_PATH_PREFIX": prefix}):
        return _Generator(patterns=patterns).get_schema(public=True)  # type: ignore[no-any-return,no-untyped-call]
