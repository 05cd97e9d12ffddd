"""Writing jobs. They commit, or roll back, with the caller's transaction."""

import uuid
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workflows.core import jsontext
from workflows.jobs.models import Job
from workflows.jobs.wakeups import wake

__all__ = ["enqueue", "enqueue_many", "new_job", "retry", "wake"]

_NAMES = uuid.UUID("6f1f0c0e-5d0b-4b53-9d5e-7b1c2a9e4d31")


def job_id(name: uuid.UUID | str) -> uuid.UUID:
    """A UUID stands for itself; any other text always gives the same UUID."""
    try:
        return uuid.UUID(str(name))
    except ValueError:
        return uuid.uuid5(_NAMES, str(name))


def new_job(
    kind: str,
    payload: Any,
    *,
    company_id: int | None = None,
    run_at: datetime | None = None,
    id: uuid.UUID | str | None = None,
) -> Job:
    """An unsaved job, for `enqueue_many`."""
    return Job(
        id=uuid.uuid4() if id is None else job_id(id),
        kind=kind,
        payload=jsontext.dumps(payload),
        company_id=company_id,
        run_at=run_at or timezone.now(),
    )


def enqueue(
    kind: str,
    payload: Any,
    *,
    company_id: int | None = None,
    run_at: datetime | None = None,
    id: uuid.UUID | str | None = None,
) -> str:
    """Queues a job and returns its id. While a job with that `id` exists, nothing is added."""
    return enqueue_many([new_job(kind, payload, company_id=company_id, run_at=run_at, id=id)])[0]


def enqueue_many(jobs: Iterable[Job]) -> list[str]:
    rows = Job.objects.bulk_create(jobs, ignore_conflicts=True)
    if rows:
        transaction.on_commit(wake)
    return [str(row.id) for row in rows]


def retry(jobs: QuerySet[Job]) -> int:
    """Gives the dead ones among `jobs` all their tries again, and counts them."""
    count = jobs.filter(died_at__isnull=False).update(died_at=None, attempts=0, run_at=timezone.now())
    transaction.on_commit(wake)
    return count
