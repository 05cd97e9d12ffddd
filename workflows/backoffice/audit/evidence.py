"""What one instance's record says: who decided, for whom, under which rules, seeing what."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from workflows.attachments.models import Attachment
from workflows.audit import erasures
from workflows.audit.journal import AuditEvent
from workflows.audit.models import Change, Entry
from workflows.backoffice.audit import origins, verification
from workflows.core.errors import Refused
from workflows.core.events import EventType as E
from workflows.core.graph import Graph
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Version
from workflows.runtime import timeline
from workflows.runtime.models import Instance


@dataclass(frozen=True, slots=True)
class Decision:
    event: AuditEvent
    version: Version
    # As they stood before the call. None once they have been erased.
    values: dict[str, Any] | None
    # What the person set with it.
    edits: dict[str, Any]


def graph(version: Version) -> Graph:
    return graph_of(version.pk, version.hash)


class Evidence:
    """Everything is read from the journal, which can be verified, and nothing from the instance's own values."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.entries = list(Entry.objects.filter(instance_id=instance.pk).order_by("number"))
        # Entries that came in after the row was read.
        if (origin := origins.of([instance.pk]).get(instance.pk)) and origin.head != instance.head:
            self.entries = self.entries[: instance.entry_count]
        self.calls = [origins.readable_events(entry) for entry in self.entries]
        self.events = [event for call in self.calls for event in call]
        self.faults, self.signed = verification.one(instance, self.entries)
        hashes = [*(old for old, _new in origins.migrations(self.events)), instance.version_hash]
        known = {version.hash: version for version in instance.definition.versions.filter(hash__in=hashes)}
        # In the order in which the instance ran on them.
        self.versions = [known.get(hash, instance.version) for hash in hashes]
        self.faults += filter(None, map(verification.version_fault, known.values()))
        self.values: dict[str, Any] | None = None
        try:
            self.decisions = list(self._replay())
        except (Refused, Version.DoesNotExist, LookupError, TypeError):
            if not self.faults:
                raise
            self.decisions = []

    def _replay(self) -> Iterator[Decision]:
        versions = iter(self.versions)
        version = next(versions)
        for call in self.calls:
            before = self.values
            typed = [e for e in call if e.type == E.VALUES_CHANGED and e.data.get("source") == "person"]
            edits = {key: value for event in typed for key, value in _new_values(event).items()}
            for event in call:
                if event.type == E.CARRIED_OVER:
                    yield Decision(event, version, self.values, {})
                elif event.type in timeline.FILLING:
                    yield Decision(event, version, before, edits)
                elif event.type == E.MIGRATED:
                    version = next(versions)
                self.values = _after(event, self.values, graph(version))

    @cached_property
    def files(self) -> QuerySet[Attachment]:
        return Attachment.objects.filter(links__instance_id=self.instance.pk).order_by("created_at", "pk")

    @cached_property
    def erasures(self) -> QuerySet[Change]:
        """The records of the erasures that last touched its entries."""
        keys = {key for entry in self.entries if (key := erasures.record_of(entry.personal))}
        return Change.objects.filter(pk__in=keys).order_by("pk")


def _new_values(event: AuditEvent) -> dict[str, Any]:
    return {key: change["new"] for key, change in event.data.get("changes", {}).items()}


def _after(event: AuditEvent, values: dict[str, Any] | None, graph: Graph) -> dict[str, Any] | None:
    if event.type == E.STARTED or values is None:
        return event.data.get("context")
    if event.type == E.VALUES_CHANGED:
        return values | _new_values(event)
    if event.type == E.MIGRATED:
        return {key: value for key, value in values.items() if key not in event.data.get("dropped", ())}
    node = graph.nodes.get(event.node or "")
    if event.type == E.ACTION_DONE and node and node.action and node.action.save_as:
        return values | {node.action.save_as: event.data.get("result")}
    return values
