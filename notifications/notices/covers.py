"""Tells a stand-in of the tasks that were already open when the cover began, which no call announces."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from notifications.models import Kind, Notification
from notifications.notices import posting, reading, roster
from workflows.directory.cover import running
from workflows.jobs.registry import service
from workflows.runtime import inbox
from workflows.runtime.store.people import user_id

# Anything newer is left to its own announcement, which may still be on its way.
_SETTLED = timedelta(minutes=2)
_AT_A_TIME = 200


@service("signoff.cover_notices", title=_("Tell stand-ins of open tasks"), every=timedelta(minutes=5))
def tell_stand_ins() -> None:
    people = roster.Roster()
    for user, company_id in {(c.stand_in, c.company_id) for c in running(timezone.now()).select_related("stand_in")}:
        told = Notification.objects.filter(user=user, instance_id=OuterRef("instance"), visit=OuterRef("visit"))
        tasks = inbox.tasks(user, company=company_id, part=inbox.COVER).select_related("instance")
        untold = tasks.filter(~Exists(told), instance__updated_at__lt=timezone.now() - _SETTLED)
        notices = {
            (row.instance_id, row.visit): reading.about_task(Kind.TASK, actor, row.instance, visit, task)
            for row in untold[:_AT_A_TIME]
            for visit, task in reading.pending(row.instance)
            if visit.number == row.visit
            for actor in people.actors(row.instance, visit, task)
            if actor.user == user_id(user.pk)
        }
        with transaction.atomic():
            posting.post(company_id, list(notices.values()))
