"""How past requests would have gone: a sample on the publish page, and a page for the whole history."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _

from workflows.backoffice.definitions import review
from workflows.backoffice.definitions.page import Page, url
from workflows.core.errors import Refused
from workflows.definitions.access import OVERSEEING
from workflows.runtime import backtests
from workflows.runtime.models import Backtest

# The publish page tests so many of the newest requests while it loads.
SAMPLE = 1000


def _report(test: Backtest) -> dict[str, Any]:
    report = backtests.report(test)
    for example in (example for group in report["groups"] for example in group["examples"]):
        try:
            example["url"] = reverse("signoff:request", args=[example["instance"]])
        except NoReverseMatch:
            break
    return report


@review.section(17)
def _history(at: review.Review) -> review.Section | None:
    page, definition = at.page, at.page.definition
    if at.live is None or not (count := definition.instances.count()):
        return None
    context: dict[str, Any] = {}
    if not page.rights.isdisjoint(OVERSEEING):
        whole = definition.backtests.filter(hash=at.draft.hash, live=at.live, total__gte=min(count, SAMPLE), error="")
        if (test := whole.exclude(ended_at=None).order_by("-started_at").first()) is None:
            try:
                backtests.advance(test := backtests.prepare(definition, user=page.user, last=SAMPLE))
            except Refused:
                return None
        context = {"report": _report(test), "count": count, "start": url(page.site, "backtests", definition.pk)}
    return review.Section(_("Past requests"), "signoff/definitions/backtest_sample.html", context)


def start(page: Page) -> HttpResponse:
    page.require(*OVERSEEING)
    if not page.posted:
        return page.redirect("publish")
    try:
        test = backtests.start(page.definition, user=page.user)
    except Refused as refusal:
        messages.error(page.request, refusal.detail)
        return page.redirect("publish")
    return HttpResponseRedirect(url(page.site, "backtest", page.definition.pk, test.pk))


def show(page: Page, id: UUID) -> HttpResponse:
    page.require(*OVERSEEING)
    test = get_object_or_404(page.definition.backtests, pk=id)
    tested = page.definition.versions.named(test.hash).first()
    response = page.render("backtest", _("Past requests"), report=_report(test), test=test, tested=tested)
    if test.ended_at is None:
        response["Refresh"] = "2"
    return response
