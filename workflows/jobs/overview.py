"""The state of each service and lane, for the people who run Signoff."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.timesince import timesince

from workflows.jobs.models import Job, Lane
from workflows.jobs.registry import Service, handlers, services

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Row:
    lane: Lane
    service: Service | None
    jobs: Counter[str]
    backlog: int | None

    @property
    def period(self) -> str:
        if self.service is None:
            return ""
        now, seconds = timezone.now(), self.service.every.total_seconds()
        return f"{seconds:g} s" if seconds < 60 else timesince(now - self.service.every, now)


def lane_names() -> list[str]:
    return sorted({each.lane for each in handlers.values()})


def _counts() -> dict[str, Counter[str]]:
    """By kind. Each query stays on an index and passes over the timers that are not yet due."""
    now = timezone.now()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    due = Job.objects.filter(died_at=None, run_at__lte=now).values("kind")
    for row in due.annotate(due=Count("*"), running=Count("lease", filter=Q(leased_until__gt=now))):
        counts[row["kind"]].update(waiting=row["due"] - row["running"], running=row["running"])
    for kind, dead in Job.objects.filter(died_at__isnull=False).values_list("kind").annotate(Count("id")):
        counts[kind].update(dead=dead)
    return counts


def _backlog(service: Service) -> int | None:
    try:
        with transaction.atomic():
            return service.backlog() if service.backlog else None
    except Exception:
        # This page is where people come when a service is broken.
        logger.exception("Could not count the backlog of %s", service.name)
        return None


def overview() -> tuple[list[Row], dict[str, int]]:
    """A row for each lane, and the number of due jobs of each kind that has no handler."""
    counts, stored = _counts(), Lane.objects.in_bulk()
    rows = []
    for name in lane_names():
        jobs = sum((counts[kind] for kind, each in handlers.items() if each.lane == name), Counter[str]())
        service = services.get(name)
        rows.append(Row(stored.get(name, Lane(name)), service, jobs, _backlog(service) if service else jobs["waiting"]))
    return rows, {kind: jobs["waiting"] for kind, jobs in counts.items() if kind not in handlers and jobs["waiting"]}
