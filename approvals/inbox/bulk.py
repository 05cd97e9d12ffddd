"""One decision on several rows of the inbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from approvals.inbox import seen
from workflows import engine
from workflows.core.commands import APPROVE
from workflows.core.errors import Refused
from workflows.runtime import arguments, callers, display, ids, transactions, visibility
from workflows.runtime.models import Instance


@dataclass(frozen=True, slots=True)
class Outcome:
    approves: bool
    # Each task, its request if the user may see it, and why it was refused.
    items: list[tuple[str, Instance | None, Refused | None]]

    @property
    def refusals(self) -> list[Refused]:
        return [refusal for _task, _instance, refusal in self.items if refusal]

    @property
    def summary(self) -> str:
        failed = len(self.refusals)
        count = len(self.items) - failed
        if self.approves:
            words = ngettext("%(count)d task approved.", "%(count)d tasks approved.", count)
        else:
            words = ngettext("%(count)d task rejected.", "%(count)d tasks rejected.", count)
        rest = ngettext("%(count)d did not go through.", "%(count)d did not go through.", failed) % {"count": failed}
        return words % {"count": count} + (f" {rest}" if failed else "")

    def results(self) -> list[dict[str, str]]:
        """Those that need attention come first."""
        return [
            {
                "title": display.title(instance) if instance else _("A task"),
                "url": reverse("signoff:task", args=[task]) if instance else "",
                "outcome": refusal.detail if refusal else _("Approved") if self.approves else _("Rejected"),
            }
            for task, instance, refusal in sorted(self.items, key=lambda item: item[2] is None)
        ]


def decide(user: Any, picks: Sequence[str], decision: Any, comment: str) -> Outcome:
    """Each pick is a task's id and the mark of the values that its row showed."""
    decision, comment = arguments.decision(decision), arguments.text("comment", comment)
    shown = {task: pick.partition(":")[2] for pick in arguments.items(picks) if (task := ids.parse(pick[:36]))}
    if not shown:
        raise Refused("invalid", _("Select one or more tasks first."))
    owners = {task: ids.split(task)[0] for task in shown}
    visible = {str(row.pk): row for row in visibility.instances(user).filter(pk__in=owners.values()).defer("state")}
    refusals = {task: callers.not_found() for task, owner in owners.items() if owner not in visible}
    with transactions.around_calls():
        marks = seen.lock(visible)
        refusals |= {t: seen.stale() for t, owner in owners.items() if owner in marks and marks[owner] != shown[t]}
        tasks = [task for task in shown if task not in refusals]
        results = engine.decide_many([{"task": t, "decision": decision, "comment": comment} for t in tasks], user=user)
    refusals |= {task: result for task, result in zip(tasks, results, strict=True) if isinstance(result, Refused)}
    return Outcome(decision == APPROVE, [(task, visible.get(owners[task]), refusals.get(task)) for task in shown])
