"""What an app further up may replace, in its `AppConfig.ready`: `hooks.task_links = my_function`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone, translation

from workflows.directory.models import Company
from workflows.runtime import links
from workflows.runtime.models import Task


class TaskLinks(NamedTuple):
    """Where a task mail's buttons lead. `secret` links are stored encrypted, and masked in the admin."""

    open: str
    approve: str
    reject: str
    secret: bool = False


class Locale(NamedTuple):
    """Either may be empty: the site's language and the company's time zone then apply."""

    language: str = ""
    time_zone: str = ""


def login_links(user: Any, task: Task) -> TaskLinks:
    page = links.task_url(task.pk)
    return TaskLinks(page, page and f"{page}?decision=approve", page and f"{page}?decision=reject")


task_links: Callable[[Any, Task], TaskLinks] = login_links
locale_of: Callable[[Any], Locale] = lambda user: Locale()  # noqa: E731


@contextmanager
def as_read_by(user: Any, company: Company | None = None) -> Iterator[None]:
    """Activates a person's language and time zone, for writing to them."""
    language, zone = locale_of(user)
    with (
        translation.override(language or settings.LANGUAGE_CODE),
        timezone.override(zone or (company.time_zone if company else None)),
    ):
        yield
