"""A notification's facts as sentences, in the active language."""

from collections import defaultdict
from enum import StrEnum

from django.utils.translation import gettext as _

from notifications.models import Kind, Notification
from workflows.runtime import links


class Why(StrEnum):
    """The right by which somebody may act on a task."""

    NAMED = "named"
    MANAGER = "manager"
    ROLE = "role"
    REASSIGNED = "reassigned"
    ADDED = "added"
    ESCALATED = "escalated"
    COVER = "cover"


def _fill(sentence: str, notification: Notification) -> str:
    return sentence % defaultdict(str, {"by": _("An administrator"), **notification.facts})


def headline(notification: Notification) -> str:
    facts = notification.facts
    sentences: dict[str, str] = {
        Kind.TASK: _("Your approval is needed: %(request)s") if facts.get("gate") else _("%(step)s: %(request)s"),
        Kind.REMINDER: _("Still waiting for you: %(request)s"),
        Kind.BREACH: _("Overdue: %(request)s"),
        Kind.QUESTION: _("%(by)s has a question: %(request)s"),
        Kind.ANSWER: _("%(by)s has answered: %(request)s"),
        Kind.RETURNED: _("Returned to you: %(request)s"),
        Kind.COMPLETED: _("%(outcome)s: %(request)s") if facts.get("outcome") else _("Finished: %(request)s"),
        Kind.CANCELLED: _("Cancelled: %(request)s"),
        Kind.FAILED: _("Stopped by an error: %(request)s"),
        Kind.INCIDENT: _("Stuck until an administrator acts: %(request)s"),
        Kind.FAILURE: _("A step failed: %(request)s")
        if notification.instance_id
        else _("Could not start: %(request)s"),
        Kind.MESSAGE: "%(text)s",
    }
    return _fill(sentences[notification.kind], notification)


def detail(notification: Notification) -> str:
    """The comment, question or error that goes with the headline."""
    facts = notification.facts
    if notification.kind == Kind.MESSAGE or not facts.get("text"):
        return ""
    if notification.kind in (Kind.INCIDENT, Kind.FAILURE):
        return _fill(_("%(step)s: %(text)s") if facts.get("step") else "%(text)s", notification)
    return _fill(_("%(by)s wrote: “%(text)s”"), notification)


def reason(notification: Notification) -> str:
    """Why it came to this person."""
    sentences: dict[str, str] = {
        Why.NAMED: _("The workflow gives you the step “%(step)s”."),
        Why.MANAGER: _("The workflow asks you as a manager, at the step “%(step)s”."),
        Why.ROLE: _("You hold the role %(role)s, which the step “%(step)s” asks. Any holder can take it."),
        Why.REASSIGNED: _("%(by)s passed the step “%(step)s” on to you."),
        Why.ADDED: _("%(by)s added you as an approver at the step “%(step)s”."),
        Why.ESCALATED: _("The step “%(step)s” is overdue, so it was escalated to you."),
        Why.COVER: _("You are covering for %(absent)s, who is asked at the step “%(step)s”."),
        Kind.ANSWER: _("You asked a question about this request."),
        **dict.fromkeys((Kind.INCIDENT, Kind.FAILURE), _("You may manage this workflow.")),
    }
    key = notification.facts.get("why", notification.kind)
    return _fill(sentences.get(key, _("This is your request.")), notification)


def url(notification: Notification) -> str:
    if notification.task_id:
        return links.task_url(notification.task_id)
    return links.instance_url(notification.instance_id) if notification.instance_id else ""
