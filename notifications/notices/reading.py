"""Reads the events of a call for what somebody should be told, given how the instance stands now."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from notifications.models import Kind
from notifications.notices.roster import Actor, Roster
from notifications.wording import Why
from workflows.audit import journal
from workflows.audit.journal import AuditEvent
from workflows.core.events import EventType
from workflows.core.graph import RuleType
from workflows.core.state import Status, Task, TaskStatus, UserId, Visit
from workflows.runtime.announcements import Announcement
from workflows.runtime.models import Instance
from workflows.runtime.timeline import step_title


class Notice(NamedTuple):
    """`facts["by"]` is a user's key here, and their name once it is stored."""

    user: UserId
    kind: Kind
    facts: dict[str, Any]
    instance: Instance | None = None
    visit: int | None = None
    task: int | None = None


def about_task(kind: Kind, actor: Actor, instance: Instance, visit: Visit, task: Task, **more: Any) -> Notice:
    node = instance.graph.nodes[visit.node]
    rule = node.gate.rules[task.rule] if node.gate and task.rule is not None else node.assignment
    why = Why.MANAGER if actor.why is Why.NAMED and rule and rule.type is RuleType.MANAGER else actor.why
    facts = {"step": node.title, "gate": bool(node.gate), "why": why, "role": task.role, "absent": actor.absent}
    return Notice(actor.user, kind, facts | more, instance, visit.number, task.number)


def pending(instance: Instance) -> Iterator[tuple[Visit, Task]]:
    if instance.status == Status.ACTIVE:
        for visit in instance.current.visits:
            yield from ((visit, task) for task in visit.tasks if task.status is TaskStatus.PENDING)


def _said(event: AuditEvent) -> dict[str, Any]:
    return {"by": event.keys.get("actor"), "text": event.comment}


