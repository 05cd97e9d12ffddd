"""The screens that change nothing: the trail, its exports, evidence and verification."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.handlers.asgi import ASGIRequest
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from workflows.audit import checkpoints, keys
from workflows.audit.models import Operation, TrailRow
from workflows.backoffice.audit import downloads, evidence_page, exports, operations, packs, sealing, search, trail
from workflows.backoffice.audit.evidence import Evidence
from workflows.backoffice.audit.forms import FilterForm
from workflows.backoffice.audit.screens import AuditScreens, attachment, refreshing, scope_of
from workflows.core.errors import Refused
from workflows.jobs.models import Lane
from workflows.runtime.models import Instance


def _cursor(row: TrailRow) -> str:
    return f"{row.at.astimezone(UTC):%Y%m%d%H%M%S%f}_{row.id}"


def _after(cursor: str) -> tuple[datetime, int] | None:
    if not cursor:
        return None
    with suppress(ValueError):
        at, key = cursor.split("_")
        if abs(int(key)) < 2**63:
            return datetime.strptime(at, "%Y%m%d%H%M%S%f").replace(tzinfo=UTC), int(key)
    raise BadRequest


def _instead(request: HttpRequest, field: str, value: Any) -> str:
    """The address with this filter in place of the search text."""
    query: dict[str, Any] = {name: text for name, text in request.GET.items() if name not in ("q", "after")}
    return f"?{urlencode(query | {field: value})}"


def _crowded(scope: search.Scope, text: str) -> int:
    """How many requests are listed, if more than these have the entity id."""
    most = search.MOST_REQUESTS
    return most if text and search.requests(scope, text)[most:].exists() else 0


async def _in_turn(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read a plain iterator to its end before it sent anything."""
    following = sync_to_async(lambda: next(chunks, None))
    while (chunk := await following()) is not None:
        yield chunk


def last_verification() -> Operation | None:
    return Operation.objects.filter(kind=Operation.Kind.VERIFY).order_by("pk").last()


class TrailAdmin(AuditScreens):
    routes = (("", "changelist"), ("export.<slug:extension>", "export"), ("progress", "progress"))

    def get_urls(self) -> list[URLPattern]:
        return [
            *super().get_urls(),
            path("evidence/<uuid:key>/", self._guarded("evidence"), name="signoff_audit_evidence"),
            path("evidence/<uuid:key>/pack.zip", self._guarded("pack"), name="signoff_audit_pack"),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        scope = scope_of(request)
        form = FilterForm(request.GET, scope)
        after = _after(request.GET.get("after", ""))
        rows, more = search.page(scope, form.filters(), after) if form.is_valid() else ([], False)
        return self.page(
            request,
            "trail",
            _("Audit trail"),
            form=form,
            others=[(each.label, _instead(request, each.field, each.value)) for each in form.meanings[1:]],
            crowded=rows and _crowded(scope, form.filters().request),
            items=trail.items(scope, rows),
            older=_cursor(rows[-1]) if more else "",
            paged=bool(after),
            formats=list(exports.FORMATS),
            behind=sealing.backlog() if scope.everything else 0,
        )

    def export_view(self, request: HttpRequest, extension: str) -> Any:
        if (kind := exports.FORMATS.get(extension)) is None:
            raise Http404
        form = FilterForm(request.GET, scope_of(request))
        if not form.is_valid():
            return HttpResponseRedirect(f"{self.url('changelist')}?{request.GET.urlencode()}")
        write = partial(kind.write, scope_of(request), form.filters())
        chunks = downloads.watched(write, request.user, request.GET.get("watch", ""))
        return StreamingHttpResponse(
            _in_turn(chunks) if isinstance(request, ASGIRequest) else chunks,
            content_type=kind.content_type,
            headers=attachment(f"audit-{timezone.localdate()}.{extension}"),
        )

    def progress_view(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST":
            return JsonResponse({"key": downloads.begin(request.user).pk})
        download = get_object_or_404(downloads.find(request.user, request.GET.get("watch", "")))
        return JsonResponse({"percent": download.percent, "ended": bool(download.ended_at)})

    def _with_evidence(self, request: HttpRequest, key: UUID, answer: Any) -> HttpResponse:
        audited = Instance.objects.filter(definition__in=scope_of(request).workflows)
        instance = get_object_or_404(audited.select_related("company", "definition"), pk=key)
        try:
            return answer(Evidence(instance))  # type: ignore[no-any-return]
        except Refused as refusal:
            return self.page(request, "unavailable", _("Evidence"), problem=refusal.detail)

    def evidence_view(self, request: HttpRequest, key: UUID) -> HttpResponse:
        def answer(evidence: Evidence) -> HttpResponse:
            about = {"now": timezone.now(), "key": keys.name(keys.private().public_key())}
            return self.page(request, "evidence", _("Evidence"), **evidence_page.context(evidence), **about)

        return self._with_evidence(request, key, answer)

    def pack_view(self, request: HttpRequest, key: UUID) -> HttpResponse:
        headers = attachment(f"evidence-{key}.zip")
        return self._with_evidence(
            request, key, lambda found: HttpResponse(packs.build(found), "application/zip", headers=headers)
        )


class VerificationAdmin(AuditScreens):
    """Every auditor gets the public key. The rest spans companies, and is for those who audit them all."""

    routes = (("", "changelist"), ("public-key.pem", "key"), ("latest.json", "latest"))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        whole = scope_of(request).everything
        if request.method == "POST":
            if not whole:
                raise PermissionDenied
            operations.begin(Operation.Kind.VERIFY, request.user)
            return HttpResponseRedirect(request.path)
        try:
            trusted = keys.trusted()
        except Refused as refusal:
            return self.page(request, "unavailable", _("Verification"), problem=refusal.detail)
        context: dict[str, Any] = {"key": keys.name(trusted[0]), "whole": whole, "operation": None}
        if whole:
            latest = checkpoints.latest()
            context |= {
                "operation": last_verification(),
                "checkpoint": latest and checkpoints.read(latest, trusted),
                "behind": sealing.backlog(),
                "service": Lane.objects.filter(pk=sealing.SERVICE).first(),
            }
        return refreshing(self.page(request, "verification", _("Verification"), **context), context["operation"])

    def key_view(self, request: HttpRequest) -> HttpResponse:
        try:
            pem = keys.pem(keys.private().public_key())
        except Refused:
            return HttpResponseRedirect(self.url("changelist"))
        return HttpResponse(pem, "application/x-pem-file", headers=attachment("signoff-public-key.pem"))

    def latest_view(self, request: HttpRequest) -> HttpResponse:
        if not scope_of(request).everything:
            raise PermissionDenied
        if (latest := checkpoints.latest()) is None:
            raise Http404
        name = f"checkpoint-{latest.number}.json"
        return HttpResponse(checkpoints.as_file(latest), "application/json", headers=attachment(name))
