"""The mail that goes with a notification. Before each try at sending it, it must still apply."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import uuid4

from django.template.loader import render_to_string
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from notifications import hooks, wording
from notifications.mail import outbox, plaintext
from notifications.models import Kind, Mail, Notification
from notifications.notices import summary
from workflows import conf
from workflows.core.errors import Refused
from workflows.core.machine import eligibility, visits
from workflows.directory.models import Company
from workflows.jobs.queue import enqueue_many, new_job
from workflows.jobs.registry import Run, handler
from workflows.runtime import display, execution, ids, visibility
from workflows.runtime.models import Instance, Task

JOB = "signoff.letter"
_SEND = "signoff.letter.send"


class Letter(NamedTuple):
    subject: str
    text: str
    html: str
    secrets: Collection[str]


def open_task(notification: Notification) -> Task | None:
    """The task by which the person can still act at the notification's visit."""
    instance_id = str(notification.instance_id)
    with suppress(Refused):
        turn = execution.look(instance_id, notification.user)
        visits.require_active(turn)
        for visit in turn.state.visits:
            if visit.number == notification.visit:
                return Task.objects.get(pk=ids.part(instance_id, eligibility.seat(turn, visit).task.number))
    return None


def render(template: str, subject: str, secrets: Collection[str], **context: Any) -> Letter:
    try:
        settings_url = conf.site_url() + reverse("signoff:notification_settings")
    except NoReverseMatch:  # A host that uses the engine without its pages.
        settings_url = ""
    context |= {"subject": subject, "settings_url": settings_url}
    text, html = (render_to_string(f"signoff/notifications/mail/{template}.{end}", context) for end in ("txt", "html"))
    return Letter(subject, plaintext.tidy(text), html, secrets)


@handler(JOB, lane=outbox.LANE, batch=100)
def write(jobs: list[Run]) -> None:
    notifications = Notification.objects.select_related("user", "company").in_bulk([job.payload for job in jobs])
    instances = Instance.objects.in_bulk({each.instance_id for each in notifications.values()})
    readers = defaultdict(list)
    for notification in filter(None, (notifications.get(job.payload) for job in jobs)):
        readers[notification.user, notification.company].append(notification)
    mails, sends = [], []
    for (user, company), theirs in readers.items():
        for notification, letter in _letters(user, company, theirs, instances):
            about: dict[str, Any] = {"company_id": notification.company_id, "instance_id": notification.instance_id}
            mails.append(mail := outbox.draft(outbox.address_of(user), *letter, message=uuid4(), user=user, **about))
            if mail.status == Mail.Status.QUEUED:
                sends.append(new_job(_SEND, notification.pk, company_id=notification.company_id, id=mail.message))
    Mail.objects.bulk_create(mails)
    enqueue_many(sends)


def _letters(
    user: Any, company: Company, theirs: list[Notification], instances: Mapping[Any, Instance]
) -> list[tuple[Notification, Letter]]:
    """For those of one person's notifications in one company that still apply."""
    readable = any(not each.task_id for each in theirs) and may_read(theirs[0])
    tasks = ((each, open_task(each) if each.task_id else None) for each in theirs)
    if not (due := [(each, task) for each, task in tasks if task or (readable and not each.task_id)]):
        return []
    with hooks.as_read_by(user, company):
        return [(each, _write(each, instances.get(each.instance_id), task)) for each, task in due]


@handler(_SEND, lane=outbox.LANE, tries=outbox.TRIES)
def send(job: Run) -> None:
    notification = Notification.objects.select_related("user").filter(pk=job.payload).first()
    if notification and applies(notification):
        outbox.deliver(job.id, job.attempt)
    else:
        outbox.call_off(outbox.copies(job.id), _("It was no longer this person's to act on, or to see."))


def may_read(notification: Notification) -> bool:
    user = notification.user
    return bool(user.is_active and user.is_superuser) or any(
        standing.company_id == notification.company_id for standing in visibility.standings(user)
    )


def applies(notification: Notification) -> bool:
    return bool(open_task(notification) if notification.task_id else may_read(notification))


def _write(notification: Notification, instance: Instance | None, task: Task | None) -> Letter:
    links = hooks.task_links(notification.user, task) if task else hooks.TaskLinks(wording.url(notification), "", "")
    node = instance.graph.nodes[task.node] if instance and task else None
    values, more = summary.values(instance) if instance else ([], False)
    return render(
        "notice",
        wording.headline(notification),
        (links.open, links.approve, links.reject) if links.secret else (),
        company=notification.company,
        lead=_lead(notification, instance) if instance else "",
        description=node.description if node else "",
        detail=wording.detail(notification),
        reason=wording.reason(notification),
        values=values,
        more=more,
        due=display.when(task.due_at) if task and task.due_at else "",
        overdue=task and task.due_at and task.due_at <= timezone.now(),
        links=links,
        decides=node and node.gate and links.approve,
        acts=task is not None,
    )


def _lead(notification: Notification, instance: Instance) -> str:
    """What is asked of the reader, and by whom."""
    facts = notification.facts
    who = instance.current.origin.initiator_name or instance.initiator_name
    if notification.kind == Kind.RETURNED:
        words = _("Your request was sent back. It waits for you at the step “%(step)s”.")
    elif notification.kind == Kind.QUESTION:
        words = _("Open the request to answer.")
    elif notification.kind == Kind.FAILED:
        words = _("A step could not be carried out. Those who manage the workflow have been told.")
    elif not notification.task_id:
        words = _("Requested by %(who)s.") if who and instance.initiator_id != notification.user_id else ""
    elif facts.get("gate"):
        words = _("%(who)s asks you to approve or reject this request.")
        words = words if who else _("You are asked to approve or reject this request, which started automatically.")
    else:
        words = _("A request of %(who)s waits for you at the step “%(step)s”.")
        words = words if who else _("A request that started automatically waits for you at the step “%(step)s”.")
    return words % {"who": who, "step": facts.get("step")}