class Reading:
    def __init__(self, announcement: Announcement, roster: Roster) -> None:
        self.instance, self.events, self.roster = announcement.instance, announcement.events, roster
        self.actor = self.events[0].keys.get("actor")

    def notices(self) -> Iterator[Notice]:
        for event in self.events:
            match event.type:
                case EventType.TASK_OPENED | EventType.RELEASED:
                    yield from self._arrival(event)
                case EventType.INCIDENT_CLEARED | EventType.RESUMED:
                    yield from self._mended(event)
                case EventType.REMINDED | EventType.BREACHED:
                    yield from self._timer(event)
                case EventType.COMMENTED:
                    yield from self._conversation(event)
                case EventType.COMPLETED:
                    yield from self._completion(event)
                case EventType.CANCELLED:
                    yield from self._to_initiator(Kind.CANCELLED, _said(event))
                case EventType.FAILED if self.instance.status == Status.FAILED:
                    yield from self._failure(event)
                case EventType.ACTION_FAILED:
                    yield from self._to_managers(Kind.FAILURE, event, event.data.get("error", ""))
                case EventType.INCIDENT_RAISED if self._still_open(event):
                    yield from self._to_managers(Kind.INCIDENT, event, event.data.get("message", ""))

    @property
    def initiator(self) -> UserId | None:
        person = self.instance.current.origin.initiator
        return person.id if person else None

    def _first(self, *types: EventType, **data: Any) -> AuditEvent | None:
        return next((e for e in self.events if e.type in types and data.items() <= e.data.items()), None)

    def _arrival(self, event: AuditEvent) -> Iterator[Notice]:
        holder = None if event.type == EventType.RELEASED else event.keys.get("user")
        for visit, task in pending(self.instance):
            # One that has changed hands since is left to that later event.
            if task.number == event.data["task"] and holder == (task.user.id if task.user else None):
                yield from self._reached(visit, task, again=event.type == EventType.RELEASED)

    def _mended(self, event: AuditEvent) -> Iterator[Notice]:
        """A task also reaches people when somebody can fill it at last, or when its failed request goes on."""
        everything = False
        if event.type == EventType.RESUMED:
            turns = [e.type for e in self._before(event) if e.type in (EventType.FAILED, EventType.RESUMED)]
            everything = turns[-1:] == [EventType.FAILED]
        for visit, task in pending(self.instance):
            if everything or task.number == event.data.get("task"):
                yield from self._reached(visit, task, again=True)

    def _before(self, event: AuditEvent) -> list[AuditEvent]:
        return journal.read(self.instance.pk)[: event.seq - 1]

    def _reached(self, visit: Visit, task: Task, *, again: bool) -> Iterator[Notice]:
        handover = self._first(EventType.REASSIGNED, EventType.APPROVER_ADDED, task=task.number)
        sent_back = None if self.instance.graph.nodes[visit.node].gate else self._sending_back()
        for actor in self.roster.actors(self.instance, visit, task):
            kind = Kind.TASK
            more: dict[str, Any] = {}
            if (again or handover) and (actor.user == self.actor or actor.why is Why.ESCALATED):
                continue
            if handover and actor.why is Why.NAMED:
                more = {"why": Why.ADDED if handover.type == EventType.APPROVER_ADDED else Why.REASSIGNED}
                more |= _said(handover)
            elif sent_back and actor.user == self.initiator:
                if actor.user == self.actor:
                    continue
                kind, more = Kind.RETURNED, {"why": None, **_said(sent_back)}
            yield about_task(kind, actor, self.instance, visit, task, **more)

    def _sending_back(self) -> AuditEvent | None:
        """The act by which the request left an approval unapproved."""
        act = self._first(EventType.DECIDED, EventType.TRANSITIONED)
        # The instance may have moved to a version without that node since.
        if not (act and (node := self.instance.graph.nodes.get(act.node or "")) and (gate := node.gate)):
            return None
        ways = (e.data.get("label") or e.data["to"] for e in self.events if e.type == EventType.MOVED)
        return act if next(ways, gate.on_approve) != gate.on_approve else None

    def _timer(self, event: AuditEvent) -> Iterator[Notice]:
        number, breach = event.data["visit"], event.type == EventType.BREACHED
        if not breach and self._first(EventType.BREACHED, visit=number):
            return
        for visit, task in pending(self.instance):
            for actor in self.roster.actors(self.instance, visit, task) if visit.number == number else ():
                kind = Kind.REMINDER if not breach else Kind.TASK if actor.why is Why.ESCALATED else Kind.BREACH
                yield about_task(kind, actor, self.instance, visit, task)

    def _conversation(self, event: AuditEvent) -> Iterator[Notice]:
        if self.actor is not None and self.actor == self.initiator:
            askers: list[UserId] = []
            for earlier in self._before(event):
                if earlier.type == EventType.COMMENTED and (author := earlier.keys.get("actor")) is not None:
                    askers = [] if author == self.actor else askers + [author] * bool(earlier.data.get("question"))
            yield from (Notice(user, Kind.ANSWER, _said(event), self.instance) for user in askers)
        elif event.data.get("question"):
            yield from self._to_initiator(Kind.QUESTION, _said(event))

    def _completion(self, event: AuditEvent) -> Iterator[Notice]:
        # The flow status is sticky: one from an earlier call may well be "Submitted".
        statuses = [e.data["flow_status"] for e in self.events if e.type == EventType.MOVED and "flow_status" in e.data]
        outcome = self.instance.graph.nodes[event.node or ""].label or "".join(statuses[-1:])
        act = self._first(EventType.DECIDED, EventType.TRANSITIONED)
        return self._to_initiator(Kind.COMPLETED, {"outcome": outcome, **(_said(act) if act else {})})

    def _failure(self, event: AuditEvent) -> Iterator[Notice]:
        told = list(self._to_managers(Kind.FAILURE, event, event.data.get("error", "")))
        yield from told
        if all(notice.user != self.initiator for notice in told):
            yield from self._to_initiator(Kind.FAILED, {})

    def _still_open(self, event: AuditEvent) -> bool:
        visits = (visit for visit in self.instance.current.visits if visit.node == event.node)
        return any((i.code, i.task) == (event.data["code"], event.data["task"]) for v in visits for i in v.incidents)

    def _to_initiator(self, kind: Kind, facts: dict[str, Any]) -> Iterator[Notice]:
        """Nobody is told what they have just done themself."""
        if self.initiator is not None and self.initiator != self.actor:
            yield Notice(self.initiator, kind, facts, self.instance)

    def _to_managers(self, kind: Kind, event: AuditEvent, text: str) -> Iterator[Notice]:
        facts = {"step": step_title(self.instance.graph, event.node), "text": text}
        for user in self.roster.managers(self.instance.company_id, self.instance.definition_id):
            yield Notice(user, kind, facts, self.instance)
