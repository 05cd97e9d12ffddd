"""Carrying an action out. A preview is the same calls, rolled back, so it cannot differ from the real thing."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from workflows.audit import journal
from workflows.audit.models import Entry
from workflows.backoffice.instances import describing
from workflows.backoffice.instances.actions import Action, Target, mark
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.runtime import ids, locks, timeline, transactions
from workflows.runtime.authored_sql import TransactionLost
from workflows.runtime.models import Instance


@dataclass(slots=True)
class Outcome:
    instance: Instance
    target: Target | None = None
    error: str = ""
    lines: list[timeline.Line] = field(default_factory=list)

    @property
    def changes(self) -> Iterator[tuple[str, str, str]]:
        for line in self.lines:
            for key, change in line.event.data.get("changes", {}).items():
                old, new = (describing.spelled(self.instance, key, change[side]) for side in ("old", "new"))
                yield timeline.field_title(self.instance.graph, key), old, new


def _stale() -> str:
    return _("The request has moved on or changed since you saw it, so nothing was done. Look at it again.")


def carry_out(action: Action, tokens: Collection[str], user: Any, *, preview: bool) -> list[Outcome]:
    """Each request has a transaction of its own, so a refusal leaves the others standing."""
    chosen = [target for target in action.targets if target.token in tokens]
    outcomes = []
    for instance, group in groupby(chosen, lambda target: target.instance):
        targets = list(group)
        try:
            with transactions.around_calls():
                done = _on_one(action, targets, user)
                transaction.set_rollback(preview)
            outcomes += done
        except TransactionLost as lost:
            outcomes += [Outcome(instance, target, lost.refusal.detail) for target in targets]
        except Refused as refusal:
            outcomes += [Outcome(instance, target, refusal.detail) for target in targets]
    gone = {ids.split(key)[0] for token in {*tokens} - {t.token for t in chosen} if (key := ids.parse(token[:36]))}
    return outcomes + [Outcome(each, error=_stale()) for each in action.instances if str(each.pk) in gone]


def _on_one(action: Action, targets: list[Target], user: Any) -> list[Outcome]:
    seen = targets[0].instance
    row = Instance.objects.filter(pk=seen.pk)
    (now,) = locks.hold([seen.pk])
    outcomes = [Outcome(seen, target) for target in targets]
    for target, outcome in zip(targets, outcomes, strict=True):
        if mark(now) != mark(seen):
            outcome.error = _stale()
            continue
        try:
            action.run(target, user, **action.cleaned_data)
        except Refused as refusal:
            outcome.error = refusal.detail
        entries = Entry.objects.filter(instance_id=seen.pk, number__gt=now.entry_count).order_by("number")
        events = [event for entry in entries for event in journal.events_of(entry)]
        now = row.get()
        lines = timeline.lines(now.graph, events)
        outcome.lines = [line for line in lines if line.event.type not in (EventType.MOVED, EventType.SCHEDULED)]
    return outcomes
