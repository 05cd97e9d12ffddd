"""What the audit screens share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header

from workflows.audit.models import Operation
from workflows.backoffice.audit.search import Scope
from workflows.backoffice.screens import Screens, holds
from workflows.definitions.access import Right


def scope_of(request: HttpRequest) -> Scope:
    return request.__dict__.setdefault("signoff_audit", Scope(request.user))  # type: ignore[no-any-return]


def attachment(name: str) -> dict[str, Any]:
    return {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}


def refreshing(response: HttpResponse, operation: Operation | None) -> HttpResponse:
    """The page of an operation loads itself again until that has ended."""
    if operation and not operation.ended_at:
        response["Refresh"] = "2"
    return response


class AuditScreens(Screens):
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return holds(request, Right.AUDIT)

    def page(self, request: HttpRequest, template: str, title: Any, **context: Any) -> TemplateResponse:
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": title} | context
        return TemplateResponse(request, f"signoff/audit/{template}.html", context)
