"""What needs attention, as far as the user may see it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.backoffice.instances import finding
from workflows.backoffice.screens import MOST_COUNTED, capped, holds, managed, overseen
from workflows.definitions.access import OVERSEEING, Right
from workflows.directory.scoping import is_superuser
from workflows.jobs.models import Job, Lane
from workflows.jobs.registry import services
from workflows.runtime.models import FailedStart

# How long after its time a service may still be waiting for its turn.
_GRACE = timedelta(minutes=3)
_TONES = {"incident": "bad", "failed": "bad", "overdue": "warn", "open": ""}


class Figure(NamedTuple):
    label: str
    value: str
    url: str
    tone: str
    note: str = ""


def figures(request: HttpRequest) -> Iterator[Figure]:
    def url(model: str, **query: Any) -> str:
        return reverse(f"admin:signoff_{model}_changelist", query=query, current_app=request.current_app)

    def counted(label: Any, count: int, address: str, tone: str) -> Figure:
        value = f"{MOST_COUNTED - 1}+" if count >= MOST_COUNTED else str(count)
        return Figure(label, value, address, tone if count else "")

    if holds(request, *OVERSEEING):
        for show, tone in _TONES.items():
            count = finding.count(show, overseen(request))
            yield counted(finding.VIEWS[show].title, count, url("runtime_instance", show=show), tone)
    if holds(request, Right.MANAGE):
        starts = FailedStart.objects.filter(definition__in=managed(request), retried_at=None)
        yield counted(_("Failed starts"), capped(starts), url("runtime_failedstart", retried="no"), "bad")
    if is_superuser(request):
        dead = Job.objects.filter(died_at__isnull=False)
        yield counted(_("Dead jobs"), capped(dead), url("jobs_job", state="dead"), "bad")
        value, tone, note = health()
        yield Figure(_("Services"), value, url("jobs_lane"), tone, note)


def health() -> tuple[str, str, str]:
    """The worst that can be said of the services, its tone, and of which."""
    lanes, now = Lane.objects.in_bulk(), timezone.now()

    def titles(names: list[str]) -> str:
        return ", ".join(str(services[name].title) if name in services else name for name in names)

    def late(name: str) -> bool:
        lane, every = lanes.get(name, Lane(name)), services[name].every
        # One that runs daily may simply not have had its first turn.
        return not lane.paused and (lane.last_run_at < now - every - _GRACE if lane.last_run_at else every < _GRACE)

    if stopped := list(filter(late, services)):
        return _("Not running"), "bad", titles(stopped)
    if failing := [name for name in services if name in lanes and lanes[name].error]:
        return _("Failing"), "bad", titles(failing)
    if paused := [name for name, lane in lanes.items() if lane.paused]:
        return _("Paused"), "warn", titles(paused)
    return _("Healthy"), "good", ""
