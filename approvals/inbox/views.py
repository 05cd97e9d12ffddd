"""The page of a task and the page of a request. GET only shows."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from approvals.inbox import seen, tools
from approvals.inbox.listing import back_to
from approvals.inbox.sheet import Sheet
from approvals.pages import page
from workflows import engine
from workflows.core.commands import APPROVE
from workflows.core.errors import Refused
from workflows.core.state import TaskStatus
from workflows.runtime import arguments, display, ids, transactions
from workflows.runtime.authored_sql import TransactionLost
from workflows.runtime.models import Task

_METHODS = require_http_methods(["GET", "HEAD", "POST"])


@page
@_METHODS
def task(request: HttpRequest, id: UUID) -> HttpResponse:
    sheet = Sheet(request, ids.split(str(id))[0], id)
    if request.method != "POST" and (own_page := next((p.activity for p in sheet.panels if p.activity), None)):
        return redirect(own_page)
    return _answer(sheet)


@page
@_METHODS
def request_(request: HttpRequest, id: UUID) -> HttpResponse:
    return _answer(Sheet(request, id))


def _show(sheet: Sheet, refusal: Refused | None = None, status: int = 200) -> HttpResponse:
    return render(sheet.request, "signoff/inbox/request.html", sheet.context(refusal), status=status)


def _answer(sheet: Sheet) -> HttpResponse:
    request = sheet.request
    if request.method != "POST":
        return _show(sheet)
    try:
        return _use_tool(sheet) if "action" in request.POST else _move(sheet)
    except Refused as refusal:
        if refusal.status != 409:
            return _show(sheet, refusal, refusal.status)
        # The request has moved on.
        now = Sheet(request, sheet.instance.pk, sheet.task and sheet.task.pk)
        if refusal.code == "stale" and now.task and now.task.closed_at:
            now.follow()
        return _show(now, refusal, refusal.status)


def _use_tool(sheet: Sheet) -> HttpResponse:
    request = sheet.request
    run, words = tools.use(sheet.instance, request.POST, sheet.user)
    messages.success(request, words)
    if request.POST["action"] in ("comment", "ask", "claim", "add"):
        return redirect(request.get_full_path())
    if request.POST["action"] in ("reassign", "release") and sheet.task and not sheet.manages:
        return redirect(back_to(request))
    return redirect("signoff:request", run.id)


def _move(sheet: Sheet) -> HttpResponse:
    """A decision or a transition, for the round and the values that the page showed."""
    request, posted, instance = sheet.request, sheet.request.POST, sheet.instance
    decision, label = posted.get("decision"), posted.get("transition")
    act: dict[str, Any] = {name: posted.get(name, "") for name in ("task", "node", "comment", "override_reason")}
    act["task"] = act["task"] or (sheet.task and sheet.task.pk)
    arguments.task(act["task"], instance.pk)
    if "override_reason" in posted and not act["override_reason"].strip() and (decision or label):
        raise Refused("invalid", _("Give the reason for the override."))

    panel = next((panel for panel in sheet.panels if panel.posted), None)
    form = panel and sheet.edits(panel)
    has_inputs = f"f{posted.get('form')}-shown" in posted
    if has_inputs and panel is None and any(each.task == str(act["task"]) for each in sheet.panels):
        # The request has moved to a version with other Edits. Going on would drop what was typed.
        raise Refused("stale", _("This step's form has changed since you opened it. Fill it in again."))
    if panel and form and form.is_bound:
        if form.rearranged:
            return _show(sheet)
        if any(each.edits and (each.decision or each.label) == (decision or label) for each in panel.choices):
            if not form.is_valid():
                return _show(sheet, status=400)
            act["data"] = form.data

    if refusal := commit(sheet, decision, label, act):
        if form and act.get("data") is not None and refusal.code == "invalid":
            form.refuse(refusal)
            return _show(sheet, status=refusal.status)
        raise refusal
    if decision:
        done = _("Approved") if arguments.decision(decision) == APPROVE else _("Rejected")
    else:
        done = _("You chose “{label}”").format(label=label)
    messages.success(request, f"{done}: {display.title(instance)}")
    own = instance.initiator_id == sheet.user.pk
    return redirect(back_to(request)) if sheet.task and not own else redirect("signoff:request", instance.pk)


def _repeats(task: Any, user: Any, *, votes: bool) -> bool:
    """A requester's own transition may name a task on which they have voted. That is no second click."""
    filled = Task.objects.filter(pk=task, filled_by=user) if task else Task.objects.none()
    return (filled if votes else filled.exclude(status__in=(TaskStatus.APPROVED, TaskStatus.REJECTED))).exists()


def commit(sheet: Sheet, decision: str | None, label: str | None, act: dict[str, Any]) -> Refused | None:
    """A refusal is returned rather than raised, because one for a changed record must still be committed."""
    key, user = str(sheet.instance.pk), sheet.user
    try:
        with transactions.around_calls():
            changed = seen.lock([key])[key] != sheet.posted_mark
            # A second click finds the values changed by the first, and should be told that it is the second.
            if changed and not _repeats(act["task"], user, votes=bool(decision)):
                return seen.stale()
            try:
                if decision:
                    engine.decide(key, decision=decision, user=user, **act)
                else:
                    engine.transition(key, label or "", user=user, **act)
            except Refused as refusal:
                return refusal
    except TransactionLost as lost:
        return lost.refusal
    except Refused as refusal:
        return refusal
    return None
