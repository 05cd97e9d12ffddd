"""Notifications, mail and webhook calls are copies of what a request said, so an erasure deletes them."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.dispatch import receiver

from notifications.models import Mail, Notification, WebhookCall
from workflows.audit.signals import erased


@receiver(erased, dispatch_uid="signoff.notifications")
def forget(instance_ids: Collection[UUID], subject: Any, **kwargs: Any) -> None:
    for model in (Notification, Mail, WebhookCall):
        model._default_manager.filter(instance_id__in=instance_ids).delete()
    if subject is None:
        return
    # The person's own rows go with their account. These are other people's:
    # digests, and news that names the person though no entry does, such as what their stand-in was told.
    # A mail that is still queued is for a request that was left alone, and has to go out.
    _delete_naming(Mail.objects.exclude(status=Mail.Status.QUEUED), ("address", "to", "cc", "subject", "text"), subject)
    _delete_naming(Notification.objects.all(), ("facts",), subject)


def _delete_naming(rows: Any, columns: tuple[str, ...], subject: Any) -> None:
    """Compared here, since databases differ in how they spell JSON as text."""
    found = [key for key, *texts in rows.values_list("pk", *columns).iterator() if subject.scrub(texts) != texts]
    for start in range(0, len(found), 1000):
        rows.filter(pk__in=found[start : start + 1000]).delete()
