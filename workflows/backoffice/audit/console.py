"""What the audit commands share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from workflows.backoffice.audit.verification import Progress
from workflows.core.errors import Refused

_EVERY_SECONDS = 2


def progress(command: BaseCommand) -> Progress:
    """Writes to standard error now and then, so quick work says nothing."""
    last = time.monotonic()

    def tell(done: float) -> None:
        nonlocal last
        if time.monotonic() - last >= _EVERY_SECONDS:
            last = time.monotonic()
            command.stderr.write(_("%d%% done") % (100 * done), str)

    return tell


def lines(findings: Any) -> Iterator[str]:
    return (f"{instance}: {message}" if instance else message for instance, message in findings)


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise CommandError("\n".join([refusal.detail, *lines(refusal.extra.get("obstacles", ()))])) from refusal
    except OSError as error:
        raise CommandError(error) from error
