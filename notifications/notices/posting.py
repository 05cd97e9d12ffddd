"""Turns notices into notifications and mail jobs, as each person prefers. Its queries do not grow with the batch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _

from notifications import bell
from notifications.mail import outbox
from notifications.models import Kind, Mail, Notification, Preferences
from notifications.notices import letters, roster, summary
from notifications.notices.reading import Notice, Reading
from workflows.core.events import EventType
from workflows.jobs.queue import enqueue_many, new_job
from workflows.runtime import ids
from workflows.runtime.announcements import Announcement, listener
from workflows.runtime.callers import display_name
from workflows.runtime.models import FailedStart, Instance
from workflows.runtime.store.people import user_id

_CLOSING = frozenset({EventType.DECIDED, EventType.TRANSITIONED, EventType.WITHDRAWN, EventType.REOPENED})


@listener
def tell_people(announcements: Sequence[Announcement]) -> None:
    _settle(announcements)
    people = roster.Roster()
    found: dict[int, dict[object, Notice]] = defaultdict(dict)
    for each in announcements:
        for notice in Reading(each, people).notices():
            # A role's three tasks, or a task that is somebody's by two titles, are one piece of news.
            once = each.id, notice.user, notice.visit or notice.kind
            found[each.instance.company_id].setdefault(once, notice)
    for company_id, notices in found.items():
        post(company_id, list(notices.values()))


def _settle(announcements: Sequence[Announcement]) -> None:
    """News of a task that is done no longer counts as unread, and mail of a step that was called off stops waiting."""
    closing = (each.instance for each in announcements if any(event.type in _CLOSING for event in each.events))
    moved: dict[Any, Instance] = {instance.pk: instance for instance in closing}
    unread = Notification.objects.filter(instance_id__in=moved, visit__isnull=False, read_at=None)
    done = [
        key
        for key, instance, number, user in unread.values_list("pk", "instance_id", "visit", "user")
        if not any(v.number == number and user_id(user) not in v.voters for v in moved[instance].current.visits)
    ]
    Notification.objects.filter(pk__in=done).update(read_at=timezone.now())
    skipped = [
        ids.part(str(each.instance.pk), event.data["step"])
        for each in announcements
        for event in each.events
        if event.type == EventType.ACTION_SKIPPED and event.data.get("tries", 0) > 1
    ]
    outbox.call_off(Mail.objects.filter(message__in=skipped), _("The request was cancelled."))


@receiver(post_save, sender=FailedStart)
def _start_failed(instance: FailedStart, created: bool, raw: bool, **kwargs: Any) -> None:
    """No instance exists to announce it, and when a trigger made the call, nobody is watching."""
    if created and not raw:
        definition = instance.definition
        facts = {"request": f"{definition} {instance.entity_id}".strip(), "text": instance.error}
        managers = roster.Roster().managers(definition.company_id, definition.pk)
        post(definition.company_id, [Notice(user, Kind.FAILURE, facts) for user in managers])


def post(company_id: int, notices: Sequence[Notice]) -> None:
    users: set[Any] = roster.reachable(company_id, {notice.user for notice in notices})
    chosen = {user_id(row.pk): row for row in Preferences.objects.filter(pk__in=users)}
    names = _names(notice.facts["by"] for notice in notices if notice.facts.get("by") is not None)
    usual = Preferences()
    notifications, mailed = [], []
    for notice in notices:
        wishes = chosen.get(notice.user, usual)
        if notice.user in users and wishes.wants(notice.kind) and (wishes.bell or wishes.email != wishes.Email.OFF):
            notification = _notification(company_id, notice, names)
            notification.in_bell, notification.awaits_digest = wishes.bell, wishes.email == wishes.Email.DIGEST
            notifications.append(notification)
            if wishes.email == wishes.Email.EACH:
                mailed.append(notification)
    bell.ring(notifications)
    enqueue_many([new_job(letters.JOB, each.pk, company_id=company_id) for each in mailed])


def _names(keys: Iterable[Any]) -> dict[Any, str]:
    return {user_id(user.pk): display_name(user) for user in get_user_model()._default_manager.filter(pk__in={*keys})}


def _notification(company_id: int, notice: Notice, names: dict[Any, str]) -> Notification:
    facts: dict[str, Any] = notice.facts | {"by": names.get(notice.facts.get("by"))}
    facts["text"] = facts.get("text", "")[: bell.TEXT_LENGTH]
    notification = Notification(user_id=notice.user, company_id=company_id, kind=notice.kind, visit=notice.visit)
    if instance := notice.instance:
        facts["request"] = summary.title(instance)
        notification.instance_id = instance.pk
        notification.task_id = ids.part(str(instance.pk), notice.task) if notice.task else None
    notification.facts = {name: value for name, value in facts.items() if value}
    return notification
