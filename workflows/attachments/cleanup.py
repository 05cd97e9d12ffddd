"""Removing uploads that no request came to use."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workflows.attachments.models import Attachment
from workflows.jobs.registry import service

KEPT = timedelta(days=7)


def _expired() -> QuerySet[Attachment]:
    return Attachment.objects.filter(attached=False, created_at__lt=timezone.now() - KEPT)


@service(
    "signoff.attachments.cleanup",
    title=_("Remove unused uploads"),
    every=timedelta(hours=1),
    backlog=lambda: _expired().count(),
)
def remove_unused() -> None:
    for key in list(_expired().values_list("pk", flat=True)):
        with transaction.atomic():
            # Under the lock that `attach` takes. The bytes go first, so that a failure leaves a row to try again.
            if attachment := _expired().select_for_update().filter(pk=key).first():
                attachment.file.delete(save=False)
                attachment.delete()
