"""`{% load signoff %}`: a record's request on a host's own page. Who may not see the request gets nothing."""

from typing import Any

from django import template
from django.db.models import Model
from django.utils.html import format_html
from django.utils.safestring import SafeString

from approvals.templatetags.signoff_pages import status_badge
from signoff import records
from workflows.audit import journal
from workflows.core.state import Status
from workflows.runtime import timeline
from workflows.runtime.models import Instance

register = template.Library()


def _request(context: template.Context, record: Any, workflow: str) -> Instance | None:
    user = getattr(getattr(context, "request", None), "user", None)
    return records.latest([record], user, workflow).get(record.pk) if user and isinstance(record, Model) else None


def badge(instance: Instance) -> SafeString:
    """The workflow's own word for where it stands, which is out of date once it is cancelled or has failed."""
    current = instance.flow_status and instance.status in (Status.ACTIVE, Status.COMPLETED)
    words = instance.flow_status if current else status_badge(instance.status)
    return format_html('<span class="signoff-status signoff-{}">{}</span>', instance.status.lower(), words)


@register.simple_tag(takes_context=True)
def signoff_status(context: template.Context, record: Any, workflow: str = "") -> str:
    return badge(instance) if (instance := _request(context, record, workflow)) else ""


@register.inclusion_tag("signoff/host/timeline.html", takes_context=True)
def signoff_timeline(context: template.Context, record: Any, workflow: str = "") -> dict[str, Any]:
    if (instance := _request(context, record, workflow)) is None:
        return {}
    lines = timeline.lines(instance.graph, journal.read(instance.pk)[: instance.event_count])
    waiting = [
        (visit, task) for visit in instance.current.visits for task in visit.open_tasks if task.status == "Pending"
    ]
    names = timeline.names(task.user.id for _visit, task in waiting if task.user)
    return {
        "instance": instance,
        "lines": [line for line in lines if not line.routine],
        "waiting": [
            (
                timeline.step_title(instance.graph, visit.node),
                names.get(str(task.user.id), task.user.username) if task.user else task.role,
            )
            for visit, task in waiting
        ],
    }
