"""The publish page: what is wrong with the draft, and what publishing it will change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from workflows.backoffice.definitions import listings
from workflows.backoffice.definitions.page import Page, url
from workflows.core.errors import Refused
from workflows.core.language import Compiled
from workflows.definitions import data_access, publishing
from workflows.definitions.access import Right
from workflows.definitions.models import Version


@dataclass(frozen=True, slots=True)
class Review:
    page: Page
    draft: Version
    live: Version | None
    # The draft's. Its `graph` is None when it has errors.
    compiled: Compiled


class Section(NamedTuple):
    title: str
    template: str
    context: dict[str, Any]


Builder = Callable[[Review], Section | None]
_sections: list[tuple[int, Builder]] = []


def section(order: int) -> Callable[[Builder], Builder]:
    """Adds a section to the publish page, where lower orders come first. It returns None to say nothing."""

    def register(builder: Builder) -> Builder:
        _sections.append((order, builder))
        _sections.sort(key=lambda entry: entry[0])
        return builder

    return register


@section(10)
def _findings(review: Review) -> Section | None:
    listing = listings.with_findings(review.compiled.text, review.compiled.findings)
    context = {"listing": listing, "simulator": url(review.page.site, "simulator", review.page.definition.pk)}
    return Section(_("Findings"), "signoff/definitions/listing.html", context) if listing else None


@section(20)
def _data_access(review: Review) -> Section | None:
    # XML that cannot be read would seem to have lost all of its SQL.
    found = data_access.differences(review.page.definition, review.compiled) if review.compiled.name else []
    listed = [(each.place, listings.difference(each.old, each.new)) for each in found]
    return Section(_("SQL and bindings"), "signoff/definitions/data_access.html", {"listed": listed}) if found else None


@section(90)
def _text(review: Review) -> Section:
    live = review.live
    listing = listings.difference(live.xml if live else "", review.draft.xml)
    title = _("Changes to the XML since version %s") % live.number if live else _("The XML")
    return Section(title, "signoff/definitions/listing.html", {"listing": listing})


def publish(page: Page) -> HttpResponse:
    definition = page.definition
    if page.posted:
        return _publish(page)
    if (draft := definition.draft) is None:
        return page.render("publish", _("Publish"))
    compiled = publishing.validate(xml=draft.xml, company=definition.company, definition=definition)
    review = Review(page, draft, definition.live, compiled)
    built = filter(None, (builder(review) for _order, builder in _sections))
    return page.render(
        "publish",
        _("Publish"),
        sections=[(each.title, render_to_string(each.template, each.context, page.request)) for each in built],
        obstacle=_obstacle(review),
        compiled=compiled,
    )


def _obstacle(review: Review) -> str:
    rights = review.page.rights
    if review.compiled.errors:
        return _("This draft has errors. Correct them before you publish.")
    if Right.PUBLISH not in rights:
        return _("Someone with the publish permission has to publish this draft.")
    if Right.PUBLISH_SQL not in rights and data_access.is_new(review.page.definition, review.compiled):
        return _("This draft has new or changed SQL or a binding. Someone with the SQL permission has to publish it.")
    return ""


def _publish(page: Page) -> HttpResponse:
    page.require(Right.PUBLISH)
    reviewed = page.request.POST.get("base_hash", "")
    try:
        saved = publishing.publish(definition=page.definition, user=page.user, base_hash=reviewed)
    except Refused as refusal:
        messages.error(page.request, _("Nothing was published. %s") % refusal.detail)
        return page.redirect("publish")
    return page.redirect("history", _("Version %s is live.") % saved.version.number)
