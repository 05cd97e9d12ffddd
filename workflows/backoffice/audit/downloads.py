"""How far a download is. Its length is not known beforehand, so the browser cannot tell.

The figure lies in the database, because the process that is asked may not be the one that sends the file.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from workflows.audit.models import Operation
from workflows.backoffice.audit import operations
from workflows.backoffice.audit.verification import Progress
from workflows.directory import references

_KIND = "export"


def begin(user: Any) -> Operation:
    Operation.objects.filter(kind=_KIND, created_at__lt=timezone.now() - timedelta(days=1)).delete()
    return Operation.objects.create(kind=_KIND, asked_by=str(user.pk))


def find(user: Any, key: str) -> QuerySet[Operation]:
    return Operation.objects.filter(kind=_KIND, asked_by=str(user.pk), pk=references.key(key, Operation))


def watched(write: Callable[[Progress], Iterator[bytes]], user: Any, key: str) -> Iterator[bytes]:
    """Without the key of one that was begun, the file comes all the same."""
    download = find(user, key)
    if not download.exists():
        download = download.none()
    yield from write(operations.reporting(download))
    download.update(percent=100, ended_at=timezone.now())
