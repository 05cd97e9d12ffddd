"""What the screens on requests share: whose workflows they show, and that they edit no row."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import NoReverseMatch, URLPattern, path, reverse

from workflows.definitions.access import OVERSEEING, Right, permitted_ids
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.scoping import companies_with

MOST_COUNTED = 1000


def _workflows(request: HttpRequest, *rights: Right) -> list[int]:
    known: dict[tuple[Right, ...], list[int]] = request.__dict__.setdefault("signoff_workflows", {})
    if rights not in known:
        known[rights] = permitted_ids(request.user, *rights)
    return known[rights]


def overseen(request: HttpRequest) -> list[int]:
    """The workflows of which the user sees every request. Their own requests and tasks are in the inbox."""
    return _workflows(request, *OVERSEEING)


def managed(request: HttpRequest) -> list[int]:
    return _workflows(request, Right.MANAGE)


def holds(request: HttpRequest, *rights: Right) -> bool:
    """Anywhere. Every page's menu asks, so the costly look at single workflows comes last."""
    return bool(companies_with(request, *rights) or _workflows(request, *rights))


def capped(rows: QuerySet[Any, Any]) -> int:
    """At most one more than MOST_COUNTED. The rows keep their order, which may be what holds them to an index."""
    return len(rows.values_list("pk")[: MOST_COUNTED + 1])


def link(name: str, *args: Any) -> str:
    """Empty for a page that the host has left out."""
    try:
        return reverse(name, args=args)
    except NoReverseMatch:
        return ""


class Screens(DirectoryAdmin):
    """Has only the pages in `routes`: each an address, and the name of its method less `_view`."""

    routes: tuple[tuple[str, str], ...] = (("", "changelist"),)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return holds(request, *OVERSEEING)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [path(route, self._guarded(name), name=self.url_name(name)) for route, name in self.routes]

    def _guarded(self, name: str) -> Any:
        def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not self.has_view_permission(request):
                raise PermissionDenied
            request.current_app = self.admin_site.name
            return getattr(self, f"{name}_view")(request, **arguments)  # type: ignore[no-any-return]

        return self.admin_site.admin_view(view)

    def page(self, request: HttpRequest, template: str, title: Any, **context: Any) -> TemplateResponse:
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": title} | context
        return TemplateResponse(request, f"signoff/backoffice/{template}.html", context)
