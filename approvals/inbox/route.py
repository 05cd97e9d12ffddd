"""Who has decided a request in this round, who has it now, and who comes next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _

from approvals.inbox import headings
from approvals.inbox.trail import Trail
from workflows.core.commands import APPROVE
from workflows.core.events import EventType
from workflows.core.graph import GateType, Node, NodeType
from workflows.core.state import Status, TaskStatus, Visit
from workflows.runtime import ids, simulator, timeline
from workflows.runtime.models import Instance


class Seat(NamedTuple):
    who: str
    status: str = ""
    url: str = ""


@dataclass(slots=True)
class Step:
    title: str
    # "past", "now" or "ahead".
    stage: str
    seats: list[Seat] = field(default_factory=list)
    note: str = ""
    due_at: datetime | None = None


def _holder(name: str, role: str) -> str:
    if name:
        return f"{name} ({role})" if role else name
    return _("Role: {role}").format(role=role) if role else _("Nobody was found")


def _filled(line: timeline.Line) -> Seat:
    event = line.event
    if event.type == EventType.TRANSITIONED:
        return Seat(f"{line.who}: {event.data['label']}")
    approved = event.decision == APPROVE or event.type == EventType.CARRIED_OVER
    who = _("{user}, by override").format(user=line.who) if event.data.get("override") else line.who
    return Seat(who, TaskStatus.APPROVED if approved else TaskStatus.REJECTED)


def _rule(node: Node, people: int) -> str:
    if node.gate is None or people < 2:
        return ""
    if node.gate.type is GateType.QUORUM:
        return _("{required} of {total} must approve.").format(required=node.gate.required, total=people)
    return _("One approval is enough.") if node.gate.type is GateType.ANY else _("All must approve.")


def _open(instance: Instance, visit: Visit, names: dict[str, str], linked: bool) -> Iterator[Seat]:
    for task in visit.open_tasks:
        name = names.get(str(task.user.id), task.user.username) if task.user else ""
        url = reverse("signoff:task", args=[ids.part(str(instance.pk), task.number)]) if linked else ""
        yield Seat(_holder(name, task.role), task.status, url)


def _ahead(instance: Instance) -> Iterator[Step]:
    route = simulator.ahead(instance)
    for step in route["steps"]:
        if not step["current"] and step["type"] != NodeType.ACTION:
            seats = [Seat(_holder(each["name"], each["role"])) for each in step["people"]]
            yield Step(step["title"], "ahead", seats, _rule(instance.graph.nodes[step["node"]], len(seats)))
    if route["end"]:
        yield Step(_("Finished"), "ahead")
    elif any(stop["reason"] != "problem" for stop in route["stops"]):
        yield Step(_("And then"), "ahead", note=_("The rest depends on what is chosen or filled in."))


def steps(instance: Instance, trail: Trail, lines: Sequence[timeline.Line], *, linked: bool) -> list[Step]:
    """With `linked`, each open task leads to its page."""
    graph, visits = instance.graph, {visit.node: visit for visit in instance.current.visits}
    names = timeline.names(task.user.id for visit in visits.values() for task in visit.open_tasks if task.user)
    filled = {node: [_filled(lines[event.seq - 1]) for event in events] for node, events in trail.filled.items()}
    found = [Step(_("Submitted"), "past", [Seat(headings.requester(instance))])]
    for key, seats in filled.items():
        if seats and key not in visits:
            found.append(Step(timeline.step_title(graph, key), "past", seats))
    for key, visit in visits.items():
        node, seats = graph.nodes[key], [*filled.get(key, ()), *_open(instance, visit, names, linked)]
        note = _rule(node, sum(not task.extra for task in visit.tasks))
        found.append(Step(node.title, "now", seats, note, visit.due_at))
    if instance.status == Status.ACTIVE:
        found += _ahead(instance)
    elif instance.status == Status.CANCELLED:
        found.append(Step(_("Cancelled"), "past"))
    elif end := next((line.event.node for line in lines if line.event.type == EventType.COMPLETED), None):
        found.append(Step(timeline.step_title(graph, end), "past"))
    return found
