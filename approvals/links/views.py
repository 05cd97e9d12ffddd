"""Where a task mail's links lead. GET only shows; POST decides."""

from copy import copy
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from approvals.accounts import preferences
from approvals.accounts.entry import open_page
from approvals.inbox.panels import Panel
from approvals.inbox.sheet import Sheet
from approvals.inbox.views import commit
from approvals.links import addresses
from workflows.core.errors import Refused
from workflows.core.state import TaskStatus
from workflows.runtime import ids, visibility
from workflows.runtime.callers import display_name
from workflows.runtime.models import Task

# In the audit trail, so not translated.
VIA = "e-mail link"


@open_page
def follow(request: HttpRequest, id: UUID) -> HttpResponse:
    person = addresses.addressee(request.GET.get("to", ""), id)
    if person is None:
        # Damaged on its way, so nobody can tell whose it is: no decision is made ready.
        return redirect("signoff:task", id)
    keyed = bool(addresses.key_life() and request.GET.get("key"))
    if not request.user.is_authenticated:
        if not keyed:
            return redirect_to_login(_without_key(request))
    elif request.user != person:
        return _someone_elses(request, person, id)
    elif not (keyed and request.method == "POST"):
        ready = {"decision": request.GET["decision"]} if "decision" in request.GET else {}
        return redirect(reverse("signoff:task", args=[id], query=ready))
    task = Task.objects.select_related("instance__company").filter(pk=id).first()
    language, zone = preferences.locale_of(person)
    with (
        translation.override(language or translation.get_language()),
        timezone.override(zone or (task.instance.company.time_zone if task else None)),
    ):
        return _with_key(request, person, task)


def _without_key(request: HttpRequest) -> str:
    query = request.GET.copy()
    query.pop("key", None)
    return f"{request.path}?{query.urlencode()}"


def _someone_elses(request: HttpRequest, person: Any, task_id: UUID) -> HttpResponse:
    instance = ids.split(str(task_id))[0]
    context = {
        "addressee": display_name(person),
        "again": _without_key(request),
        "instance": visibility.instances(request.user).filter(pk=instance).exists() and instance,
    }
    return render(request, "signoff/accounts/link_forwarded.html", context, status=403)


def _dead(request: HttpRequest, reason: str) -> HttpResponse:
    """Shows nothing of the request."""
    context = {"reason": reason, "sign_in": _without_key(request)}
    return render(request, "signoff/accounts/link_dead.html", context, status=410)


def _with_key(request: HttpRequest, person: Any, task: Task | None) -> HttpResponse:
    mark = task and addresses.mailed_mark(request.GET["key"], person, task.pk)
    if not (task and mark):
        return _dead(request, _("It has expired, or the account has changed since it was sent."))
    if task.filled_by_id == person.pk:
        done = {
            TaskStatus.APPROVED: _("You approved this request"),
            TaskStatus.REJECTED: _("You rejected this request"),
        }
        context = {"done": done.get(TaskStatus(task.status), _("You completed this task")), "task": task}
        return render(request, "signoff/accounts/link_done.html", context, status=409 if request.POST else 200)
    # The pages' own request stays anonymous: only the sheet looks through the person's eyes.
    theirs = copy(request)
    theirs.user, theirs.POST = person, request.POST  # The body can be read only once.
    try:
        sheet = Sheet(theirs, task.instance_id, task.pk)
        panels = _panels(sheet, _without_key(request))
    except Refused:
        panels = []
    if not panels:
        return _dead(request, _("The task is closed, or is no longer yours."))
    if mark != sheet.mark:
        return _dead(request, _("The request's values have changed since it was sent."))
    refusal = None
    if request.method == "POST":
        sheet.posted_mark = mark
        if (refusal := _decide(sheet, panels)) is None:
            return redirect(request.get_full_path())
        if refusal.status == 409:
            return _dead(request, refusal.detail)
    context = sheet.context(refusal) | {"panels": panels, "name": display_name(person)}
    context["sign_in"] = _without_key(request)
    return render(request, "signoff/accounts/link.html", context, status=refusal.status if refusal else 200)


def _panels(sheet: Sheet, sign_in: str) -> list[Panel]:
    """Only what fills this task: no override, no recall. Editing values and a host's own page need sign-in."""
    task = str(sheet.task and sheet.task.pk)
    own = [replace(panel, choices=[c for c in panel.choices if c.task == task]) for panel in sheet.panels]
    own = [panel for panel in own if panel.choices and not panel.override]
    if any(panel.activity or any(choice.edits for choice in panel.choices) for panel in own):
        return [replace(own[0], activity=sign_in)]
    return [replace(panel, names=()) for panel in own]


def _decide(sheet: Sheet, panels: list[Panel]) -> Refused | None:
    posted = sheet.request.POST
    pressed = posted.get("decision") or posted.get("transition")
    for choice in (choice for panel in panels if not panel.activity for choice in panel.choices):
        if pressed == (choice.decision or choice.label):
            act = {"task": choice.task, "node": choice.node, "comment": posted.get("comment", ""), "via": VIA}
            return commit(sheet, choice.decision, choice.label, act)
    return Refused("invalid", _("This link cannot do that. Sign in for everything else."))
