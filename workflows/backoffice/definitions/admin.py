"""The list of workflows, and the routes to each one's pages. Every write goes through `definitions.publishing`."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from workflows.backoffice.definitions import backtesting, details, editing, history, permissions, review, simulating
from workflows.backoffice.definitions.page import Page
from workflows.core.errors import Refused
from workflows.definitions import access, publishing
from workflows.definitions.access import Right
from workflows.definitions.models import Definition, State
from workflows.directory.models import Company
from workflows.directory.names import storable
from workflows.directory.scoping import CompanyAdmin

# Each page's address below a workflow's own, its view, and its name after `admin:signoff_definitions_definition_`.
PAGES: list[tuple[str, Callable[..., HttpResponse], str]] = [
    ("change/", editing.edit, "change"),
    ("publish/", review.publish, "publish"),
    ("publish/backtests/", backtesting.start, "backtests"),
    ("publish/backtests/<uuid:id>/", backtesting.show, "backtest"),
    ("simulator/", simulating.simulate, "simulator"),
    ("history/", history.versions, "history"),
    ("history/<int:number>/", history.version, "version"),
    ("history/<int:number>/download/", history.download, "download"),
    ("permissions/", permissions.permissions, "permissions"),
    ("settings/", details.details, "details"),
]


class StateFilter(admin.SimpleListFilter):
    title = _("state")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        return [*State.choices, ("unpublished", _("Has an unpublished draft"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Definition]) -> QuerySet[Definition]:
        filters: dict[str | None, Q] = {
            State.DRAFT: Q(is_active=True, live=None),
            State.LIVE: Q(is_active=True, live__isnull=False),
            State.INACTIVE: Q(is_active=False),
            "unpublished": Q(draft__isnull=False),
        }
        return queryset.filter(filters.get(self.value(), Q()))


class CategoryFilter(admin.SimpleListFilter):
    """The stock filter would offer a link without text for the workflows that have no category."""

    title = _("category")
    parameter_name = "category"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        named = model_admin.get_queryset(request).exclude(category="").order_by("category")
        return [(name, name) for name in named.values_list("category", flat=True).distinct()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Definition]) -> QuerySet[Definition]:
        if (name := self.value()) is None:
            return queryset
        return queryset.filter(category=name) if storable(name) else queryset.none()


@admin.register(Definition)
class DefinitionAdmin(CompanyAdmin):
    list_display = ["workflow", "state", "live_version", "draft_version", "category", "company"]
    list_filter = [StateFilter, CategoryFilter, "company"]
    search_fields = ["name", "slug", "label", "entity_type"]
    ordering = ["name", "pk"]
    actions = ["activate", "deactivate"]

    class Media:
        css = {"all": ["signoff/css/tokens.css", "signoff/css/definitions.css"]}

    def _rights(self, actions: tuple[str, ...]) -> list[Right]:
        return [
            right for action in actions for right in (access.READING if action == "view" else [Right[action.upper()]])
        ]

    def permission_names(self, action: str) -> tuple[str, ...]:
        return tuple(self._rights((action,)))

    def allowed(self, request: HttpRequest, objects: QuerySet[Any], *actions: str) -> QuerySet[Any]:
        return objects.filter(pk__in=access.permitted_ids(request.user, *self._rights(actions)))

    def may(self, request: HttpRequest, obj: Any, *actions: str) -> bool:
        # A grant on one workflow opens the list too.
        granted = obj is None and actions != ("add",)
        return super().may(request, obj, *actions) or (
            granted and bool(access.permitted_ids(request.user, *self._rights(actions)))
        )

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request, obj) or (obj is None and self.has_add_permission(request))

    def has_publish_permission(self, request: HttpRequest) -> bool:
        return self.may(request, None, "publish")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        listed = super().get_queryset(request).select_related("company", "live", "draft")
        return listed.defer("live__xml", "draft__xml")

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(f"<object_id>/{route}", self._page(view), name=f"signoff_definitions_definition_{name}")
            for route, view, name in PAGES
        ]
        # The stock forms would write to a definition directly.
        return own + [each for each in super().get_urls() if str(each.name).endswith(("_changelist", "_add"))]

    def _page(self, view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        def serve(request: HttpRequest, object_id: str, **arguments: Any) -> HttpResponse:
            if (definition := self.get_object(request, object_id)) is None:
                raise Http404
            return view(Page(request, self.admin_site, definition), **arguments)

        return self.admin_site.admin_view(serve)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not (companies := self.companies(request, "add")):
            raise PermissionDenied
        return editing.add(request, self.admin_site, Company.objects.filter(pk__in=companies))

    @admin.display(description=_("workflow"), ordering="name")
    def workflow(self, definition: Definition) -> str:
        return str(definition)

    @admin.display(description=_("state"))
    def state(self, definition: Definition) -> str:
        return format_html('<span class="so-state so-state-{}">{}</span>', definition.state, definition.state.label)

    @admin.display(description=_("live version"))
    def live_version(self, definition: Definition) -> int | None:
        return definition.live.number if definition.live else None

    @admin.display(description=_("draft"))
    def draft_version(self, definition: Definition) -> str | None:
        if (draft := definition.draft) is None:
            return None
        return f"{draft.number} ({draft.author_name})" if draft.author_name else str(draft.number)

    @admin.action(description=_("Activate the selected workflows"), permissions=["publish"])
    def activate(self, request: HttpRequest, definitions: QuerySet[Definition]) -> None:
        count = self._switch(request, definitions, True)
        self.message_user(request, ngettext("Activated %d workflow.", "Activated %d workflows.", count) % count)

    @admin.action(description=_("Deactivate the selected workflows"), permissions=["publish"])
    def deactivate(self, request: HttpRequest, definitions: QuerySet[Definition]) -> None:
        count = self._switch(request, definitions, False)
        self.message_user(request, ngettext("Deactivated %d workflow.", "Deactivated %d workflows.", count) % count)

    def _switch(self, request: HttpRequest, definitions: QuerySet[Definition], is_active: bool) -> int:
        count = 0
        for definition in definitions.exclude(is_active=is_active):
            try:
                publishing.update(definition=definition, user=request.user, is_active=is_active)
                count += 1
            except Refused as refusal:
                self.message_user(request, f"{definition}: {refusal.detail}", "error")
        return count
