"""Adding a workflow, and editing or uploading its XML."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows import conf
from workflows.backoffice.definitions import listings
from workflows.backoffice.definitions.page import Page, render, show_refusal
from workflows.core.errors import Refused
from workflows.definitions import publishing, starter
from workflows.definitions.access import Right
from workflows.directory.models import Company


class XmlFile(forms.FileField):
    """Gives the file's bytes, of which one past the limit is enough to refuse it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.FileInput({"accept": ".xml,text/xml,application/xml"}), **options)

    def clean(self, *args: Any) -> bytes | None:
        upload = super().clean(*args)
        return upload.read(conf.limits().definition_bytes + 1) if upload else None


class NewForm(forms.Form):
    company = forms.ModelChoiceField(Company.objects.none(), label=gettext_lazy("Company"))
    name = forms.CharField(
        label=gettext_lazy("Name"),
        required=False,
        widget=forms.TextInput({"autofocus": True}),
        help_text=gettext_lazy("Programs start the workflow by this name. It is fixed once you publish."),
    )
    file = XmlFile(label=gettext_lazy("Or an XML file"), help_text=gettext_lazy("It becomes the first draft."))

    def __init__(self, *args: Any, companies: QuerySet[Company]) -> None:
        super().__init__(*args)
        field: Any = self.fields["company"]
        field.queryset = companies.order_by("name")
        if len(only := companies[:2]) == 1:
            field.initial, field.widget = only[0], forms.HiddenInput()


class EditForm(forms.Form):
    base_hash = forms.CharField(required=False, widget=forms.HiddenInput)
    xml = forms.CharField(
        label=gettext_lazy("XML"),
        required=False,
        strip=False,
        widget=forms.Textarea({"wrap": "off", "spellcheck": "false", "autocapitalize": "off", "rows": 26}),
    )
    file = XmlFile(label=gettext_lazy("Or upload a file"), help_text=gettext_lazy("It replaces the text above."))
    notes = forms.CharField(label=gettext_lazy("What changed"), required=False)


def add(request: HttpRequest, site: admin.AdminSite, companies: QuerySet[Company]) -> HttpResponse:
    form = NewForm(*((request.POST, request.FILES) if request.method == "POST" else ()), companies=companies)
    if form.is_valid():
        given = form.cleaned_data
        try:
            definition = publishing.create(
                company=given["company"], name=given["name"], xml=given["file"], user=request.user
            )
        except Refused as refusal:
            # The slug comes from the name, and is wrong only as the name is.
            on_file = "findings" in refusal.extra or (given["file"] and not given["name"])
            form.add_error("file" if on_file else "name", refusal.detail)
        else:
            return Page(request, site, definition).redirect("change", _("Added %s.") % definition)
    return render(request, site, "add", _("New workflow"), form=form)


def edit(page: Page) -> HttpResponse:
    definition = page.definition
    if not page.posted:
        head, xml = definition.head, starter.xml_to_edit(definition)
        return _editor(page, EditForm(initial={"xml": xml, "base_hash": head.hash if head else ""}), xml)
    page.require(Right.CHANGE)
    form = EditForm(page.request.POST.copy(), page.request.FILES)
    if not form.is_valid():
        return _editor(page, form, form.data.get("xml", ""))
    given = form.cleaned_data
    source = given["file"] or given["xml"]
    if "check" in form.data:
        return _editor(page, form, source, checked=True)
    try:
        saved = publishing.save(
            definition=definition, xml=source, notes=given["notes"], base_hash=given["base_hash"], user=page.user
        )
    except Refused as refusal:
        if refusal.code == "stale":
            definition.refresh_from_db()
            return _editor(page, form, source, stale=True)
        show_refusal(form, refusal)
        return _editor(page, form, source)
    if saved.changed:
        messages.success(page.request, _("Saved version %s as the draft.") % saved.version.number)
    elif "review" not in form.data:
        messages.info(page.request, _("Nothing has changed, so no version was saved."))
    return page.redirect("publish" if "review" in form.data else "change")


def _editor(page: Page, form: Any, source: str | bytes, *, checked: bool = False, stale: bool = False) -> HttpResponse:
    definition = page.definition
    compiled = publishing.validate(xml=source, company=definition.company, definition=definition)
    context = {}
    if form.is_bound and not compiled.too_large:
        # A browser forgets a chosen file, so its text takes the editor's place.
        form.data["xml"] = compiled.text
    if stale and (head := definition.head):
        # Having been shown the other version, the person may now save over it.
        form.data["base_hash"] = head.hash
        context = {"theirs": head, "difference": listings.difference(head.xml, compiled.text)}
    return page.render(
        "edit",
        _("Edit") if Right.CHANGE in page.rights else _("XML"),
        status=409 if stale else 200,
        form=form,
        checked=checked,
        compiled=compiled,
        findings=listings.with_findings(compiled.text, compiled.findings),
        source=None if Right.CHANGE in page.rights else listings.whole(compiled.text),
        **context,
    )
