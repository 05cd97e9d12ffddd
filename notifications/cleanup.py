"""Removing old deliveries and notifications."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from notifications.models import Mail, Notification, WebhookCall
from workflows.jobs.registry import service
from workflows.runtime.models import Task


@service("signoff.deliveries.cleanup", title=_("Remove old deliveries"), every=timedelta(hours=1))
def remove_old() -> None:
    before = timezone.now() - timedelta(days=getattr(settings, "SIGNOFF_DELIVERY_DAYS", 90))
    # News of a task that still waits stays, or a stand-in would be told of it afresh.
    waits = Task.objects.filter(instance=OuterRef("instance_id"), visit=OuterRef("visit"), closed_at=None)
    for rows in (Mail.objects.all(), WebhookCall.objects.all(), Notification.objects.exclude(Exists(waits))):
        old: Any = rows.filter(created_at__lt=before).values("pk")
        # In slices, so that other writers get their turn.
        while rows.filter(pk__in=old[:1000]).delete()[0]:
            pass
