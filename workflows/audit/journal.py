"""The hash-chained record of an instance: one entry for each call.

An entry's `body` is JSON with the call's time, its actor's key and the facts of its events. Whatever is personal lies
apart, in `personal`: each name under `user:<key>`, and the command, comments and values under `content`. Each part
there is `[salt, value]`, and the body holds only its SHA-256. The entry's hash covers the previous hash, the instance's
id and the body. So a part can be erased and the chain still verifies; `erasures.py` tells that from tampering.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from django.utils.translation import gettext as _

from workflows.audit import erasures, keys
from workflows.audit.models import Entry
from workflows.core import jsontext
from workflows.core.events import Event
from workflows.core.state import Person

FORMAT = 1
ERASED = "(erased)"


class Head(NamedTuple):
    """The end of an instance's chain, kept on the instance."""

    entries: int = 0
    events: int = 0
    hash: str = ""


class Stored(NamedTuple):
    """An entry's columns, for work on more entries than it pays to make models of."""

    id: int
    instance_id: UUID
    number: int
    body: str
    personal: str
    hash: str


@dataclass(frozen=True, slots=True)
class AuditEvent:
    """`actor` is the username of whoever made the call, or None for host code and the engine's own work."""

    seq: int
    type: str
    at: datetime
    actor: str | None
    node: str | None
    decision: str | None
    comment: str
    # What else this type of event says; people are given by username.
    data: dict[str, Any]
    # The keys of those people, and of the actor.
    keys: dict[str, Any]


def link(previous: str, instance_id: str, body: bytes) -> str:
    return sha256(f"{previous}{instance_id}".encode() + body).hexdigest()


def seal(
    instance_id: str, head: Head, at: datetime, actor: Person | None, events: Sequence[Event], replay: dict[str, Any]
) -> tuple[str, str, Head]:
    """The next entry's body and personal part, and the new head. `replay` is the command and the world's answers."""
    parts: dict[str, Any] = {f"user:{actor.id}": actor.username} if actor else {}
    facts = []
    contents = {}
    for index, event in enumerate(events):
        fact = {"type": event.type, "node": event.node, **event.facts}
        if event.people:
            fact["people"] = {name: person.id for name, person in event.people.items() if person}
            parts.update((f"user:{person.id}", person.username) for person in event.people.values() if person)
        if event.content:
            contents[index] = event.content
        facts.append(fact)
    parts["content"] = {**replay, "events": contents}
    salted = {key: jsontext.encode((os.urandom(16).hex(), value)) for key, value in parts.items()}
    body = jsontext.encode(
        {
            "format": FORMAT,
            "seq": head.events + 1,
            "at": at,
            "actor": actor and actor.id,
            "events": facts,
            "digests": {key: sha256(part).hexdigest() for key, part in salted.items()},
        }
    )
    personal = jsontext.dumps({key: msgspec.Raw(part) for key, part in salted.items()})
    return (
        body.decode(),
        personal,
        Head(head.entries + 1, head.events + len(facts), link(head.hash, instance_id, body)),
    )


def events_of(entry: Entry | Stored) -> Iterator[AuditEvent]:
    body = jsontext.loads(entry.body)
    personal = {key: value for key, (_salt, value) in jsontext.loads(entry.personal).items()}
    contents = personal.get("content", {}).get("events", {})
    at = datetime.fromisoformat(body["at"])
    for index, fact in enumerate(body["events"]):
        people = fact.pop("people", {}) | ({} if body["actor"] is None else {"actor": body["actor"]})
        data = fact | contents.get(str(index), {}) | {n: personal.get(f"user:{k}", ERASED) for n, k in people.items()}
        yield AuditEvent(
            seq=body["seq"] + index,
            type=data.pop("type"),
            at=at,
            actor=data.pop("actor", None),
            node=data.pop("node") or None,
            decision=data.pop("decision", None),
            comment=data.pop("comment", ""),
            data=data,
            keys=people,
        )


def entries(instance_id: Any) -> Iterable[Entry]:
    return Entry.objects.filter(instance_id=instance_id).order_by("number")


def read(instance_id: Any) -> list[AuditEvent]:
    return [event for entry in entries(instance_id) for event in events_of(entry)]


def stored(rows: Any) -> Iterator[Stored]:
    """Streams a queryset of entries, instance by instance."""
    columns = rows.order_by("instance_id", "number").values_list(*Stored._fields)
    return map(Stored._make, columns.iterator(chunk_size=100))


def chain_fault(instance_id: str, head: Head, chain: Iterable[Entry | Stored], trusted: keys.Keys) -> str | None:
    """What is wrong with an instance's chain, if anything. Only checkpoints show one that was rewritten as a whole."""
    last, count = "", 0
    for count, entry in enumerate(chain, 1):
        last = link(last, instance_id, entry.body.encode())
        if last != entry.hash or entry.number != count:
            return _("Entry %d does not follow from the one before it.") % entry.number
        if fault := erasures.entry_fault(count, last, entry.body, entry.personal, trusted):
            return fault
    if count < head.entries:
        return _("The last entries are missing.")
    return None if (count, last) == (head.entries, head.hash) else _("The request does not match its last entry.")


def verify(instance_id: str, head: Head) -> str | None:
    return chain_fault(instance_id, head, entries(instance_id), keys.trusted())
