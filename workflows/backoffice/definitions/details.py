"""A workflow's details, and switching it off and on, dropping its draft, or deleting it while it has no history."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.backoffice.definitions.page import Page, show_refusal, url
from workflows.core.errors import Refused
from workflows.definitions import keys, publishing
from workflows.definitions.access import Right
from workflows.definitions.graphs import live_graph


class DetailsForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"))
    slug = forms.CharField(label=gettext_lazy("Slug"), help_text=gettext_lazy("Its name in addresses."))
    label = forms.CharField(label=gettext_lazy("Label"), required=False, help_text=gettext_lazy("What people see."))
    entity_type = forms.CharField(label=gettext_lazy("Entity type"), required=False)
    category = forms.CharField(label=gettext_lazy("Category"), required=False)


def details(page: Page) -> HttpResponse:
    definition = page.definition
    if page.posted and "action" in page.request.POST:
        return _act(page, page.request.POST["action"])
    initial = {name: getattr(definition, name) for name in keys.DETAILS}
    form, stated = DetailsForm(page.request.POST if page.posted else None, initial=initial), live_graph(definition)
    for name, field in form.fields.items():
        field.disabled = Right.CHANGE not in page.rights
        if getattr(stated, name, ""):
            field.disabled, field.help_text = True, _("The published XML sets this.")
    if page.posted:
        page.require(Right.CHANGE)
    if form.is_valid():
        try:
            changed = {name: form.cleaned_data[name] for name in form.changed_data}
            publishing.update(definition=definition, user=page.user, **changed)
        except Refused as refusal:
            show_refusal(form, refusal)
        else:
            return page.redirect("details", _("Saved."))
    return page.render("details", _("Settings"), form=form)


def _act(page: Page, action: str) -> HttpResponse:
    definition, user = page.definition, page.user
    page.require(Right.CHANGE if action in ("discard", "delete") else Right.PUBLISH)
    try:
        if action == "discard":
            publishing.discard(definition=definition, user=user, base_hash=page.request.POST.get("base_hash", ""))
            return page.redirect("change", _("You are back at the live version. The draft stays in the history."))
        if action == "delete":
            publishing.delete(definition=definition, user=user)
            messages.success(page.request, _("Deleted %s.") % definition)
            return HttpResponseRedirect(url(page.site, "changelist"))
        if action in ("activate", "deactivate"):
            publishing.update(definition=definition, user=user, is_active=action == "activate")
            return page.redirect("details", _("Activated.") if definition.is_active else _("Deactivated."))
    except Refused as refusal:
        messages.error(page.request, refusal.detail)
    return page.redirect("details")
