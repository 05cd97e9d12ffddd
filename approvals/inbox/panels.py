"""The forms in which a person decides or takes a transition: the engine's choices, grouped."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from approvals.requests.forms import FieldsForm
from workflows.core.commands import APPROVE, REJECT
from workflows.core.graph import Node
from workflows.engine import Choice
from workflows.runtime import ids
from workflows.runtime.models import Instance


def title_of(choice: Choice) -> str:
    """An author's own label for a vote is kept."""
    if choice.decision and choice.label in (choice.decision, choice.to):
        return _("Approve") if choice.decision == APPROVE else _("Reject")
    return choice.label


@dataclass(slots=True)
class Panel:
    """Choices at one node that share their inputs."""

    node: Node
    override: bool
    names: tuple[str, ...]
    choices: list[Choice]
    # What is posted, to hold the move to this round.
    task: str
    due_at: datetime | None
    activity: str = ""
    edits: FieldsForm | None = None
    posted: bool = False
    ready: str = ""

    @property
    def name(self) -> str:
        """The same in the next round, so that a comment finds its way there."""
        return sha256(repr((self.node.key, self.override, self.names)).encode()).hexdigest()[:10]

    @property
    def seat(self) -> Choice | None:
        """A choice that fills a task, as the initiator's own transitions do not."""
        return next((choice for choice in self.choices if choice.task), None)

    @property
    def wide(self) -> bool:
        """Line items do not fit in the side column."""
        return self.edits is not None and any(field.fields for field in self.edits.fields.values())

    @property
    def overdue(self) -> bool:
        return self.due_at is not None and self.due_at < timezone.now()

    @property
    def title(self) -> str:
        if self.override:
            return _("Override as an administrator")
        if self.seat is None:
            return _("Your request")
        if self.seat.on_behalf_of:
            return _("Your decision, for {user}").format(user=self.seat.on_behalf_of)
        return _("Your decision") if self.node.gate else _("Your task")

    @property
    def comment_hint(self) -> str:
        needing = ", ".join(title_of(choice) for choice in self.choices if choice.require_comment)
        return _("Needed for: {choices}.").format(choices=needing) if needing else _("Optional.")

    @property
    def saved_with(self) -> str:
        saving = [title_of(choice) for choice in self.choices if choice.edits]
        if len(saving) == len(self.choices):
            return ""
        return _("These values are saved only with: {choices}.").format(choices=", ".join(saving))

    @property
    def buttons(self) -> list[dict[str, Any]]:
        looks = {APPROVE: ("good", "check"), REJECT: ("bad", "cross")}
        if self.ready == REJECT:
            looks = {APPROVE: ("", "check"), REJECT: ("bad primary", "cross")}
        buttons = []
        for choice in self.choices:
            leads = choice is self.choices[0] and choice.task and not self.node.gate
            look, icon = looks.get(choice.decision or "", ("primary" if leads else "", ""))
            buttons.append(
                {
                    "name": "decision" if choice.decision else "transition",
                    "value": choice.decision or choice.label,
                    "title": title_of(choice),
                    "look": look,
                    "icon": icon,
                    "ready": choice.decision == self.ready,
                    "needs_comment": choice.require_comment,
                }
            )
        return buttons


def group(instance: Instance, choices: Sequence[Choice]) -> list[Panel]:
    """One panel for each node and set of Edits. Choices that edit nothing join the node's first panel."""
    visits = {visit.node: visit for visit in instance.current.visits}
    by_node: dict[tuple[str, bool], list[Choice]] = defaultdict(list)
    for choice in choices:
        # The request may have moved since it was read.
        if choice.node in visits:
            by_node[choice.node, choice.override].append(choice)
    panels = []
    for (key, override), some in by_node.items():
        visit = visits[key]
        any_task = ids.part(str(instance.pk), visit.tasks[0].number) if visit.tasks else ""
        task = next((choice.task for choice in some if choice.task), any_task)
        sets = list(dict.fromkeys(choice.edits for choice in some if choice.edits)) or [()]
        for names in sets:
            own = [choice for choice in some if (choice.edits or sets[0]) == names]
            panels.append(Panel(instance.graph.nodes[key], override, names, own, task, visit.due_at))
    return sorted(panels, key=lambda panel: panel.override)
