"""The requester's pages: the catalogue, a new request, and my requests."""

from itertools import groupby

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from approvals.pages import page
from approvals.requests import catalogue as offered
from approvals.requests import mine
from approvals.requests.starting import StartForm
from workflows.directory import access
from workflows.directory.names import fold


@page
@require_safe
def catalogue(request: HttpRequest) -> HttpResponse:
    query, offers = request.GET.get("q", "")[:200], offered.offers(request.user)
    words = fold(query).split()
    fitting = (offer for offer in offers if offer.fits(words))
    context = {
        "q": query,
        "any": bool(offers),
        "groups": [list(group) for _key, group in groupby(fitting, lambda offer: fold(offer.graph.category))],
        "several_companies": len({offer.definition.company_id for offer in offers}) > 1,
    }
    return render(request, "signoff/requests/catalogue.html", context)


@page
@require_http_methods(["GET", "HEAD", "POST"])
def new_request(request: HttpRequest, definition: int) -> HttpResponse:
    form = StartForm(offered.offer(request.user, definition), request)
    if "preview" not in request.POST and (started := form.send()):
        messages.success(request, _("Your request has been sent."))
        return redirect("signoff:request", started)
    route = form.route()
    context = {"form": form, "route": route, "several_companies": access.companies(request.user)[:2].count() > 1}
    status = 400 if form.errors or form.problems else 200
    return render(request, "signoff/requests/new.html", context, status=status)


@page
@require_POST
def check_request(request: HttpRequest, definition: int) -> JsonResponse:
    """While the form is being filled in: its route, and for each input what is wrong or how it was understood."""
    form = StartForm(offered.offer(request.user, definition), request)
    route = form.route()
    shown = render_to_string("signoff/requests/route.html", {"form": form, "route": route, "live": True})
    errors = {entry.name: entry.error for entry in form.errors}
    readings = {entry.name: words for entry in form.walk() if not entry.in_row and (words := entry.reading)}
    return JsonResponse({"ready": route is not None, "route": shown, "errors": errors, "readings": readings})


@page
@require_safe
def my_requests(request: HttpRequest) -> HttpResponse:
    context = {"listing": mine.MyRequests(request.user, request.GET), "tabs": mine.TABS}
    return render(request, "signoff/requests/mine.html", context)
