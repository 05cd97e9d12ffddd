"""Writing a task's links, and reading one back.

Every link says whom it was sent to. Where the operator allows it, it also carries a key that stands in for signing in.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.urls import NoReverseMatch, reverse

from approvals.accounts import proofs
from approvals.inbox import seen
from notifications.hooks import TaskLinks
from workflows import conf
from workflows.runtime.models import Task


def key_life() -> timedelta:
    """Nothing, unless links may work without sign-in."""
    return timedelta(hours=getattr(settings, "SIGNOFF_SIGNED_LINK_HOURS", 0))


def _purpose(task_id: Any) -> str:
    return f"task:{task_id}"


def task_links(user: Any, task: Task) -> TaskLinks:
    query = {"to": proofs.addressee(user, _purpose(task.pk))}
    if key_life():
        query["key"] = proofs.make(user, _purpose(task.pk), seen.mark(task.instance))
    try:
        urls = [
            conf.site_url() + reverse("signoff:task_link", args=[task.pk], query=ready | query)
            for ready in ({}, {"decision": "approve"}, {"decision": "reject"})
        ]
    except NoReverseMatch:  # A host that uses the engine without its pages.
        return TaskLinks("", "", "")
    return TaskLinks(urls[0], urls[1], urls[2], secret="key" in query)


def addressee(to: str, task_id: Any) -> Any | None:
    return proofs.addressed(to, _purpose(task_id))


def mailed_mark(key: str, user: Any, task_id: Any) -> str | None:
    """The mark of the values as they were mailed, if the key still holds."""
    return proofs.read(key, user, _purpose(task_id), key_life())
