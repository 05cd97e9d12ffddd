"""Keyset paging: a page costs the same however far down it lies, and rows added meanwhile shift nothing."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from django.core import signing
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from workflows.core.fields.problems import refusal

USUAL, MOST = 50, 200
_NEARBY = 256

PAGE_PARAMETERS = [
    OpenApiParameter("limit", {"type": "integer", "minimum": 1, "maximum": MOST, "default": USUAL}),
    OpenApiParameter("cursor", str, description="Set by the `next` link."),
]


@cache
def page_of(item: type[serializers.Serializer[Any]]) -> Any:
    """The schema of a list of these."""
    fields = {"results": item(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(item.__name__.removesuffix("Serializer") + "Page", fields)


def _limit(text: str) -> int:
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MOST):
        raise refusal({("limit",): _("Must be a whole number from 1 to %d.") % MOST})
    return int(text)


def _beyond(order: Sequence[str], values: Sequence[str]) -> Q:
    name, way = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    past = Q(**{f"{name}__{way}": values[0]})
    if len(order) == 1:
        return past
    # The first, redundant bound is the one that an index can seek to.
    return Q(**{f"{name}__{way}e": values[0]}) & (past | _beyond(order[1:], values[1:]))


def _signer(rows: QuerySet[Any, Any], order: Sequence[str]) -> signing.Signer:
    return signing.Signer(salt=f"signoff.cursor:{rows.model._meta.label}:{','.join(order)}")


def _window(
    request: Request, rows: QuerySet[Any, Any], order: Sequence[str], usual: int, size: int = 0
) -> tuple[Any, int]:
    """The page's rows and one more, or `size` rows, and the page's size."""
    limit = _limit(request.query_params.get("limit") or str(usual))
    if cursor := request.query_params.get("cursor"):
        try:
            rows = rows.filter(_beyond(order, _signer(rows, order).unsign_object(cursor)))
        except signing.BadSignature:
            raise refusal({("cursor",): _("Not a cursor of this list. Follow the `next` link as it is.")}) from None
    return rows.order_by(*order)[: size or limit + 1], limit


def first(request: Request, sources: Sequence[QuerySet[Any]], order: Sequence[str]) -> set[Any]:
    """The keys of the first rows of each source, among which the page of them all lies."""
    return {key for rows in sources for key in _window(request, rows.values_list("pk", flat=True), order, USUAL)[0]}


def first_nearby(
    request: Request, rows: QuerySet[Any], order: Sequence[str], pick: Callable[[list[Any]], set[Any]]
) -> set[Any] | None:
    """Those that `pick` takes from the next few hundred keys. None unless the page lies among them."""
    window, limit = _window(request, rows.values_list("pk", flat=True), order, USUAL, _NEARBY)
    picked = pick(keys := list(window))
    return picked if len(picked) > limit or len(keys) < _NEARBY else None


def cut(
    request: Request, rows: QuerySet[Any, Any], order: Sequence[str], usual: int = USUAL
) -> tuple[list[Any], str | None]:
    """The rows of the page that the request asks for, and the address of the next."""
    window, limit = _window(request, rows, order, usual)
    found = list(window)
    if len(found) <= limit:
        return found, None
    last = [str(getattr(found[limit - 1], name.lstrip("-"))) for name in order]
    return found[:limit], replace_query_param(
        request.build_absolute_uri(), "cursor", _signer(rows, order).sign_object(last)
    )
