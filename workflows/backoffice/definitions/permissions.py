"""Who has which rights on one workflow, beside those who have them in the whole company."""

from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.backoffice.definitions.page import Page, show_refusal
from workflows.core.errors import Refused
from workflows.definitions import grants
from workflows.definitions.access import Right
from workflows.definitions.models import Definition
from workflows.directory import access

MEANINGS = {
    Right.VIEW: (gettext_lazy("View"), gettext_lazy("See the workflow and all of its requests.")),
    Right.START: (gettext_lazy("Start"), gettext_lazy("Start it, whatever StartableBy says, and name its record.")),
    Right.CHANGE: (gettext_lazy("Change"), gettext_lazy("Save drafts.")),
    Right.PUBLISH: (gettext_lazy("Publish"), gettext_lazy("Make a draft live; deactivate; give permissions.")),
    Right.MANAGE: (gettext_lazy("Manage"), gettext_lazy("Cancel, reassign and override; give permissions.")),
    Right.AUDIT: (gettext_lazy("Audit"), gettext_lazy("Read and export the audit trail.")),
}


class GrantForm(forms.Form):
    role = forms.ModelChoiceField(Group.objects.none(), label=gettext_lazy("Role"), required=False)
    person = forms.CharField(label=gettext_lazy("Or a person's username"), required=False)
    rights = forms.TypedMultipleChoiceField(
        label=gettext_lazy("Permissions"), required=False, coerce=Right, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, definition: Definition) -> None:
        super().__init__(data)
        self.definition = definition
        fields: Any = self.fields
        fields["rights"].choices = [(right, f"{name}: {meaning}") for right, (name, meaning) in MEANINGS.items()]
        # Those who hold a grant stay choosable after they have left, so that it can be taken away.
        granted = Group.objects.filter(pk__in=definition.role_grants.values("group"))
        fields["role"].queryset = (grants.roles_in(definition.company_id) | granted).order_by("name")

    def clean_person(self) -> Any:
        if not (name := self.cleaned_data["person"]):
            return None
        users = get_user_model()._default_manager
        known = access.people(self.definition.company_id) | users.filter(
            pk__in=self.definition.user_grants.values("user")
        )
        if person := known.filter(**{get_user_model().USERNAME_FIELD: name}).first():
            return person
        raise forms.ValidationError(_("Nobody in %s has this username.") % self.definition.company)

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["role"]) == bool(self.cleaned_data["person"]):
            raise forms.ValidationError(_("Choose either a role or a person."))


def permissions(page: Page) -> HttpResponse:
    page.require(*grants.GRANTING)
    definition = page.definition
    form, held = GrantForm(page.request.POST if page.posted else None, definition), grants.held(definition)
    if form.is_valid():
        holder, rights = form.cleaned_data["role"] or form.cleaned_data["person"], set(form.cleaned_data["rights"])
        if "add" in form.data:
            rights |= held.get(holder, set())
        try:
            grants.set_rights(definition=definition, holder=holder, rights=rights, user=page.user)
        except Refused as refusal:
            show_refusal(form, refusal)
        else:
            return page.redirect("permissions", _("Saved the permissions of %s.") % holder)
    rows = [
        {
            "holder": holder,
            "is_role": isinstance(holder, Group),
            "cells": [(right, name, right in rights, right in page.rights) for right, (name, _m) in MEANINGS.items()],
        }
        for holder, rights in sorted(held.items(), key=lambda row: (not isinstance(row[0], Group), str(row[0]).lower()))
    ]
    return page.render("permissions", _("Permissions"), form=form, rows=rows, meanings=MEANINGS.values())
