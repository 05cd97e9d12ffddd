"""What the directory's admin screens share: each change is checked, audited, and shown in the object's history."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import router, transaction
from django.db.models import PROTECT, Model, ProtectedError, Q, QuerySet, RestrictedError
from django.db.models.deletion import Collector, get_candidate_relations_to_delete
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from workflows.audit.models import Change
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.directory import history, labels
from workflows.directory.models import Company
from workflows.directory.models.companies import lock_directory, time_zones
from workflows.directory.scoping import CompanyAdmin, is_superuser


def time_zone_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(time_zones())]


class DirectoryAdmin(CompanyAdmin):
    def url(self, view: str, *args: Any) -> str:
        return reverse(f"{self.admin_site.name}:{self.url_name(view)}", args=args)

    def url_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def page(self, request: HttpRequest, template: str, title: Any, **context: Any) -> TemplateResponse:
        request.current_app = self.admin_site.name
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": title} | context
        return TemplateResponse(request, f"signoff/directory/{template}.html", context)

    def fetch(self, request: HttpRequest, object_id: str, *, to_change: bool = False) -> Any:
        obj = self.get_object(request, unquote(object_id))
        if obj is None:
            raise Http404
        if not (self.has_change_permission if to_change else self.has_view_permission)(request, obj):
            raise PermissionDenied
        return obj

    def everywhere(self, request: HttpRequest, *actions: str) -> bool:
        """Whether the user may do any of these in every company."""
        return is_superuser(request) or not Company.objects.exclude(pk__in=self.companies(request, *actions)).exists()

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        # The stock rule lets an address filter on any field or relation, and so probe what the list does not show.
        offered = [each if isinstance(each, str) else each.parameter_name for each in self.list_filter]  # type: ignore[union-attr]
        return any(lookup in (name, f"{name}__exact", f"{name}__id__exact", f"{name}__isnull") for name in offered)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field: Any = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and db_field.is_relation:
            # The cross beside a manager looks as if it clears the field, but would delete their account.
            field.widget.can_delete_related = False
        return field

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        model_admin = self

        class CheckedForm(form):  # type: ignore[misc,valid-type]
            def clean(self) -> Any:
                super().clean()
                try:
                    if not self.errors:
                        model_admin.check_form(request, self)
                except Refused as refusal:
                    self.add_error(None, refusal.detail)
                return self.cleaned_data

        return CheckedForm

    def check_form(self, request: HttpRequest, form: "forms.ModelForm[Any]") -> None:
        """Rules that depend on who asks. The fields are valid, and the instance still has its old values."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method != "POST":
            return super().changeform_view(request, *args, **kwargs)
        with transaction.atomic():
            # Two changes that are each fine could together make a cycle of managers, or a name twice.
            lock_directory()
            return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        form.values_before = history.stored(obj)
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        # A screen that saves through a function of the directory leaves the recording to that.
        if hasattr(form, "values_before"):
            history.record(form.instance, form.values_before, history.stored(form.instance), request.user)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        history.delete(obj, request.user)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        with transaction.atomic():
            for obj in queryset:
                self.delete_model(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts what goes with them. The stock page names it all: every row, and other companies' things."""
        objects = list(objs)
        forbidden = {str(obj) for obj in objects if not self.has_delete_permission(request, obj)}
        # The collector would load every row that protects them, such as all requests of a company.
        relations: Any = get_candidate_relations_to_delete(self.model._meta)
        guards = (each for each in relations if each.on_delete is PROTECT)
        held = (each.related_model._base_manager.filter(**{f"{each.field.name}__in": objects}) for each in guards)
        if kinds := {capfirst(str(rows.model._meta.verbose_name_plural)) for rows in held if rows.exists()}:
            return [], {}, forbidden, sorted(kinds)
        collector = Collector(router.db_for_write(self.model))
        try:
            collector.collect(objects)
        except (ProtectedError, RestrictedError) as error:
            return [], {}, forbidden, sorted({capfirst(str(each._meta.verbose_name_plural)) for each in error.args[1]})
        counts = Counter({model: len(found) for model, found in collector.data.items()})
        for doomed in collector.fast_deletes:
            if doomed.model._meta.model_name != "lookupkey" and not doomed.model._meta.auto_created:
                counts[doomed.model] += doomed.count()
        for model in +counts:
            hosts = model is not self.model and not model._meta.app_label.startswith("signoff")
            if hosts and self.admin_site.is_registered(model):
                allowed = self.admin_site.get_model_admin(model).has_delete_permission(request)
                forbidden |= set() if allowed else {str(model._meta.verbose_name)}
        summary = {model._meta.verbose_name_plural: count for model, count in (+counts).items()}
        return [str(obj) for obj in objects], summary, forbidden, []

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """The audit trail, which unlike the admin's log has values, imports and commands, and knows its companies."""
        obj: Model = self.fetch(request, object_id)
        own = (
            Q()
            if self.everywhere(request, "view", "change")
            else Q(company_id__in=self.companies(request, "view", "change"))
        )
        changes = Change.objects.filter(own, subject=history.subject(obj)).order_by("-id")
        page = Paginator(changes, 25).get_page(request.GET.get("p"))
        events = [
            (change, labels.of_change(change.type), [*history.differences(jsontext.loads(change.detail))])
            for change in page
        ]
        return self.page(request, "history", _("History"), original=obj, page=page, events=events)
