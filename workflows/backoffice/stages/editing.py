"""The pages on which a stage list is added, edited and imported. Every write goes through `publishing`."""

from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from workflows import conf
from workflows.backoffice.definitions import listings
from workflows.backoffice.definitions.editing import NewForm
from workflows.backoffice.definitions.page import Page, render, url
from workflows.backoffice.stages import display, posted, versions
from workflows.backoffice.stages.display import Remark
from workflows.backoffice.stages.matrix.importing import import_matrix
from workflows.backoffice.stages.posted import Edit
from workflows.core.errors import Refused
from workflows.core.stages import reading, writing
from workflows.core.stages.reading import Stored
from workflows.core.stages.table import WHOLE, Table
from workflows.definitions import publishing
from workflows.definitions.access import Right
from workflows.definitions.models import Definition
from workflows.directory.admin.uploads import import_page
from workflows.directory.models import Company


def _own(response: HttpResponse, template: str) -> HttpResponse:
    """A page of the workflows, with a template from this folder."""
    assert isinstance(response, TemplateResponse)
    response.template_name = f"signoff/stages/{template}.html"
    return response


def add(request: HttpRequest, site: admin.AdminSite, companies: QuerySet[Company]) -> HttpResponse:
    form = NewForm(*((request.POST,) if request.method == "POST" else ()), companies=companies)
    del form.fields["file"]
    form.fields["name"].required = True
    if form.is_valid():
        try:
            with transaction.atomic():
                definition = publishing.create(user=request.user, **form.cleaned_data)
                xml = writing.write(versions.starter(), definition.name).xml
                publishing.save(definition=definition, xml=xml, user=request.user)
        except Refused as refusal:
            form.add_error("name", refusal.detail)
        else:
            following = "stages_import" if "import" in request.POST else "stages"
            return Page(request, site, definition).redirect(following, _("Added %s.") % definition)
    return _own(render(request, site, "add", _("New stage list"), form=form), "add")


def matrix(page: Page) -> HttpResponse:
    page.require(Right.CHANGE)

    def show(**context: Any) -> HttpResponse:
        return _own(page.render("edit", _("Import an approval matrix"), **context), "import")

    run = partial(import_matrix, page.definition)
    return import_page(page.request, run, show, url(page.site, "stages", page.definition.pk))


def edit(page: Page) -> HttpResponse:
    definition, data = page.definition, page.request.POST
    if page.posted:
        page.require(Right.CHANGE)
    if (stored := versions.current(definition)) is None and not page.posted:
        return _own(page.render("edit", _("Stages")), "none")
    if stored and not page.posted:
        return _editor(page, stored, Edit(stored.table), remarks(definition, stored.table))
    button = data.get("do", "")
    change = posted.press(posted.table(data), button)
    if button in ("save", "review"):
        return _save(page, stored, change, review=button == "review")
    checked = button == "check"
    return _editor(page, stored, change, remarks(definition, change.table) if checked else [], checked=checked)


def remarks(definition: Definition, table: Table) -> list[Remark]:
    try:
        written = writing.write(table, definition.name, conf.limits())
    except Refused as refusal:
        return [(spot, "error", message) for spot, message in refusal.extra["problems"]]
    compiled = publishing.validate(xml=written.xml, company=definition.company, definition=definition)
    return reading.placed(compiled.findings, written)


def _save(page: Page, stored: Stored | None, change: Edit, *, review: bool) -> HttpResponse:
    definition, data = page.definition, page.request.POST
    base, notes = data.get("base_hash", ""), data.get("notes", "").strip()
    # Consent names the version that was shown, so it never covers changes that came later.
    replaces = (stored is None or stored.edited) and data.get("replace") != versions.base_hash(definition)
    try:
        xml = writing.write(change.table, definition.name, conf.limits()).xml
        if base != versions.base_hash(definition):
            raise Refused("stale", "")
        if replaces:
            raise Refused("conflict", _("Saving would undo the changes to the XML. Tick the box if that is meant."))
        saved = publishing.save(definition=definition, xml=xml, notes=notes, base_hash=base, user=page.user)
    except Refused as refusal:
        found = remarks(definition, change.table)
        if refusal.code == "stale":
            definition.refresh_from_db()
            return _editor(page, versions.current(definition), change, found, stale=True)
        own = [] if "problems" in refusal.extra else [(WHOLE, "error", refusal.detail)]
        return _editor(page, stored, change, own + found, unsaved=True)
    if saved.changed:
        messages.success(page.request, _("Saved version %s as the draft.") % saved.version.number)
    elif not review:
        messages.info(page.request, _("Nothing has changed, so no version was saved."))
    # Errors are easier to correct at their rows than in the XML.
    return page.redirect("publish" if review and all(each.level != "error" for each in saved.findings) else "stages")


def _editor(page: Page, stored: Stored | None, change: Edit, found: list[Remark], **flags: bool) -> HttpResponse:
    definition, data = page.definition, page.request.POST
    head, stale = definition.head, flags.get("stale")
    context = display.text(change.table, found) | flags
    if Right.CHANGE in page.rights:
        context |= display.inputs(change.table, definition.company_id, change.row)
    if head and (stored is None or stored.edited):
        context |= {"edited": True, "difference": listings.difference(stored.xml if stored else "", head.xml)}
    elif stale and stored:
        context["theirs"] = display.text(stored.table)
    response = page.render(
        "edit",
        _("Stages"),
        status=409 if stale else 200,
        # Having been shown the other version, the person may save over it.
        base_hash=data.get("base_hash", "") if page.posted and not stale else versions.base_hash(definition),
        arranged=stored and stored.arranged,
        focus=change.focus,
        typed=data,
        **context,
    )
    return _own(response, "edit")
