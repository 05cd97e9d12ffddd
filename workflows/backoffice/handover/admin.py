from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.http import HttpRequest, HttpResponse
from django.utils.http import urlencode
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows import conf
from workflows.backoffice.choosers import PersonInput
from workflows.backoffice.definitions.permissions import MEANINGS
from workflows.backoffice.handover.holdings import CHANGE_MEMBERSHIP, Holdings, Mention
from workflows.backoffice.handover.passing import Grants, Passing
from workflows.backoffice.models import Handover
from workflows.backoffice.screens import Screens, link
from workflows.definitions.access import Right
from workflows.definitions.models import Definition
from workflows.directory import access, tenancy
from workflows.directory.models import Company, Cover, Membership
from workflows.directory.scoping import companies_with
from workflows.runtime import display, timeline
from workflows.runtime.callers import display_name
from workflows.runtime.models import Task

_TASKS_SHOWN = 50


class LeaverForm(forms.Form):
    person = forms.CharField(label=_("Who is leaving"), help_text=_("A username."), max_length=255)
    company = forms.ModelChoiceField(Company.objects.none(), label=_("Company"), required=False, empty_label=None)

    def __init__(self, data: Any, companies: list[int]) -> None:
        super().__init__(data, label_suffix="")
        self.companies = Company.objects.filter(pk__in=companies).order_by("name")
        company: Any = self.fields["company"]
        company.queryset = self.companies
        if len(companies) == 1:
            company.widget = forms.HiddenInput()
        self.fields["person"].widget = PersonInput(companies, active=False)

    def clean(self) -> None:
        if self.errors:
            return
        data, model = self.cleaned_data, get_user_model()
        company = data["company"] = data["company"] or self.companies[0]
        people = model._default_manager.filter(access.belongs_to_any([company.pk]))
        data["leaver"] = people.filter(**{model.USERNAME_FIELD: data["person"]}).first()
        if data["leaver"] is None:
            self.add_error("person", gettext("Nobody in %s has this username.") % company)


class SuccessorForm(forms.Form):
    successor = forms.CharField(label=_("Successor"), help_text=_("A username."), max_length=255)

    def __init__(self, data: Any, holdings: Holdings) -> None:
        super().__init__(data, label_suffix="")
        self.holdings = holdings
        self.fields["successor"].widget = PersonInput([holdings.company.pk])
        self.fields["reason"] = forms.CharField(
            label=_("Reason"),
            help_text=_("It goes into the audit trail, where requesters can read it."),
            max_length=conf.limits().comment_length,
            widget=forms.Textarea({"rows": 2}),
        )

    def clean_successor(self) -> Any:
        successor = tenancy.find_user(self.cleaned_data["successor"], self.holdings.company)
        if successor is None:
            raise forms.ValidationError(gettext("Choose an active person of %s.") % self.holdings.company)
        if successor == self.holdings.leaver:
            raise forms.ValidationError(gettext("Choose somebody other than the person who is leaving."))
        return successor


@admin.register(Handover)
class HandoverAdmin(Screens):
    def _companies(self, request: HttpRequest) -> list[int]:
        return companies_with(request, Right.MANAGE, CHANGE_MEMBERSHIP)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self._companies(request))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        who = LeaverForm(request.GET or None, self._companies(request))
        if not who.is_valid():
            return self.page(request, "leaver", _("Handover"), form=who)
        holdings = Holdings(who.cleaned_data["leaver"], who.cleaned_data["company"], request.user)
        title = gettext("Handover of %s") % display_name(holdings.leaver)
        form = SuccessorForm(request.POST if request.method == "POST" else None, holdings)
        if form.is_valid():
            results = Passing(holdings, **form.cleaned_data).run()
            rows = [
                (result, self._address(result.subject)) for result in sorted(results, key=lambda result: result.moved)
            ]
            left = sum(not result.moved for result in results)
            return self.page(request, "handed_over", title, holdings=holdings, rows=rows, left=left)
        tasks = [
            (task, display.title(task.instance), timeline.step_title(task.instance.graph, task.node))
            for task in holdings.tasks[: _TASKS_SHOWN + 1]
        ]
        shown = {
            "tasks": tasks[:_TASKS_SHOWN],
            "more_tasks": len(tasks) > _TASKS_SHOWN,
            "rights": [(each, [MEANINGS[right][0] for right in rights]) for each, rights in holdings.rights.items()],
            "mentions": [(each, self._address(each)) for each in holdings.mentions],
        }
        return self.page(request, "handover", title, holdings=holdings, form=form, **shown)

    def _address(self, subject: Any) -> str:
        site = self.admin_site.name
        match subject:
            case Task():
                return link(f"{site}:signoff_runtime_instance_change", subject.instance_id)
            case Definition():
                return link(f"{site}:signoff_definitions_definition_publish", subject.pk)
            case Grants():
                return link(f"{site}:signoff_definitions_definition_permissions", subject.definition.pk)
            case Mention():
                rows = link(f"{site}:signoff_directory_lookuptable_rows", subject.column.table_id)
                return rows and f"{rows}?{urlencode({'q': subject.text})}"
        if isinstance(subject, (Membership, Cover, get_user_model())):
            return link(f"{site}:{subject._meta.app_label}_{subject._meta.model_name}_change", subject.pk)
        return ""
