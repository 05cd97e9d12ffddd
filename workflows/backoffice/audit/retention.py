"""Empties a workflow's finished requests of personal data once they are old enough."""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workflows.audit import changes
from workflows.audit.models import Expired, Retention
from workflows.backoffice.audit import wiping
from workflows.backoffice.audit.verification import batches
from workflows.core.state import Status
from workflows.definitions.models import Definition
from workflows.jobs.registry import service
from workflows.runtime.models import FailedStart, Instance

logger = logging.getLogger(__name__)

SERVICE = "signoff.audit.retention"
PERMISSION = "signoff_audit.change_retention"


def days_of(definition: Definition) -> int | None:
    return Retention.objects.filter(pk=definition.pk).values_list("days", flat=True).first()


@transaction.atomic
def set_days(definition: Definition, days: int | None, user: Any) -> None:
    """None keeps everything for ever."""
    if (old := days_of(definition)) == days:
        return
    if days is None:
        Retention.objects.filter(pk=definition.pk).delete()
    else:
        Retention.objects.update_or_create(pk=definition.pk, defaults={"days": days})
    detail = {"old": {"days": old}, "new": {"days": days}}
    changes.record("retention_changed", definition.subject, company_id=definition.company_id, user=user, **detail)


def cutoff(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)


def due(definition: Definition, days: int) -> QuerySet[Instance]:
    """The days count from the last event, since a finished request can still be commented on."""
    done = Expired.objects.filter(pk=OuterRef("pk"), entries=OuterRef("entry_count"))
    over = Instance.objects.filter(~Exists(done), company=definition.company_id, definition=definition)
    settled = ~Q(status=Status.FAILED) | Q(state__contains='"retried_as":')
    return over.filter(settled, ended_at__lt=cutoff(days), updated_at__lt=cutoff(days))


def failed_starts(definition: Definition, days: int) -> QuerySet[FailedStart]:
    return FailedStart.objects.filter(definition=definition, failed_at__lt=cutoff(days))


def _record(definition: Definition, days: int, **detail: Any) -> Any:
    place: dict[str, Any] = {"company_id": definition.company_id, "user": None}
    return changes.record("retention_applied", definition.subject, **place, days=days, **detail)


def _apply(definition: Definition, days: int) -> None:
    for batch in batches(due(definition, days).values_list("pk"), 50):
        with transaction.atomic():
            # Somebody who sees it begin can still stop it.
            if days_of(definition) != days:
                return
            ready = []
            for wipe in wiping.lock([key for (key,) in batch], None):
                if reason := wipe.obstacle() or wipe.fault():
                    logger.warning("Retention leaves request %s as it is. %s", wipe.instance.pk, reason)
                elif wipe.instance.updated_at < cutoff(days):
                    ready.append(wipe)
            if ready:
                wiping.carry_out(ready, _record(definition, days, requests=[wipe.instance.pk for wipe in ready]))
                marks = [Expired(wipe.instance.pk, wipe.instance.entry_count) for wipe in ready]
                Expired.objects.bulk_create(
                    marks, update_conflicts=True, unique_fields=["pk"], update_fields=["entries"]
                )
    with transaction.atomic():
        if count := failed_starts(definition, days).delete()[0]:
            _record(definition, days, failed_starts=count)


@service(SERVICE, title=_("Apply retention"), every=timedelta(hours=6))
def apply() -> None:
    rules = dict(Retention.objects.values_list("pk", "days"))
    for definition in Definition.objects.filter(pk__in=rules).order_by("pk"):
        _apply(definition, rules[definition.pk])
