"""What is under a person's bell, and the AppNotification action that adds to it."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifications import audiences, push
from notifications.models import Kind, Notification
from workflows.api import live
from workflows.core.actions import APP_NOTIFICATION
from workflows.directory import access
from workflows.prepared import Query, Someone, user_field
from workflows.runtime.actions import ActionCall, register
from workflows.runtime.models import Instance

# Counting stops here, and the bell shows 99+.
MOST_COUNTED = 100
TEXT_LENGTH = 2000


def listed(user: Any) -> QuerySet[Notification]:
    """Somebody who has left a company no longer reads what it told them."""
    return Notification.objects.filter(user=user.pk, in_bell=True, company__in=access.companies(user))


def unread(notifications: QuerySet[Notification]) -> int:
    return notifications.filter(read_at=None)[:MOST_COUNTED].count()


@Query
def _unread(at: Any, superuser: bool) -> Any:
    return (
        listed(Someone(at(0, user_field()), superuser)).filter(read_at=None).order_by().values_list("pk")[:MOST_COUNTED]
    )


def count(user: Any) -> int:
    """`unread(listed(user))`, quick enough for every page."""
    return len(_unread.fetch([user.pk], user.is_superuser))


def mark_read(user: Any, notifications: QuerySet[Notification]) -> None:
    if notifications.filter(read_at=None).update(read_at=timezone.now()):
        live.notify(user.pk, None, read=True)


def ring(notifications: Sequence[Notification]) -> None:
    """Stores notifications, and tells the open pages and the devices of those who see them under the bell."""
    Notification.objects.bulk_create(notifications)
    shown = [each for each in notifications if each.in_bell]
    keys = {each.instance_id for each in shown if each.instance_id}
    rows = Instance.objects.filter(pk__in=keys).values_list("pk", "status") if keys else ()
    about = {str(key): {"instance": str(key), "status": status} for key, status in rows}
    for each in shown:
        live.notify(each.user_id, each.company_id, id=each.pk, kind=each.kind, **about.get(str(each.instance_id), {}))
    push.queue(shown)


@register(APP_NOTIFICATION, lane="default")
def app_notification(call: ActionCall) -> dict[str, Any]:
    to, company = call.payload.get("To"), call.origin.company_id
    text = call.render(call.payload.get("Message"))[:TEXT_LENGTH]
    call.input |= {"to": to, "message": text}
    if not (users := audiences.users(call.audience(to)[0], company, by_address=True)):
        raise audiences.nobody(to)
    about = {"company_id": company, "instance_id": call.origin.id, "step": call.id, "facts": {"text": text}}
    with transaction.atomic():
        if not Notification.objects.filter(step=call.id).exists():
            ring([Notification(user=user, kind=Kind.MESSAGE, **about) for user in users])
    return {"told": len(users)}
