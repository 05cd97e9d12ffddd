"""Every error as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.core.signals import got_request_exception
from django.db import OperationalError
from django.http import Http404, UnreadablePostError
from django.utils.translation import gettext as _
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workflows.api import inputs
from workflows.core.errors import Refused
from workflows.runtime.authored_sql import TransactionLost

logger = logging.getLogger("django.request")

MEDIA_TYPE = "application/problem+json"
EXPECTED = (Refused, exceptions.APIException, Http404, PermissionDenied, SuspiciousOperation, UnreadablePostError)

_CODES = {
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    415: "unsupported_media_type",
    429: "rate_limited",
}


class ProblemSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable. Programs should go by this.")
    detail = serializers.CharField(help_text="What went wrong and what to do, for people.")
    errors = serializers.DictField(  # type: ignore[assignment]
        child=serializers.CharField(), required=False, help_text="A message for each place, such as `lines.2.amount`."
    )


def _document(status: int, code: str, detail: str, **extra: Any) -> dict[str, Any]:
    return {**extra, "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}


def problem_json(refusal: Refused) -> dict[str, Any]:
    """Also the shape of an item that a batch refused."""
    return _document(refusal.status, refusal.code, refusal.detail, **refusal.extra)


def _describe(error: Exception) -> dict[str, Any]:
    match error:
        case Refused():
            return problem_json(error)
        case exceptions.ValidationError():
            return problem_json(inputs.invalid(error.detail))
        case exceptions.NotAuthenticated():
            return _document(401, "unauthenticated", _("Send 'Authorization: Bearer <token>', or sign in."))
        case exceptions.UnsupportedMediaType():
            detail = _("This route does not take that Content-Type. Send JSON as application/json.")
            return _document(415, _CODES[415], detail)
        case exceptions.APIException():
            return _document(error.status_code, _CODES.get(error.status_code, "invalid"), str(error.detail))
        case Http404():
            return _document(404, "not_found", _("There is no such thing, or it is not yours to see."))
        case PermissionDenied():
            return _document(403, "forbidden", str(error) or _("You are not allowed to do this."))
    return _document(400, "invalid", _("The request cannot be read: %s") % error)


def _answer(document: dict[str, Any], wait: int | None = None) -> Response:
    answer = Response(document, status=document["status"], content_type=MEDIA_TYPE)
    if answer.status_code == 401:
        answer["WWW-Authenticate"] = "Bearer"
    if wait:
        answer["Retry-After"] = str(wait)
    return answer


def response(error: Exception) -> Response:
    return _answer(_describe(error), getattr(error, "wait", None))


def crash(request: Request, error: Exception) -> Response:
    """Reports the error as Django would, and tells the caller nothing of its cause."""
    if isinstance(error, TransactionLost):
        return response(error.refusal)
    got_request_exception.send(sender=None, request=request._request)
    logger.error("Internal Server Error: %r", request.path, exc_info=error, extra={"request": request._request})
    if isinstance(error, OperationalError):
        detail = _("The database is busy or out of reach. Repeat the call, with the same Idempotency-Key.")
        answer = _answer(_document(503, "try_later", detail), wait=1)
    else:
        answer = _answer(_document(500, "server_error", _("Something went wrong on the server. It has been logged.")))
    answer._has_been_logged = True  # type: ignore[attr-defined]
    return answer
