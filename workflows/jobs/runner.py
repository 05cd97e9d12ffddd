"""Running jobs, and settling what becomes of one that fails."""

import logging
import random
import time
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from workflows.core import jsontext
from workflows.jobs import leases
from workflows.jobs.models import Job, Lane
from workflows.jobs.queue import enqueue
from workflows.jobs.registry import Handler, Passing, Permanent, Run, handlers, services

logger = logging.getLogger(__name__)

_FIRST_WAIT_SECONDS = 10
_LONGEST_WAIT_SECONDS = 3600
_ERROR_LENGTH = 2000
# A busy lane's last run is written no more often than this.
_RECORD_EVERY = timedelta(seconds=5)


def drain(lane: str | None = None) -> int:
    """Runs due jobs in this thread until none is due, and counts the tries. Paused lanes are left alone."""
    count = 0
    while due := leases.due([each for each in handlers.values() if lane in (None, each.lane)]):
        tried = sum(run(each, leases.claim(each)) for each in due)
        if not tried:  # Other transactions have them locked.
            break
        count += tried
    return count


def request_service(name: str) -> None:
    """Makes a service due, unless it is running."""
    job = enqueue(services[name].name, None, id=name)
    now = timezone.now()
    leases.unheld(now).filter(pk=job, run_at__gt=now).update(run_at=now)


def run_service(name: str) -> bool:
    """Runs a service in this thread. False if it is paused or already running. A failure is recorded, not raised."""
    request_service(name)
    return any(run(each, leases.claim(each)) for each in leases.due([handlers[name]]))


def run(handler: Handler, jobs: Sequence[Job]) -> int:
    """Runs and settles the jobs of one claim, and counts them."""
    if jobs:
        started = time.perf_counter()
        with leases.renewing(jobs):
            error = _try(handler, jobs)
        _record(handler.lane, time.perf_counter() - started, error)
    return len(jobs)


def back_off(attempt: int, retry_after: float | None = None) -> timedelta:
    seconds = min(_FIRST_WAIT_SECONDS * 2 ** min(attempt - 1, 20), _LONGEST_WAIT_SECONDS) * random.uniform(0.5, 1)
    return timedelta(seconds=min(max(seconds, retry_after or 0), _LONGEST_WAIT_SECONDS))


def _try(handler: Handler, jobs: Sequence[Job]) -> str:
    """Returns the error, if there was one."""
    try:
        if jobs[0].attempts > handler.tries:
            jobs[0].attempts = handler.tries
            raise Permanent("The worker stopped during the last try.")
        _call(handler, jobs)
    except Exception as error:
        if len(jobs) == 1:
            return _fail(handler, jobs[0], error)
        return max(_try(handler, [job]) for job in jobs)
    return ""


def _call(handler: Handler, jobs: Sequence[Job]) -> None:
    if not handler.atomic:
        handler.function(_as_run(jobs[0]))
        leases.held(jobs).delete()
        return
    with transaction.atomic():
        if ours := leases.secure(jobs):
            runs = [_as_run(job) for job in ours]
            handler.function(runs if handler.batch else runs[0])
            leases.rows(ours).delete()


def _as_run(job: Job) -> Run:
    return Run(str(job.pk), jsontext.loads(job.payload), job.company_id, job.attempts, job.run_at)


def _describe(error: Exception) -> str:
    text = str(error) if isinstance(error, Permanent | Passing) and str(error) else f"{type(error).__name__}: {error}"
    # It may quote a remote reply, and no database stores NUL or half a surrogate pair.
    return text[:_ERROR_LENGTH].replace("\0", "\\0").encode(errors="backslashreplace").decode()


def _fail(handler: Handler, job: Job, error: Exception) -> str:
    text = _describe(error)
    expected = isinstance(error, Permanent | Passing)
    logger.warning("Try %d of job %s failed: %s", job.attempts, job, text, exc_info=None if expected else error)
    released = {"lease": None, "leased_until": None, "error": text, "attempts": job.attempts}
    if job.attempts < handler.tries and not isinstance(error, Permanent):
        wait = back_off(job.attempts, error.retry_after if isinstance(error, Passing) else None)
        leases.held([job]).update(run_at=timezone.now() + wait, **released)
    elif not _hand_over(handler, job, text):
        leases.held([job]).update(died_at=timezone.now(), **released)
    return text


def _hand_over(handler: Handler, job: Job, error: str) -> bool:
    """Lets `on_dead` record the failure, in one transaction with the job's deletion."""
    try:
        with transaction.atomic():
            if not (handler.on_dead and leases.secure([job]) and handler.on_dead(_as_run(job), error)):
                return False
            leases.rows([job]).delete()
    except Exception:
        logger.exception("Could not record the death of job %s", job)
        return False
    return True


def _record(lane: str, seconds: float, error: str) -> None:
    now = timezone.now()
    if lane in services or not Lane.objects.filter(pk=lane, error=error, last_run_at__gt=now - _RECORD_EVERY).exists():
        Lane.objects.bulk_create(
            [Lane(name=lane, last_run_at=now, seconds=seconds, error=error)],
            update_conflicts=True,
            unique_fields=["name"],
            update_fields=["last_run_at", "seconds", "error"],
        )
