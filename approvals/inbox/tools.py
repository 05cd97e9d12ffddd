"""What a person can do to a request besides deciding it. The engine has the last word on each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as _lazy

from approvals.inbox.panels import Panel
from approvals.requests import people
from workflows import engine
from workflows.core.errors import Refused
from workflows.core.machine import incidents
from workflows.core.state import Status
from workflows.runtime import arguments
from workflows.runtime.models import Instance, Task
from workflows.runtime.snapshots import Snapshot


class Kind(NamedTuple):
    title: Any
    help: Any
    icon: str
    asks: tuple[str, ...] = ()


_PERSON = ("person", "reason")
KINDS = {
    "claim": Kind(_lazy("Claim this task"), _lazy("It leaves the inbox of the others in your role."), "lock"),
    "release": Kind(_lazy("Release to the role"), _lazy("Anyone in the role can take it again."), "people"),
    "reassign": Kind(_lazy("Reassign"), _lazy("Somebody else takes this task over."), "user", _PERSON),
    "add": Kind(_lazy("Add an approver"), _lazy("The step will wait for this person too."), "plus", _PERSON),
    "resume": Kind(
        _lazy("Resume"),
        _lazy("Tries its step again or, after a changed record, repeats the whole round."),
        "next",
    ),
    "retry": Kind(_lazy("Retry from the start"), _lazy("Starts a new request with the same values."), "again"),
    "cancel": Kind(
        _lazy("Cancel the request"), _lazy("Its tasks leave every inbox. This cannot be undone."), "cross", ("reason",)
    ),
}


@dataclass(frozen=True, slots=True)
class Tool:
    action: str
    task: str = ""
    node: str = ""
    # The step's title, where it would not be plain which is meant.
    step: str = ""
    open: bool = False

    @property
    def kind(self) -> Kind:
        return KINDS[self.action]

    @property
    def name(self) -> str:
        return f"{self.action}:{self.task or self.node}"


def offered(instance: Instance, task: Task | None, panels: Sequence[Panel], user: Any, manages: bool) -> list[Tool]:
    """Each at most once."""
    run = Snapshot.of(instance)
    found: dict[str, Tool] = {}
    for tool in (*(_repairs(instance, run) if manages else ()), *_holding(instance, run, task, panels, user, manages)):
        found.setdefault(tool.name, tool)
    tools = list(found.values())
    failed = run.status == Status.FAILED and not run.retried_as
    if manages and (failed or (run.incidents and run.status == Status.ACTIVE)):
        tools += [Tool("resume"), Tool("retry")] if failed else [Tool("resume")]
    if (manages or instance.initiator_id == user.pk) and (failed or run.status == Status.ACTIVE):
        tools.append(Tool("cancel"))
    return tools


def _repairs(instance: Instance, run: Snapshot) -> Iterator[Tool]:
    for incident in run.incidents:
        step = instance.graph.nodes[incident.node].title
        if incident.task:
            yield Tool("reassign", incident.task, step=step, open=True)
        elif incident.code == incidents.TOO_FEW:
            yield Tool("add", node=incident.node, step=step, open=True)


def _holding(
    instance: Instance, run: Snapshot, task: Task | None, panels: Sequence[Panel], user: Any, manages: bool
) -> Iterator[Tool]:
    seats = {panel.seat.task: panel.seat for panel in panels if panel.seat and not panel.override}
    held = set(seats)
    if task and not seats and (manages or task.user_id == user.pk):
        held.add(str(task.pk))
    for each in run.open_tasks if run.status == Status.ACTIVE else ():
        if each.id not in held:
            continue
        node, seat = instance.graph.nodes[each.node], seats.get(each.id)
        step = node.title if len(held) > 1 else ""
        if each.role and each.user:
            yield Tool("release", each.id)
        elif each.role and seat and not seat.on_behalf_of:
            yield Tool("claim", each.id)
        yield Tool("reassign", each.id, step=step)
        if node.gate and (seat or manages):
            yield Tool("add", each.id, step=step)


def _person(instance: Instance, typed: str) -> str:
    text = arguments.name("person", typed)
    try:
        if not text:
            raise ValueError(_("Say who."))
        return people.Finder(instance.company_id, [text]).username(text)
    except ValueError as error:
        raise Refused("invalid", str(error)) from None


def use(instance: Instance, posted: QueryDict, user: Any) -> tuple[Snapshot, str]:
    """Carries out what was posted, and says what was done."""
    words, task = posted.get("comment", ""), posted.get("task", "")
    arguments.task(task, instance.pk)
    match posted.get("action"):
        case "comment":
            return engine.comment(instance.pk, words, user=user), _("Your comment has been added.")
        case "ask":
            run = engine.comment(instance.pk, words, user=user, question=True)
            return run, _("Your question has been put to the requester.")
        case "claim":
            return engine.claim(task, user=user), _("The task is now yours.")
        case "release":
            return engine.release(task, user=user), _("The task is back with its role.")
        case "reassign":
            to = _person(instance, posted.get("person", ""))
            return engine.reassign(task, to, user=user, reason=words), _("Reassigned to {user}.").format(user=to)
        case "add":
            to = _person(instance, posted.get("person", ""))
            run = engine.add_approver(instance.pk, posted.get("node"), task=task, approver=to, user=user, reason=words)
            return run, _("{user} has been added as an approver.").format(user=to)
        case "cancel":
            return engine.cancel(instance.pk, user=user, reason=words), _("The request has been cancelled.")
        case "resume":
            return engine.resume(instance.pk, user=user), _("The request has been resumed.")
        case "retry":
            return engine.retry(instance.pk, user=user), _("The request has been started over.")
    raise Refused("invalid", _("Press one of the buttons."))
