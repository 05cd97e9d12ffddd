"""Finding due jobs and holding them. The SQL is written out because it runs on every wake-up."""

import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from workflows.jobs.models import Job, Lane
from workflows.jobs.registry import Handler

logger = logging.getLogger(__name__)

# ORDER BY keeps PostgreSQL on the index, however many timers wait.
_DUE = f"""
    SELECT %s WHERE (
        SELECT run_at FROM {Job._meta.db_table}
        WHERE kind = %s AND died_at IS NULL AND run_at <= %s AND (leased_until IS NULL OR leased_until <= %s)
        ORDER BY run_at LIMIT 1
    ) IS NOT NULL AND NOT EXISTS (SELECT 1 FROM {Lane._meta.db_table} WHERE name = %s AND paused)
"""


def _length() -> timedelta:
    return timedelta(seconds=getattr(settings, "SIGNOFF_JOB_LEASE_SECONDS", 60))


def unheld(now: datetime) -> QuerySet[Job]:
    """The live jobs that no worker holds."""
    return Job.objects.filter(Q(leased_until=None) | Q(leased_until__lte=now), died_at=None)


def due(candidates: Sequence[Handler]) -> list[Handler]:
    """Those that have a job to run and are not paused. One read, and no write lock."""
    if not candidates:
        return []
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    values = [value for index, each in enumerate(candidates) for value in (index, each.kind, now, now, each.lane)]
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join([_DUE] * len(candidates)), values)
        return [candidates[index] for (index,) in cursor.fetchall()]


def claim(handler: Handler) -> list[Job]:
    """Leases the handler's oldest due job, or batch, and counts the try."""
    with transaction.atomic():
        now = timezone.now()
        waiting = unheld(now).filter(kind=handler.kind, run_at__lte=now).order_by("run_at")
        jobs = list(waiting.select_for_update(skip_locked=True)[: handler.batch or 1])
        # A job that was tried before goes alone: it may be what killed the last worker.
        jobs = jobs[:1] if jobs and jobs[0].attempts else [job for job in jobs if not job.attempts]
        if jobs:
            lease, attempts = uuid.uuid4(), jobs[0].attempts + 1
            rows(jobs).update(lease=lease, leased_until=now + _length(), attempts=attempts)
            for job in jobs:
                job.lease, job.attempts = lease, attempts
    return jobs


def rows(jobs: Sequence[Job]) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=[job.pk for job in jobs])


def held(jobs: Sequence[Job]) -> QuerySet[Job]:
    """The rows of one claim that have been neither deleted nor taken over."""
    return rows(jobs).filter(lease=jobs[0].lease)


def secure(jobs: Sequence[Job]) -> list[Job]:
    """Returns the jobs that are still ours, and keeps other workers off them until the transaction ends."""
    if connection.vendor == "postgresql":
        # Not row locks: the engine locks an instance and then deletes its jobs, and a handler would do the reverse.
        keys = sorted(job.pk.int % 2**63 for job in jobs)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(key) FROM unnest(%s::bigint[]) AS key", [keys])
    ours = set(held(jobs).values_list("pk", flat=True))
    return [job for job in jobs if job.pk in ours]


@contextmanager
def renewing(jobs: Sequence[Job]) -> Iterator[None]:
    """Keeps a claim's lease from running out for as long as this process lives and works on it."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(_length().total_seconds() / 4):
            try:
                with transaction.atomic():
                    free = held(jobs).select_for_update(skip_locked=True)
                    Job.objects.filter(pk__in=free.values("pk")).update(leased_until=timezone.now() + _length())
            except Error as error:
                logger.warning("Could not renew the lease of %s: %s", jobs[0], error)
            finally:
                connection.close()

    threading.Thread(target=renew, name="signoff-lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
