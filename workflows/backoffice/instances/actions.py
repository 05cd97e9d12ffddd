"""What staff can do to requests. Each action is a form, which says what it acts on and makes one call to the engine."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar

import msgspec
from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows import conf, engine
from workflows.backoffice.choosers import PersonInput
from workflows.backoffice.instances import describing
from workflows.core import jsontext
from workflows.core.commands import APPROVE, REJECT
from workflows.core.errors import Refused
from workflows.core.graph import By, FieldType, Node
from workflows.core.machine import incidents, moves
from workflows.core.state import Status, Task, TaskStatus, Visit
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Version
from workflows.runtime import ids
from workflows.runtime.models import Instance


def mark(instance: Instance) -> str:
    """Of what a preview was for. A task's id holds it to the round; this holds it to the values and the rules."""
    return sha256(f"{instance.version_hash}{instance.context}".encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Target:
    """A request, or one of its open steps or tasks."""

    instance: Instance
    visit: Visit | None = None
    task: Task | None = None
    suggested: bool = True

    @cached_property
    def id(self) -> str:
        part = self.task or self.visit
        return ids.part(str(self.instance.pk), part.number if part else 0)

    @cached_property
    def token(self) -> str:
        return f"{self.id}:{mark(self.instance)}"

    @property
    def node(self) -> Node:
        assert self.visit
        return self.instance.graph.nodes[self.visit.node]

    @property
    def part(self) -> str:
        if self.visit is None:
            return ""
        return f"{self.node.title}: {describing.holder(self.task)}" if self.task else self.node.title


class Action(forms.Form):
    title: ClassVar[Any]
    help: ClassVar[Any]
    dangerous = False
    # Whether the preview lists the request's values, because the action rests on them.
    shows_values = False

    def __init__(self, data: Any, instances: Sequence[Instance]) -> None:
        super().__init__(data, label_suffix="")
        self.instances = instances
        self.targets = [target for each in instances if self.applies(each) for target in self.parts(each)]
        self.add_fields()
        self.fields["reason"] = forms.CharField(
            label=_("Reason"),
            help_text=_("It goes into the audit trail, where the requester can read it."),
            max_length=conf.limits().comment_length,
            widget=forms.Textarea({"rows": 2}),
        )

    @staticmethod
    def applies(instance: Instance) -> bool:
        return instance.status == Status.ACTIVE

    @classmethod
    def offered(cls, instance: Instance) -> bool:
        return cls.applies(instance) and any(cls.parts(instance))

    @staticmethod
    def parts(instance: Instance) -> Iterator[Target]:
        yield Target(instance)

    def add_fields(self) -> None:
        """Those that come before the reason."""

    def ask_person(self, label: Any) -> None:
        people = PersonInput({instance.company_id for instance in self.instances})
        self.fields["person"] = forms.CharField(label=label, help_text=_("A username."), max_length=200, widget=people)

    def run(self, target: Target, user: Any, **data: Any) -> object:
        """`data` is the form's."""
        raise NotImplementedError


def _tasks(instance: Instance, *statuses: TaskStatus) -> Iterator[Target]:
    """Suggests those that have an incident or, failing these, the only one whose turn it is."""
    visits = instance.current.visits
    pending = {task.number for visit in visits for task in visit.tasks if task.status is TaskStatus.PENDING}
    troubled = {incident.task for visit in visits for incident in visit.incidents if incident.task}
    suggested = troubled or (pending if len(pending) == 1 else set())
    for visit in visits:
        yield from (Target(instance, visit, t, t.number in suggested) for t in visit.tasks if t.status in statuses)


def _failed(instance: Instance) -> bool:
    return instance.status == Status.FAILED and not instance.current.retried_as


class Reassign(Action):
    title = _("Reassign")
    help = _("Somebody else takes the task over. The self-approval and one-person rules still hold.")

    @staticmethod
    def parts(instance: Instance) -> Iterator[Target]:
        return _tasks(instance, TaskStatus.PENDING, TaskStatus.WAITING)

    def add_fields(self) -> None:
        self.ask_person(_("To"))

    def run(self, target: Target, user: Any, **data: Any) -> object:
        return engine.reassign(target.id, data["person"], user=user, reason=data["reason"])


class AddApprover(Action):
    title = _("Add an approver")
    help = _("The step waits for this person too. Where it has too few approvers, they make up the number.")

    @staticmethod
    def parts(instance: Instance) -> Iterator[Target]:
        gates = [visit for visit in instance.current.visits if instance.graph.nodes[visit.node].gate]
        for visit in gates:
            short = any(incident.code == incidents.TOO_FEW for incident in visit.incidents)
            yield Target(instance, visit, suggested=short or len(gates) == 1)

    def add_fields(self) -> None:
        self.ask_person(_("Approver"))

    def run(self, target: Target, user: Any, **data: Any) -> object:
        instance, node = target.instance.pk, target.node.key
        return engine.add_approver(instance, node, approver=data["person"], user=user, reason=data["reason"])


class Override(Action):
    title = _("Override")
    help = _("You decide in the place of the task's holder, for the values that the preview shows.")
    dangerous = shows_values = True

    @staticmethod
    def parts(instance: Instance) -> Iterator[Target]:
        return _tasks(instance, TaskStatus.PENDING)

    def add_fields(self) -> None:
        choices: dict[str, Any] = {"": "\N{EN DASH}"}
        for node in (target.node for target in self.targets):
            if node.gate:
                choices |= {f"decide:{APPROVE}": _("Approve"), f"decide:{REJECT}": _("Reject")}
            choices |= {f"take:{edge.name}": edge.name for edge in moves.manual(node) if edge.by is By.ASSIGNEE}
        self.fields["outcome"] = forms.ChoiceField(label=_("Decision"), choices=list(choices.items()))

    def run(self, target: Target, user: Any, **data: Any) -> object:
        kind, _colon, name = data["outcome"].partition(":")
        choices = engine.choices(target.instance.pk, task=target.id, user=user, override=True)
        chosen = [each for each in choices if (each.decision if kind == "decide" else each.label) == name]
        # Somebody who may do the task anyway overrides nothing, so their reason is kept as a comment.
        needs_comment = any(each.require_comment or not each.override for each in chosen)
        act = {"task": target.id, "override_reason": data["reason"], "comment": data["reason"] * needs_comment}
        if kind == "decide":
            return engine.decide(decision=name, user=user, **act)
        return engine.transition(target.instance.pk, name, user=user, **act)


class Correct(Action):
    title = _("Correct a value")
    help = _("If it is one that the requester gave, the request goes round again, and you can no longer approve it.")

    def add_fields(self) -> None:
        choices = {"": "\N{EN DASH}"}
        for instance in (target.instance for target in self.targets):
            graph = instance.graph
            if graph.fields is None:
                choices |= {key: key for key in instance.values if key not in graph.saved_keys}
            else:
                choices |= {key: field.title for key, field in graph.fields.items() if field.type is not FieldType.FILE}
        self.fields["key"] = forms.ChoiceField(label=_("Field"), choices=list(choices.items()))
        self.fields["value"] = forms.CharField(
            label=_("New value"),
            help_text=_("Such as 1500.50, 2027-03-31, true or a username; rows as JSON. Empty clears it."),
            required=False,
            widget=forms.Textarea({"rows": 1}),
        )

    def run(self, target: Target, user: Any, **data: Any) -> object:
        key, instance = data["key"], target.instance
        return engine.update(instance.pk, {key: _read(instance, key, data["value"])}, user=user, reason=data["reason"])


def _read(instance: Instance, key: str, text: str) -> Any:
    """The engine reads a declared field's text. Without Fields, text stays text and all else is JSON."""
    declared = instance.graph.fields
    if key not in (instance.values if declared is None else declared):
        raise Refused("invalid", gettext("This request has no such field."))
    if declared is None:
        is_json = not isinstance(instance.values[key], str)
    else:
        is_json = declared[key].type in (FieldType.JSON, FieldType.LIST)
    try:
        return jsontext.loads(text) if is_json and text else text or None
    except (msgspec.DecodeError, RecursionError, ArithmeticError, UnicodeError) as error:
        detail = gettext('Write this value as JSON, such as 1500.50, true or "text": %(cause)s')
        raise Refused("invalid", detail % {"cause": error}) from None


class Resume(Action):
    title = _("Resume")
    help = _("Goes on from the step that failed, or tries again what raised the incident. Mend the cause first.")

    @staticmethod
    def applies(instance: Instance) -> bool:
        return _failed(instance) or (instance.has_incident and instance.status == Status.ACTIVE)

    def run(self, target: Target, user: Any, **data: Any) -> object:
        return engine.resume(target.instance.pk, user=user, **data)


class Retry(Action):
    title = _("Retry")
    help = _("Starts a failed request over as a new one, on the live version. Its approvals are asked for again.")
    applies = staticmethod(_failed)

    def run(self, target: Target, user: Any, **data: Any) -> object:
        return engine.retry(target.instance.pk, user=user, **data)


class Migrate(Action):
    title = _("Migrate")
    help = _("Moves the request to another published version. The preview says which approvals still count.")

    def add_fields(self) -> None:
        instances = [target.instance for target in self.targets]
        published = Version.objects.filter(definition__in={each.definition_id for each in instances})
        rows = published.exclude(published_at=None).select_related("definition").defer("xml").order_by("-number")
        # By key, not as "live", so that a version published after the preview is not the one confirmed.
        self.versions = {str(version.pk): version for version in rows}
        live = [key for key, version in self.versions.items() if version.definition.live_id == version.pk]
        names = {key: gettext("%s (live)") % each if key in live else str(each) for key, each in self.versions.items()}
        self.fields["version"] = forms.ChoiceField(
            label=_("To version"), choices=list(names.items()), initial=min(live, default=None)
        )
        steps = {"": gettext("The same step")}
        for version in filter(None, map(self.versions.get, [*live, self.data.get("version", "")])):
            with suppress(Refused):
                steps |= {key: node.title for key, node in graph_of(version.pk, version.hash).nodes.items()}
        for each in instances:
            for visit in each.current.visits:
                label = gettext("What waits at “%s” goes to") % each.graph.nodes[visit.node].title
                self.fields[f"at:{visit.node}"] = forms.ChoiceField(label=label, choices=steps, required=False)

    def run(self, target: Target, user: Any, **data: Any) -> object:
        instance, version = target.instance, self.versions[data["version"]]
        mapping = {key: to for key in instance.graph.nodes if (to := data.get(f"at:{key}"))}
        return engine.migrate(instance.pk, user=user, version=version, mapping=mapping, reason=data["reason"])


class Cancel(Action):
    title = _("Cancel the request")
    help = _("Ends the request and runs its compensations. This cannot be undone.")
    dangerous = True

    @staticmethod
    def applies(instance: Instance) -> bool:
        return instance.status == Status.ACTIVE or _failed(instance)

    def run(self, target: Target, user: Any, **data: Any) -> object:
        return engine.cancel(target.instance.pk, user=user, **data)


ACTIONS: dict[str, type[Action]] = {
    "reassign": Reassign,
    "add": AddApprover,
    "override": Override,
    "correct": Correct,
    "resume": Resume,
    "retry": Retry,
    "migrate": Migrate,
    "cancel": Cancel,
}
