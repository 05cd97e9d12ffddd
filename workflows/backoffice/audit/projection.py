"""Builds the rows by which the trail is searched."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth import get_user_model

from workflows.audit.journal import AuditEvent, Stored
from workflows.audit.models import Change, TrailRow
from workflows.backoffice.audit import origins
from workflows.core import jsontext
from workflows.core.events import EventType
from workflows.directory import references
from workflows.directory.models import Cover, Membership, Token
from workflows.runtime.store.database import Database, Shape, insert

# A row's id is its entry's, then 21 bits for the event and 3 for the person. A change's rows are below zero.
_EVENT_BITS, _PERSON_BITS = 21, 3
_SOURCE_BITS = _EVENT_BITS + _PERSON_BITS

_PLAIN = insert(TrailRow._meta.db_table, "id, at, company_id, definition_id, type, person, echo")
# What is signed anew after checkpoints were lost has its rows already.
_INSERT = Shape(f"{_PLAIN.one} ON CONFLICT DO NOTHING", f"{_PLAIN.many} ON CONFLICT DO NOTHING", _PLAIN.columns)

# These follow from a call, and are not what its caller did.
_CONSEQUENCES = {
    EventType.MOVED, EventType.TASK_OPENED, EventType.SCHEDULED, EventType.WITHDRAWN, EventType.GATE_SKIPPED,
    EventType.ACTION_QUEUED, EventType.ACTION_DONE, EventType.COMPLETED, EventType.CARRIED_OVER,
    EventType.ACTION_BEGUN, EventType.COMPENSATION_ENDED,
}  # fmt: skip
_OWNED: dict[str, tuple[Any, tuple[str, ...]]] = {
    "membership": (Membership, ("user",)),
    "token": (Token, ("user",)),
    "cover": (Cover, ("user", "stand_in")),
}


def row_id(entry: int, index: int) -> int:
    return (entry << _SOURCE_BITS) + (index << _PERSON_BITS)


def source(row_id: int) -> tuple[int, int]:
    """The id of the row's entry or change, and the place of its event in the entry."""
    return abs(row_id >> _SOURCE_BITS), row_id >> _PERSON_BITS & (1 << _EVENT_BITS) - 1


def people_of(event: AuditEvent) -> list[str]:
    """The keys of whoever did this or is named by it."""
    named = (key for part, key in event.keys.items() if part != "actor" or event.type not in _CONSEQUENCES)
    return list(dict.fromkeys(map(str, named)))


def definition_of(change: Change) -> int | None:
    kind, _colon, key = change.subject.partition(":")
    return references.key(key, TrailRow) if kind == "definition" else None


def _named(change: Change) -> Iterator[str]:
    """Usernames in the details, which is all that is left of something that has been removed."""
    try:
        detail = jsontext.loads(change.detail)
    except ValueError:
        return
    for side in (detail, detail.get("old"), detail.get("new")) if isinstance(detail, dict) else ():
        if isinstance(side, dict):
            yield from (name for part in ("person", "user", "stand_in") if isinstance(name := side.get(part), str))


def people_in(changes: Sequence[Change]) -> dict[int, list[str]]:
    """For each change, the keys of whoever made it and of those whom it is about."""
    model = get_user_model()
    named = {change.pk: list(_named(change)) for change in changes}
    accounts = model._default_manager.filter(references.candidates({n for each in named.values() for n in each}))
    by_name = dict(accounts.values_list(model.USERNAME_FIELD, "pk"))
    owners: dict[str, list[Any]] = defaultdict(list)
    subjects = [change.subject.partition(":")[::2] for change in changes]
    for kind, (owned, columns) in _OWNED.items():
        keys = [references.key(key, owned) for each, key in subjects if each == kind]
        for key, *users in owned.objects.filter(pk__in=keys).values_list("pk", *columns):
            owners[f"{kind}:{key}"] = users
    found = {}
    for change, (kind, key) in zip(changes, subjects, strict=True):
        about = [key] if kind == "user" else [*owners[change.subject], *map(by_name.get, named[change.pk])]
        found[change.pk] = list(dict.fromkeys(str(each) for each in (change.actor_key, *about) if each))
    return found


def add(entries: Iterable[Stored], places: Mapping[UUID, origins.Origin], changes: Sequence[Change]) -> None:
    database = Database()
    statements: list[tuple[Shape, Sequence[Any]]] = []

    def row(key: int, at: datetime, place: Sequence[Any], type: str, people: Sequence[str | None]) -> None:
        for number, person in enumerate(people[: 1 << _PERSON_BITS] or [None]):
            values = key + number, database.moment(at), *place, str(type)[:50], person and person[:255], number > 0
            statements.append((_INSERT, values))

    for entry in entries:
        place = places[entry.instance_id][:2] if entry.instance_id in places else (None, None)
        for index, event in enumerate(origins.readable_events(entry)):
            row(row_id(entry.id, index), event.at, place, event.type, people_of(event))
    people = people_in(changes) if changes else {}
    for change in changes:
        about = change.company_id, definition_of(change)
        row(-change.pk << _SOURCE_BITS, change.at, about, change.type, people[change.pk])
    if statements:
        database.write(statements)
