"""One mail a day, for those who chose that."""

from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import Min
from django.utils import timezone
from django.utils.translation import gettext_lazy, ngettext

from notifications import hooks, wording
from notifications.mail import outbox
from notifications.models import Notification, Preferences
from notifications.notices import letters
from workflows.directory import access
from workflows.directory.models import Company
from workflows.jobs.registry import service
from workflows.runtime import display, inbox

_LISTED = 50


@service("signoff.digests", title=gettext_lazy("Daily digests"), every=timedelta(minutes=5))
def send_due() -> None:
    waiting = Notification.objects.filter(awaits_digest=True).values("user")
    for row in list(waiting.annotate(oldest=Min("created_at"), home=Min("company"))):
        user, wishes = get_user_model()._default_manager.get(pk=row["user"]), Preferences.of(row["user"])
        with hooks.as_read_by(user, Company.objects.get(pk=row["home"])):
            if wishes.email != wishes.Email.DIGEST or row["oldest"] < _last_time(wishes.digest_hour):
                _send(user, wishes)


def _last_time(hour: int) -> datetime:
    """When it was last that hour, in the active time zone. What is older has missed no digest but this one."""
    now = timezone.localtime()
    today = now.replace(hour=hour, minute=0, second=0, microsecond=0, fold=0)
    return today if hour <= now.hour else today - timedelta(days=1)


def _send(user: Any, wishes: Preferences) -> None:
    waiting = Notification.objects.filter(user=user, awaits_digest=True)
    found = list(waiting.order_by("pk"))
    companies = set(access.companies(user).values_list("pk", flat=True))
    tasks = {(task.instance_id, task.visit): task for task in inbox.tasks(user)}
    # Of all the news about one task, the latest says enough.
    latest = {
        (each.instance_id, each.visit) if each.task_id else each.pk: each
        for each in found
        if each.company_id in companies and (not each.task_id or (each.instance_id, each.visit) in tasks)
    }
    items, secrets = [], []
    for each in sorted(latest.values(), key=lambda each: not each.task_id)[:_LISTED]:
        task = tasks.get((each.instance_id, each.visit))  # type: ignore[arg-type]
        links = hooks.task_links(user, task) if task else hooks.TaskLinks(wording.url(each), "", "")
        secrets += [links.open] if links.secret else []
        due = display.when(task.due_at) if task and task.due_at else ""
        items.append(
            {"headline": wording.headline(each), "detail": wording.detail(each), "url": links.open, "due": due}
        )
    subject = ngettext("Your daily digest: %d update", "Your daily digest: %d updates", len(latest)) % len(latest)
    letter = letters.render("digest", subject, secrets, items=items, more=len(latest) - len(items))
    # The staff of one company must not read another's news in the admin.
    concerned = {each.company_id for each in latest.values()}
    company_id = concerned.pop() if len(concerned) == 1 else None
    with transaction.atomic():
        taken = waiting.filter(pk__in=[each.pk for each in found]).update(awaits_digest=False)
        if taken and items and wishes.email != wishes.Email.OFF:
            outbox.send_to(user, subject, letter.text, letter.html, secrets=secrets, company_id=company_id)
