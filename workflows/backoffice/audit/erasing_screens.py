"""The screens for retention and erasure. Each shows what would go before it lets anything go."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _

from workflows.audit.models import Operation, Retention
from workflows.backoffice.audit import erasure, operations, retention
from workflows.backoffice.audit.forms import ErasureForm, PersonForm, RetentionForm
from workflows.backoffice.audit.screens import AuditScreens, refreshing, scope_of
from workflows.backoffice.audit.subjects import Subject
from workflows.backoffice.screens import MOST_COUNTED, capped
from workflows.core.errors import Refused
from workflows.definitions.models import Definition
from workflows.directory import references
from workflows.directory.scoping import companies_with, is_superuser


def _one(rows: QuerySet[Any], key: str) -> Any:
    if (found := rows.filter(pk=references.key(key, rows.model)).first()) is None:
        raise Http404
    return found


class RetentionAdmin(AuditScreens):
    """Auditors read the rules. Setting one takes a permission of its own, since it destroys data."""

    routes = (("", "changelist"), ("<str:key>/", "rule"))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(companies_with(request, retention.PERMISSION)) or super().has_view_permission(request)

    def _listed(self, request: HttpRequest) -> QuerySet[Definition]:
        own = Q(company__in=companies_with(request, retention.PERMISSION)) | Q(pk__in=scope_of(request).workflows)
        return Definition.objects.filter(own).select_related("company").order_by("company__name", "name")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        days, editable = (
            dict(Retention.objects.values_list("pk", "days")),
            companies_with(request, retention.PERMISSION),
        )
        rules = [(each, days.get(each.pk), each.company_id in editable) for each in self._listed(request)]
        return self.page(request, "retention", _("Retention"), rules=rules)

    def rule_view(self, request: HttpRequest, key: str) -> HttpResponse:
        definition = _one(self._listed(request), key)
        if definition.company_id not in companies_with(request, retention.PERMISSION):
            raise PermissionDenied
        form = RetentionForm(request.POST or None, initial={"days": retention.days_of(definition)}, label_suffix="")
        preview = None
        if form.is_valid():
            days = form.cleaned_data["days"]
            # Only the number that was previewed can be confirmed.
            if days is None or request.POST.get("confirm") == str(days):
                retention.set_days(definition, days, request.user)
                messages.success(request, _("The retention of %s is saved.") % definition)
                return HttpResponseRedirect(self.url("changelist"))
            count = capped(retention.due(definition, days).order_by("ended_at"))
            preview = {
                "days": days,
                "before": retention.cutoff(days),
                "requests": min(count, MOST_COUNTED),
                "more": count > MOST_COUNTED,
                "failed_starts": retention.failed_starts(definition, days).count(),
            }
        return self.page(request, "rule", _("Retention of %s") % definition, form=form, preview=preview, inner=True)


class ErasureAdmin(AuditScreens):
    """A person's data spans companies, so this is for superusers."""

    routes = (("", "changelist"), ("<str:key>/", "detail"))

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_superuser(request)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        form = PersonForm(request.POST or None, label_suffix="")
        if form.is_valid():
            try:
                erasure.check(form.cleaned_data["person"], request.user)
            except Refused as refusal:
                form.add_error("person", refusal.detail)
            else:
                begun = operations.begin(Operation.Kind.PREVIEW, request.user, form.cleaned_data["person"])
                return HttpResponseRedirect(self.url("detail", begun.pk))
        past = Operation.objects.filter(kind=Operation.Kind.ERASE).order_by("-pk")[:50]
        return self.page(request, "erasures", _("Erasure"), form=form, past=past)

    def detail_view(self, request: HttpRequest, key: str) -> HttpResponse:
        operation = _one(Operation.objects.filter(kind__in=(Operation.Kind.PREVIEW, Operation.Kind.ERASE)), key)
        previewed = operation.kind == Operation.Kind.PREVIEW and operation.ended_at and not operation.error
        form = ErasureForm(request.POST or None, label_suffix="")
        if previewed and form.is_valid():
            options = {"reason": form.cleaned_data["reason"], "partly": bool(operation.outcome["blocked"])}
            begun = operations.begin(Operation.Kind.ERASE, request.user, operation.person, **options)
            return HttpResponseRedirect(self.url("detail", begun.pk))
        context = {"operation": operation, "form": form, "previewed": previewed, "inner": True}
        if previewed:
            context["names"] = Subject(operation.person, thorough=False).names
        title = _("Preview of an erasure") if operation.kind == Operation.Kind.PREVIEW else _("Erasure")
        return refreshing(self.page(request, "erasure", title, **context), operation)
