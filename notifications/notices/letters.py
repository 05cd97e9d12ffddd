"""The mail that goes with a notification. It is written just before it is sent, from how things stand then."""

from collections.abc import Collection
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from notifications import hooks, wording
from notifications.mail import outbox, plaintext
from notifications.models import Kind, Notification
from notifications.notices import roster, summary
from workflows import conf
from workflows.jobs.registry import Run, handler
from workflows.runtime import display, inbox
from workflows.runtime.models import Instance, Task

JOB = "signoff.letter"


class Letter(NamedTuple):
    subject: str
    text: str
    html: str
    secrets: Collection[str]


def open_task(notification: Notification) -> Task | None:
    """The task by which the person can still act at the notification's visit."""
    tasks = inbox.tasks(notification.user, company=notification.company_id)
    return tasks.filter(instance=notification.instance_id, visit=notification.visit or 0).first()


def render(template: str, subject: str, secrets: Collection[str], **context: Any) -> Letter:
    try:
        settings_url = conf.site_url() + reverse("signoff:notification_settings")
    except NoReverseMatch:  # A host that uses the engine without its pages.
        settings_url = ""
    context |= {"subject": subject, "settings_url": settings_url}
    text, html = (render_to_string(f"signoff/notifications/mail/{template}.{end}", context) for end in ("txt", "html"))
    return Letter(subject, plaintext.tidy(text), html, secrets)


@handler(JOB, lane=outbox.LANE, tries=outbox.TRIES)
def send(job: Run) -> None:
    notification = Notification.objects.select_related("user", "company").filter(pk=job.payload).first()
    copies = outbox.copies(job.id)
    task = open_task(notification) if notification and notification.task_id else None
    if not (notification and (task if notification.task_id else may_read(notification))):
        outbox.call_off(copies, _("It was no longer this person's to act on, or to see."))
        return
    if not copies.exists():
        user = notification.user
        about: dict[str, Any] = {"company_id": notification.company_id, "instance_id": notification.instance_id}
        with hooks.as_read_by(user, notification.company):
            letter = _write(notification, task)
        outbox.draft(outbox.address_of(user), *letter, message=job.id, user=user, **about).save()
    outbox.deliver(job.id, job.attempt)


def may_read(notification: Notification) -> bool:
    return bool(roster.reachable(notification.company_id, [notification.user_id]))


def _write(notification: Notification, task: Task | None) -> Letter:
    instance = Instance.objects.filter(pk=notification.instance_id).first() if notification.instance_id else None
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
