"""All that the page of one request shows."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.urls import reverse

from workflows.audit import journal
from workflows.audit.models import Entry
from workflows.backoffice.instances import describing
from workflows.backoffice.instances.actions import ACTIONS
from workflows.backoffice.screens import link, managed
from workflows.definitions.access import Right, may
from workflows.runtime import display, progress, timeline
from workflows.runtime.models import Instance

# Of the timeline's calls, and of the tasks and deliveries, the page has the latest.
MOST_ROWS = 200


def context(request: HttpRequest, site: AdminSite, instance: Instance) -> dict[str, Any]:
    graph = instance.graph
    entries = Entry.objects.filter(instance_id=instance.pk, number__gt=instance.entry_count - MOST_ROWS)
    events = [event for entry in entries.order_by("number") for event in journal.events_of(entry)]
    tasks = reversed(instance.tasks.order_by("-pk")[:MOST_ROWS])
    status = progress.status(instance, inspect=True)
    manages = instance.definition_id in managed(request)
    audits = may(request.user, Right.AUDIT, instance.definition_id)
    return {
        "instance": instance,
        "status": status,
        "steps": [
            step
            | {part: display.text(None, step[part]) for part in ("input", "output")}
            | {"seconds": step["duration_ms"] / 1000 if step["duration_ms"] else None}
            for step in status["steps"]
            if step["visits"]
        ],
        "waits": list(describing.waits(instance)),
        "values": list(describing.values(instance)),
        "lines": timeline.lines(graph, events),
        "cut_short": instance.entry_count > MOST_ROWS,
        "tasks": [(timeline.step_title(graph, task.node), task) for task in tasks],
        "deliveries": list(_deliveries(request, site, instance)),
        "actions": [(name, each.title) for name, each in ACTIONS.items() if manages and each.offered(instance)],
        "request_url": link("signoff:request", instance.pk),
        "evidence_url": link(f"{site.name}:signoff_audit_evidence", instance.pk) if audits else "",
        "retry_of_url": _original(site, status["retry_of"]),
        "has_viewer": link("signoff:designer_catalogue"),
    }


def _original(site: AdminSite, key: str | None) -> str:
    model = "instance" if key and Instance.objects.filter(pk=key).exists() else "failedstart"
    return link(f"{site.name}:signoff_runtime_{model}_change", key)


def _deliveries(request: HttpRequest, site: AdminSite, instance: Instance) -> Iterator[dict[str, Any]]:
    """From the notifications app, which lies a layer up, and only as far as its own screens would show them."""
    if not apps.is_installed("notifications"):
        return
    for name in ("mail", "webhookcall"):
        model = apps.get_model("signoff_notifications", name)
        if site.is_registered(model) and (screens := site.get_model_admin(model)).has_view_permission(request):
            rows = screens.get_queryset(request).filter(instance_id=instance.pk)
            for row in reversed(rows.order_by("-created_at")[:MOST_ROWS]):
                url = reverse(f"{site.name}:signoff_notifications_{name}_change", args=[row.pk])
                yield {"row": row, "kind": model._meta.verbose_name, "url": url}
