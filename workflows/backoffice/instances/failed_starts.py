"""Starts that failed and were kept. They can be read and retried, and nothing else."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from workflows import engine
from workflows.backoffice.instances.admin import MOST
from workflows.backoffice.screens import Screens, holds, managed
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.definitions.access import Right
from workflows.runtime import display, timeline, visibility
from workflows.runtime.authored_sql import TransactionLost
from workflows.runtime.models import FailedStart

_ERRORS_SHOWN = 5


class ReasonedActionForm(ActionForm):
    # The action asks for it: Django would answer a missing field with "No action selected".
    reason = forms.CharField(label=_("Reason"), required=False)


class RetriedFilter(admin.SimpleListFilter):
    title = _("state")
    parameter_name = "retried"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
        return [("no", _("Not retried")), ("yes", _("Retried"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[FailedStart]) -> QuerySet[FailedStart]:
        return queryset.filter(retried_at__isnull=self.value() == "no") if self.value() else queryset


@admin.register(FailedStart)
class FailedStartAdmin(Screens):
    routes = (("", "changelist"), ("<uuid:object_id>/change/", "change"))
    list_display = ("workflow", "entity", "cause", "failed_at", "outcome")
    list_filter = (RetriedFilter,)
    search_fields = ("entity_id", "error", "definition__name", "definition__label")
    ordering = ("-failed_at",)
    actions = ("retry",)
    action_form = ReasonedActionForm
    show_full_result_count = False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return holds(request, Right.MANAGE)

    def get_queryset(self, request: HttpRequest) -> QuerySet[FailedStart]:
        visible = visibility.failed_starts(request.user).filter(definition__in=managed(request))
        return visible.select_related("definition").defer("context", "changes")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": _("Failed starts")})

    def change_view(self, request: HttpRequest, object_id: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        rows = self.get_queryset(request).filter(pk=object_id)
        if (start := rows.first()) is None:
            raise Http404
        if request.method == "POST":
            self.retry(request, rows)
            return HttpResponseRedirect(request.path)
        names = timeline.names([start.initiator_id, start.submitted_by_id])
        return self.page(
            request,
            "failed_start",
            gettext("Failed start of %s") % start.definition,
            start=start,
            outcome=self.outcome(start),
            initiator=names.get(str(start.initiator_id)),
            sender=names.get(str(start.submitted_by_id)),
            data=display.json_text(jsontext.loads(start.context)),
        )

    @admin.display(description=_("workflow"))
    def workflow(self, start: FailedStart) -> str:
        return str(start.definition)

    @admin.display(description=_("entity"))
    def entity(self, start: FailedStart) -> str:
        return f"{start.entity_type} {start.entity_id}" if start.entity_id else ""

    @admin.display(description=_("cause"))
    def cause(self, start: FailedStart) -> str:
        return Truncator(start.error[:400]).chars(200)

    @admin.display(description=_("state"))
    def outcome(self, start: FailedStart) -> str:
        if start.retried_as is None:
            return gettext("Retried; its trigger did not apply") if start.retried_at else gettext("Not retried")
        url = reverse(f"{self.admin_site.name}:signoff_runtime_instance_change", args=[start.retried_as])
        return format_html('<a href="{}">{}</a>', url, gettext("Started"))

    @admin.action(description=_("Retry the selected starts"))
    def retry(self, request: HttpRequest, starts: QuerySet[FailedStart]) -> None:
        if not (reason := request.POST.get("reason", "").strip()):
            messages.error(request, gettext("Give a reason. It goes into the audit trail."))
            return
        waiting = list(starts.filter(retried_at=None).order_by("failed_at")[: MOST + 1])
        errors = []
        for start in waiting[:MOST]:
            try:
                engine.retry_start(start.pk, user=request.user, reason=reason)
            except (Refused, TransactionLost) as refusal:
                errors.append(f"{start.definition} {start.entity_id}".strip() + f": {refusal}")
        if done := len(waiting[:MOST]) - len(errors):
            messages.success(request, ngettext("Retried %d start.", "Retried %d starts.", done) % done)
        for error in errors[:_ERRORS_SHOWN]:
            messages.error(request, error)
        if left := len(errors[_ERRORS_SHOWN:]):
            messages.error(request, ngettext("%d more failed again.", "%d more failed again.", left) % left)
        if len(waiting) > MOST:
            messages.warning(request, gettext("Only the oldest %d were tried. Select the rest.") % MOST)
        if not waiting:
            messages.info(request, gettext("These have been retried already."))
