"""Verification and erasure as jobs, which report their progress to the admin."""

from dataclasses import asdict
from typing import Any

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.audit import changes
from workflows.audit.models import Operation
from workflows.backoffice.audit import erasure, verification
from workflows.backoffice.audit.subjects import Subject
from workflows.core.errors import Refused
from workflows.jobs.queue import enqueue
from workflows.jobs.registry import Run, handler

KIND = "signoff.audit.operation"


@transaction.atomic
def begin(kind: Operation.Kind, user: Any, person: str = "", **options: Any) -> Operation:
    """Or gives the like one that is under way."""
    if running := Operation.objects.filter(kind=kind, person=person, ended_at=None).first():
        return running
    operation = Operation.objects.create(kind=kind, asked_by=str(user.pk), person=person)
    enqueue(KIND, {"operation": operation.pk, **options})
    return operation


def _end(job: Run, **result: Any) -> bool:
    Operation.objects.filter(pk=job.payload["operation"]).update(ended_at=timezone.now(), **result)
    return True


def reporting(operation: QuerySet[Operation]) -> verification.Progress:
    """It writes once for each percent."""
    written = 0

    def progress(done: float) -> None:
        nonlocal written
        if (percent := int(100 * done)) > written:
            written = percent
            operation.update(percent=percent)

    return progress


def _work(operation: Operation, options: dict[str, Any]) -> Any:
    progress = reporting(Operation.objects.filter(pk=operation.pk))
    user = get_user_model()._default_manager.filter(pk=operation.asked_by).first()
    if user is None:
        raise Refused("forbidden", _("The account that asked for this is gone."))
    if operation.kind == Operation.Kind.VERIFY:
        report = verification.everything(progress)
        changes.record("audit_verified", "audit", company_id=None, user=user, faults=report.faults)
        return report
    subject = Subject(operation.person)
    if operation.kind == Operation.Kind.PREVIEW:
        return erasure.preview(subject, progress)
    return erasure.erase(subject, user, options["reason"], progress, partly=options["partly"])


@handler(KIND, lane="audit", tries=3, on_dead=lambda job, error: _end(job, error=error))
def run(job: Run) -> None:
    try:
        outcome = _work(Operation.objects.get(pk=job.payload["operation"]), job.payload)
    except Refused as refusal:
        _end(job, error=refusal.detail, outcome=refusal.extra)
    else:
        _end(job, percent=100, outcome=asdict(outcome))
