"""A workflow's versions, which can be read, downloaded and restored, and the record of what was done to it."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from workflows.audit.models import Change
from workflows.backoffice.definitions import comparison, listings
from workflows.backoffice.definitions.page import Page
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.definitions import publishing
from workflows.definitions.access import Right
from workflows.directory import labels

PER_PAGE = 50


def versions(page: Page) -> HttpResponse:
    definition, asked = page.definition, page.request.GET
    saved = Paginator(definition.versions.defer("xml").order_by("-number"), PER_PAGE)
    recorded = Change.objects.filter(subject=definition.subject, company_id=definition.company_id).order_by("-id")
    changes = Paginator(recorded, PER_PAGE).get_page(asked.get("changes"))
    return page.render(
        "history",
        _("History"),
        versions=saved.get_page(asked.get("versions")),
        changes=changes,
        told=[(change, _tell(change.type, jsontext.loads(change.detail))) for change in changes],
    )


def _tell(type: str, detail: dict[str, Any]) -> str:
    if type == "definition_changed":
        return "; ".join(f"{name}: “{detail['old'][name]}” → “{new}”" for name, new in detail["new"].items())
    if type == "definition_rights_changed":
        old, new = (", ".join(detail[side]) or _("none") for side in ("old", "new"))
        holder = detail.get("role") or detail["person"]
        return _("Permissions of %(holder)s: %(old)s → %(new)s") % {"holder": holder, "old": old, "new": new}
    if type == "definition_published" and detail["new_data_access"]:
        return _("Published version %(number)s, with new or changed SQL or a binding") % detail
    sentences = {
        "definition_created": _("Added the workflow"),
        "definition_published": _("Published version %(number)s"),
        "definition_draft_discarded": _("Discarded the draft, version %(number)s"),
        "start_retried": _("Retried a failed start, whose trigger did not apply. %(reason)s"),
        "definition_activated": _("Activated"),
        "definition_deactivated": _("Deactivated"),
    }
    return sentences[type] % detail if type in sentences else labels.of_change(type)


def version(page: Page, number: int) -> HttpResponse:
    definition = page.definition
    shown = get_object_or_404(definition.versions, number=number)
    if page.posted:
        page.require(Right.CHANGE)
        base_hash = page.request.POST.get("base_hash", "")
        try:
            saved = publishing.restore(definition=definition, version=shown, base_hash=base_hash, user=page.user)
        except Refused as refusal:
            messages.error(page.request, _("Nothing was restored. %s") % refusal.detail)
            return page.redirect("history")
        done = _("Version %(old)s is restored as version %(new)s. Publish it to make it live.")
        return page.redirect("publish", done % {"old": number, "new": saved.version.number} if saved.changed else "")
    others = definition.versions.exclude(number=number).order_by("-number")
    before = others.named(page.request.GET.get("base", str(number - 1))).first()
    return page.render(
        "version",
        _("Version %s") % number,
        version=shown,
        before=before,
        others=others.values_list("number", flat=True)[:PER_PAGE],
        changes=before and comparison.between(before, shown),
        difference=before and listings.difference(before.xml, shown.xml),
        source=listings.whole(shown.xml),
    )


def download(page: Page, number: int) -> HttpResponse:
    xml = get_object_or_404(page.definition.versions, number=number).xml
    disposition = content_disposition_header(as_attachment=True, filename=f"{page.definition.slug}-v{number}.xml")
    return HttpResponse(xml, "application/xml; charset=utf-8", headers={"Content-Disposition": disposition})
