"""A page of the trail in words, read from the journal and the changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from workflows.audit.journal import AuditEvent
from workflows.audit.models import Change, Entry, TrailRow
from workflows.backoffice.audit import origins, projection
from workflows.backoffice.audit.labels import type_label
from workflows.backoffice.audit.search import Scope
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.definitions.models import Definition
from workflows.directory import history, labels
from workflows.directory.models import Company
from workflows.runtime import timeline
from workflows.runtime.models import Instance

_DETAILS = 8


@dataclass
class Item:
    at: datetime
    company: str
    workflow: str
    text: str
    who: str = ""
    tone: str = "bad"
    notes: list[str] = field(default_factory=list)
    comment: str = ""
    instance: Instance | None = None


def _details(detail: dict[str, Any]) -> Iterator[str]:
    for name, value in detail.items():
        if name not in ("old", "new") and value not in (None, "", False, []):
            yield f"{labels.of_field(name)}: {history.shown(value)}"
    both = detail.get("old") is not None and detail.get("new") is not None
    for name, before, after in history.differences(detail):
        values = f"{before or '—'} → {after or '—'}" if both else before or after
        yield f"{name}: {values}" if name else values


def _tell(item: Item, change: Change) -> None:
    with suppress(ValueError, TypeError, AttributeError):
        detail = jsontext.loads(change.detail)
        item.text = ": ".join(filter(None, (type_label(change.type), detail.pop("name", ""))))
        item.who, item.tone = change.actor or _("The system"), ""
        notes = [Truncator(note).chars(200) for note in islice(_details(detail), _DETAILS + 1)]
        item.notes = notes if len(notes) <= _DETAILS else [*notes[:_DETAILS], _("The export has the rest.")]


def items(scope: Scope, rows: Sequence[TrailRow]) -> list[Item]:
    entries = Entry.objects.in_bulk({projection.source(row.id)[0] for row in rows if row.id > 0})
    changes = Change.objects.in_bulk({projection.source(row.id)[0] for row in rows if row.id < 0})
    instances = Instance.objects.defer("state", "context").in_bulk({entry.instance_id for entry in entries.values()})
    companies = dict(Company.objects.filter(pk__in={row.company_id or 0 for row in rows}).values_list("pk", "name"))
    workflows = Definition.objects.in_bulk({row.definition_id for row in rows} - {None})
    calls = {key: origins.readable_events(entry) for key, entry in entries.items()}
    found = []
    by_version: dict[int, list[tuple[Item, AuditEvent]]] = defaultdict(list)
    for row in rows:
        lost = _("%s, whose record is missing or damaged. Verify the trail.") % type_label(row.type)
        item = Item(row.at, companies.get(row.company_id or 0, ""), str(workflows.get(row.definition_id, "")), lost)
        found.append(item)
        key, index = projection.source(row.id)
        # The source decides who may read it, should its id have gone to another since the row was made.
        if row.id < 0 and (change := changes.get(key)):
            if scope.covers(change.company_id, projection.definition_of(change)):
                _tell(item, change)
        elif row.id > 0 and index < len(calls.get(key, ())):
            instance = instances.get(entries[key].instance_id)
            if instance and scope.covers(instance.company_id, instance.definition_id):
                item.instance = instance
                by_version[instance.version_id].append((item, calls[key][index]))
    for pairs in by_version.values():
        _describe(pairs)
    return found


def _describe(pairs: list[tuple[Item, AuditEvent]]) -> None:
    instance = pairs[0][0].instance
    assert instance
    # What has been tampered with keeps the words that say so.
    with suppress(Refused, ValueError, LookupError, TypeError):
        lines = timeline.lines(instance.graph, [event for _item, event in pairs])
        for (item, event), line in zip(pairs, lines, strict=True):
            item.text, item.tone, item.notes = line.text, line.tone, line.notes
            item.who, item.comment = event.actor or _("The system"), Truncator(event.comment).chars(300)
