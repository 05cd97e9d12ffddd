"""Finds the tasks that nobody can do any longer, and the incidents that have mended themselves."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils.translation import gettext_lazy

from workflows.core.commands import Recheck
from workflows.directory import access
from workflows.directory.models import Membership
from workflows.jobs.registry import service
from workflows.runtime import execution, formats, inbox, sweeps
from workflows.runtime.models import Instance, Task
from workflows.runtime.store.people import user_id

# A role with more holders than this is taken to have one whom no rule bars.
_PLENTY = 50


def _unstaffed() -> Iterator[QuerySet[Task]]:
    named = Task.objects.filter(closed_at=None, user__isnull=False)
    for company in named.values_list("company", flat=True).distinct():
        yield named.filter(company=company).exclude(user__in=access.people(company))
    for company, role in named.filter(claimed=True).values_list("company", "role").distinct():
        yield named.filter(claimed=True, company=company, role=role).exclude(user__in=access.holders(role, company))
    queued = Task.objects.filter(closed_at=None, user=None).exclude(role="")
    for company, role in queued.values_list("company", "role").distinct():
        holders = [user_id(key) for key in access.holders(role, company).values_list("pk", flat=True)[:_PLENTY]]
        if len(holders) < _PLENTY:
            out = (inbox.marked(formats.barred_mark(u)) | inbox.marked(formats.seated_mark(u)) for u in holders)
            yield queued.filter(*out, company=company, role=role)


@service("signoff.staffing", title=gettext_lazy("Staffing check"), every=timedelta(minutes=1))
def check() -> None:
    keys = set(Instance.objects.filter(has_incident=True).values_list("pk", flat=True))
    for tasks in _unstaffed():
        keys.update(tasks.values_list("instance", flat=True))
    sweeps.apply_to(sorted(keys), Recheck())


def _left(user: Any) -> None:
    """A leaver's own tasks become incidents at once. Their roles' queues wait for the next check."""
    tasks = Task.objects.filter(closed_at=None, user=user)
    # An action may be deactivating whoever has just decided. The next check sees to that request.
    keys = set(map(str, tasks.values_list("instance", flat=True))) - execution.under_way.get()
    sweeps.apply_to(sorted(keys), Recheck())


@receiver(post_delete, sender=settings.AUTH_USER_MODEL)
def _user_deleted(instance: Any, **kwargs: Any) -> None:
    _left(instance.pk)


@receiver(post_save, sender=settings.AUTH_USER_MODEL)
def _user_saved(instance: Any, created: bool, raw: bool, **kwargs: Any) -> None:
    if not (instance.is_active or created or raw):
        _left(instance.pk)


@receiver(post_delete, sender=Membership)
def _membership_deleted(instance: Membership, **kwargs: Any) -> None:
    _left(instance.user_id)
