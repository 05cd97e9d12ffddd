"""What an instance's row says about it and its journal does not. Checkpoints sign that as well."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any, NamedTuple
from uuid import UUID

from workflows.audit import journal
from workflows.audit.journal import AuditEvent, Head
from workflows.audit.models import Entry
from workflows.core import jsontext
from workflows.core.events import EventType
from workflows.runtime.models import Instance

_IN_BODY = f'"type":"{EventType.MIGRATED}"'


class Origin(NamedTuple):
    company_id: int
    definition_id: int
    entity_type: str
    entity_id: str
    version_hash: str
    entry_count: int
    event_count: int
    last_hash: str

    @property
    def head(self) -> Head:
        return Head(self.entry_count, self.event_count, self.last_hash)


def read(instances: Any) -> dict[UUID, Origin]:
    return {key: Origin(*values) for key, *values in instances.values_list("pk", *Origin._fields)}


def of(keys: Iterable[UUID]) -> dict[UUID, Origin]:
    return read(Instance.objects.filter(pk__in=keys))


def migrations(events: Iterable[AuditEvent]) -> list[tuple[str, str]]:
    """The hashes of each version left and of the one taken on."""
    return [(event.data["source"][1], event.data["hash"]) for event in events if event.type == EventType.MIGRATED]


def digests(origins: dict[UUID, Origin]) -> dict[UUID, bytes]:
    """They stay the same through any migration that the journal records, and through no other change of version."""
    versions = {key: origin.version_hash for key, origin in origins.items()}
    moves = Entry.objects.filter(instance_id__in=origins, body__contains=_IN_BODY).order_by("-number")
    for entry in moves:
        if entry.number <= origins[entry.instance_id].entry_count:
            for old, new in reversed(migrations(readable_events(entry))):
                versions[entry.instance_id] = old if versions[entry.instance_id] == new else ""
    return {key: sha256(jsontext.encode((*origin[:4], versions[key]))).digest() for key, origin in origins.items()}


def readable_events(entry: Entry | journal.Stored) -> list[AuditEvent]:
    """A damaged entry must not stop the signing, the search or the report that names it."""
    try:
        return list(journal.events_of(entry))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
