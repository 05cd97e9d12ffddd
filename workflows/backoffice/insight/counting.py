"""Keeps the tallies. An instance is read on from its bookmark, so order and repeats of announcements do not matter."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from django.db import connection, transaction
from django.db.models import Q

from workflows.audit import journal
from workflows.audit.models import Entry
from workflows.backoffice.insight.measures import Measure, Memory
from workflows.backoffice.models import Bookmark, Tally
from workflows.core import jsontext
from workflows.runtime.announcements import Announcement, listener
from workflows.runtime.models import Instance

NOW = date.max

_CHUNK = 500
_LOCKS = 0x5167
_recall = msgspec.json.Decoder(Memory).decode

# The ORM's upsert cannot add to what is there, and takes longer to build than this takes to run.
_ADD = f"""
    INSERT INTO {Tally._meta.db_table} AS t (definition_id, measure, day, "key", count, seconds) VALUES {{}}
    ON CONFLICT (definition_id, measure, day, "key")
    DO UPDATE SET count = t.count + excluded.count, seconds = t.seconds + excluded.seconds
"""
_MOVE = f"""
    INSERT INTO {Bookmark._meta.db_table} (instance_id, definition_id, entries, memory) VALUES {{}}
    ON CONFLICT (instance_id) DO UPDATE SET entries = excluded.entries, memory = excluded.memory
"""


def _lock(definitions: Collection[int]) -> None:
    """One transaction at a time counts for a workflow. SQLite has only one that writes."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            keys = sorted(key % 2**31 for key in definitions)
            cursor.execute("SELECT pg_advisory_xact_lock(%s, key) FROM unnest(%s::int[]) AS key", [_LOCKS, keys])


@listener
def _hear(announcements: Sequence[Announcement]) -> None:
    count({each.instance for each in announcements})


def count(instances: Collection[Instance]) -> None:
    """Adds what these have done, up to the state in which they were read. It needs a transaction."""
    _lock({instance.definition_id for instance in instances})
    rows = Bookmark.objects.filter(pk__in=[instance.pk for instance in instances])
    marks = {key: (entries, memory) for key, entries, memory in rows.values_list("pk", "entries", "memory")}
    starts = {instance.pk: marks.get(instance.pk, (0, "{}")) for instance in instances}
    behind = [instance for instance in instances if instance.entry_count > starts[instance.pk][0]]
    unread = _unread({instance.pk: starts[instance.pk][0] for instance in behind})
    totals: dict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0.0])
    moved = []
    for instance in behind:
        memory, zone = _recall(starts[instance.pk][1]), ZoneInfo(instance.company.time_zone)
        for number, body in unread[instance.pk]:
            for event in journal.events_of(Entry(body=body, personal="{}")) if number <= instance.entry_count else ():
                for measure, key, seconds in memory.read(instance.graph, instance.started_at, event):
                    total = totals[instance.definition_id, measure.value, str(event.at.astimezone(zone).date()), key]
                    total[0] += 1
                    total[1] += seconds
        settled = memory.settled(instance.current)
        for change, holders in ((-1, memory.held), (1, settled.held)):
            for holder in holders:
                totals[instance.definition_id, Measure.HELD.value, str(NOW), holder][0] += change
        moved.append((instance.pk.hex, instance.definition_id, instance.entry_count, jsontext.dumps(settled)))
    _write(_ADD, [(*key, *total) for key, total in totals.items() if total[0]])
    _write(_MOVE, moved)


def _unread(starts: dict[Any, int]) -> dict[Any, list[tuple[int, str]]]:
    by_start: dict[int, list[Any]] = defaultdict(list)
    for key, start in starts.items():
        by_start[start].append(key)
    wanted = Q(pk__in=[])
    for start, keys in by_start.items():
        wanted |= Q(instance_id__in=keys, number__gt=start)
    found: dict[Any, list[tuple[int, str]]] = defaultdict(list)
    for key, *entry in Entry.objects.filter(wanted).order_by("number").values_list("instance_id", "number", "body"):
        found[key].append(tuple(entry))  # type: ignore[arg-type]
    return found


def _write(statement: str, rows: list[tuple[Any, ...]]) -> None:
    with connection.cursor() as cursor:
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            places = ", ".join([f"({', '.join(['%s'] * len(chunk[0]))})"] * len(chunk))
            cursor.execute(statement.format(places), [value for row in chunk for value in row])


def rebuild(definition_id: int) -> Iterator[int]:
    """Counts a workflow afresh, while workers may go on. Yields the number of instances that it has done."""
    with transaction.atomic():
        _lock([definition_id])
        Tally.objects.filter(definition=definition_id).delete()
        Bookmark.objects.filter(definition_id=definition_id).delete()
    rows = rest = Instance.objects.filter(definition=definition_id).select_related("company").defer("context")
    done = 0
    while chunk := list(rest.order_by("pk")[:_CHUNK]):
        with transaction.atomic():
            count(chunk)
        rest, done = rows.filter(pk__gt=chunk[-1].pk), done + len(chunk)
        yield done
