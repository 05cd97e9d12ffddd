"""The inbox page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from approvals.inbox import bulk, headings, seen
from approvals.inbox.selector import COUNTED, DONE, PARTS, SORTS, Inbox
from approvals.pages import page
from workflows.core.errors import Refused
from workflows.runtime import display, timeline
from workflows.runtime.inbox import COVER
from workflows.runtime.models import Task

ROWS = 25


@page
@require_http_methods(["GET", "HEAD", "POST"])
def inbox(request: HttpRequest) -> HttpResponse:
    box = Inbox(request.user, request.GET, size=ROWS)
    if request.method != "POST":
        return render(request, "signoff/inbox/inbox.html", _context(request, box))
    picks, comment = request.POST.getlist("task"), request.POST.get("comment", "")
    kept = {"picked": set(picks), "comment": comment}
    try:
        outcome = bulk.decide(request.user, picks, request.POST.get("decision"), comment)
    except Refused as refusal:
        shown, status = {"problem": refusal.detail}, refusal.status
    else:
        if not outcome.refusals:
            messages.success(request, outcome.summary)
            return redirect(request.get_full_path())
        shown = {"summary": outcome.summary, "results": outcome.results()}  # type: ignore[dict-item]
        status = 200 if len(outcome.refusals) < len(outcome.items) else outcome.refusals[0].status
    return render(request, "signoff/inbox/inbox.html", _context(request, box) | kept | shown, status=status)


def _link(request: HttpRequest, **changes: str | None) -> str:
    query = {name: value for name, value in (request.GET.dict() | {"cursor": None} | changes).items() if value}
    return f"{request.path}?{urlencode(query)}" if query else request.path


def back_to(request: HttpRequest) -> str:
    """The list from which a task was opened."""
    return reverse("signoff:inbox", query=QueryDict(request.GET.get("from", "")[:1000]))


def _holder(task: Task, user: Any) -> str:
    if task.user_id is None:
        return _("Role: {role}").format(role=task.role) if task.role else ""
    if task.user_id != user.pk:
        return _("For {user}").format(user=task.username)
    return _("Claimed") if task.claimed and not task.closed_at else ""


def _row(request: HttpRequest, task: Task, *, companies: bool) -> dict[str, Any]:
    instance = task.instance
    title, values = display.headline(instance)
    node = instance.graph.nodes.get(task.node)
    step = timeline.step_title(instance.graph, task.node)
    # A step with a page of its own is decided there.
    quick = node and node.gate and not node.activity and not task.closed_at
    return {
        "id": str(task.pk),
        "task": task,
        "url": reverse("signoff:task", args=[task.pk], query={"from": request.GET.urlencode()} if request.GET else {}),
        "title": title,
        "about": headings.about(instance, title, step, task.company.name if companies else ""),
        "values": values,
        "holder": _holder(task, request.user),
        "overdue": not task.closed_at and task.due_at and task.due_at < timezone.now(),
        "pick": f"{task.pk}:{seen.mark(instance)}" if quick else "",
    }


def _context(request: HttpRequest, box: Inbox) -> dict[str, Any]:
    found, counts, filters = box.page(), box.counts(), box.filters
    companies = len({task.company_id for task in found.tasks}) > 1
    rows = [_row(request, task, companies=companies) for task in found.tasks]
    tabs = [
        {
            "title": title,
            "url": _link(request, part=part),
            "open": part == box.part,
            "count": f"{COUNTED - 1}+" if counts.get(part) == COUNTED else counts.get(part),
        }
        for part, title in PARTS.items()
        if part != COVER or box.covers or box.part == COVER
    ]
    workflows = box.workflows() | {task.instance.graph.name: task.instance.graph.title for task in found.tasks}
    if filters["workflow"]:
        workflows.setdefault(filters["workflow"], filters["workflow"])
    return {
        "rows": rows,
        "tabs": tabs,
        "filters": filters,
        "filtered": filters["q"] or filters["workflow"] or (filters["overdue"] and box.part != DONE),
        "workflows": sorted(workflows.items(), key=lambda pair: pair[1].casefold()),
        "sorts": SORTS.items(),
        "done": box.part == DONE,
        "selectable": any(row["pick"] for row in rows),
        "next_url": found.next and _link(request, cursor=found.next),
        "first_url": _link(request),
        "unfiltered_url": _link(request, q=None, workflow=None, overdue=None),
    }
