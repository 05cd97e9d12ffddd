"""A request as one person sees it at one moment, with or without a task in focus."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from approvals.inbox import activities, headings, panels, reasons, route, seen, tools
from approvals.inbox.listing import back_to
from approvals.inbox.panels import Panel
from approvals.inbox.trail import Trail
from approvals.requests.forms import FieldsForm
from workflows import engine
from workflows.audit import journal
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.graph import Field
from workflows.core.state import Status, TaskStatus
from workflows.definitions.access import Right, may
from workflows.runtime import callers, display, ids, inbox, progress, timeline, visibility
from workflows.runtime.models import Instance, Task
from workflows.runtime.snapshots import Snapshot


class Sheet:
    def __init__(self, request: HttpRequest, instance_id: Any, task_id: Any = None) -> None:
        self.request = request
        self.user: Any = request.user
        found = visibility.find(self.user, instance_id)
        self.task = Task.objects.filter(pk=task_id, instance=instance_id).first() if task_id else None
        if found is None or (task_id and self.task is None):
            raise callers.not_found()
        self.instance: Instance = found
        self.here = request.get_full_path()
        self.mark = seen.mark(found)
        # The values and the event count as the posted page showed them.
        count, _dot, self.posted_mark = request.POST.get("seen", "").partition(".")
        self.posted_seq = int(count) if count.isascii() and count.isdigit() and len(count) < 10 else 0

    @cached_property
    def manages(self) -> bool:
        return may(self.user, Right.MANAGE, self.instance.definition_id)

    @cached_property
    def _waiting(self) -> str | None:
        """A task of this request on which the user can act now."""
        return next((choice.task for choice in engine.choices(self.instance.pk, user=self.user) if choice.task), None)

    def follow(self) -> None:
        """Turns from a task of an earlier round to the one that has taken its place."""
        if self._waiting:
            self.task = Task.objects.get(pk=self._waiting)
            self.here = reverse("signoff:task", args=[self._waiting], query={"from": self.request.GET.get("from", "")})

    @cached_property
    def panels(self) -> list[Panel]:
        override = bool(self.task) and self.manages
        choices = engine.choices(self.instance.pk, user=self.user, task=self.task and self.task.pk, override=override)
        found = panels.group(self.instance, choices)
        decision = self.request.GET.get("decision", "").capitalize()
        for panel in found:
            panel.posted = panel.name == self.request.POST.get("form")
            if not panel.override and any(choice.decision == decision for choice in panel.choices):
                panel.ready = decision
            if panel.seat and not panel.override:
                panel.activity = activities.url(panel.node, panel.task, panel.ready.lower())
        return found

    def edits(self, panel: Panel) -> FieldsForm | None:
        """What was typed over values that have since changed is dropped, or it would put the old ones back."""
        if panel.edits is None and panel.names:
            panel.edits = FieldsForm(
                self.instance.graph,
                self.request,
                company_id=self.instance.company_id,
                names=panel.names,
                initial=self.instance.values,
                prefix=f"f{panel.name}",
                bound=self.posted_mark == self.mark,
            )
        return panel.edits

    def context(self, refusal: Refused | None = None) -> dict[str, Any]:
        instance, task, request = self.instance, self.task, self.request
        events = journal.read(instance.pk)[: instance.event_count]
        inspects = progress.may_inspect(self.user, instance.definition_id)
        lines = timeline.lines(instance.graph, events if inspects else list(map(progress.public, events)))
        trail, run = Trail(instance.graph, events), Snapshot.of(instance)
        seat = next((panel.seat for panel in self.panels if panel.seat and not panel.override), None)
        offered = tools.offered(instance, task, self.panels, self.user, self.manages)
        for panel in self.panels:
            self.edits(panel)
        since = self.posted_seq if refusal and refusal.code == "stale" else 0
        if seat and not since:
            since = seen.last_involved(events, self.user, task.role if task else "")
        before = seen.values_at(instance.graph, events, since)
        title, posted = display.title(instance), request.POST.get("form")
        forms = {"thread", *(tool.name for tool in offered), *(p.name for p in self.panels if not p.activity)}
        entity = f"{instance.entity_type} {instance.entity_id}" if instance.entity_id not in title else ""
        visits = [visit.number for visit in instance.current.visits]
        return {
            "instance": instance,
            "run": run,
            "failure": run.error and (run.error if inspects else progress.vague_error()),
            "title": title,
            "about": headings.about(instance, title, entity.strip()),
            "outcome": instance.flow_status if instance.status != Status.CANCELLED else "",
            "inbox_url": back_to(request),
            "own": task is None and instance.initiator_id == self.user.pk,
            "here": self.here,
            "seen": f"{instance.event_count}.{self.mark}",
            "shown": repr((self.mark, instance.status, visits, task and (task.status, task.username))),
            "panels": self.panels,
            "tools": offered,
            "may_comment": visibility.takes_part(self.user, instance.pk),
            "may_ask": instance.status == Status.ACTIVE and instance.initiator_id not in (None, self.user.pk),
            "changes": [self._change(*each) for each in seen.differences(before, instance)],
            "reasons": list(reasons.why(instance, seat, trail, lines)) if seat and self._explains(seat) else [],
            "route": route.steps(instance, trail, lines, linked=self.manages),
            "timeline": [self._with_changes(line) for line in lines if not line.routine],
            "points_to_tasks": self.manages and task is None,
            # With nothing to do, the first question is who has it.
            "onlooker": not seat and not any(tool.open for tool in offered),
            "audit": [(line, jsontext.dumps(line.event.data) if line.event.data else "") for line in lines],
            "refusal": refusal,
            "posted": posted,
            "unsaved": posted not in forms,
        } | (self._standing(task, lines) if task and not seat else {})

    def _explains(self, seat: engine.Choice) -> bool:
        """A requester needs no telling why their own request came back to them."""
        return bool(seat.decision) or self.instance.initiator_id != self.user.pk

    def _change(self, key: str, old: Any, new: Any) -> tuple[str, str, str]:
        graph = self.instance.graph
        field = (graph.fields or {}).get(key)
        return timeline.field_title(graph, key), _whole(field, old) or "—", _whole(field, new) or "—"

    def _with_changes(self, line: timeline.Line) -> tuple[timeline.Line, list[tuple[str, str, str]]]:
        changes = line.event.data.get("changes", {})
        return line, [self._change(key, change["old"], change["new"]) for key, change in changes.items()]

    def _standing(self, task: Task, lines: list[timeline.Line]) -> dict[str, Any]:
        """What has become of a task on which the user cannot act, and where they can."""
        number = ids.split(str(task.pk))[1]
        words = {
            TaskStatus.PENDING: _("This task is with {holder}."),
            TaskStatus.WAITING: _("It is not this task's turn yet. {holder} will be asked once others have decided."),
            TaskStatus.IGNORED: _("This task is no longer needed: the step was finished without it."),
            TaskStatus.CANCELLED: _("This task is closed: the request was sent back, changed or cancelled."),
        }.get(TaskStatus(task.status), "")
        name = timeline.names([task.user_id]).get(str(task.user_id), task.username)
        standing = words.format(holder=name or task.role or _("nobody"))
        if task.status == TaskStatus.PENDING:
            standing = f"{standing} {inbox.over_limit(task, self.user)}".strip()
        if not words:
            standing = " ".join([_("This task is done."), *(f"{line.text}." for line in lines if line.fills == number)])
        return {"standing": standing, "elsewhere": self._waiting and reverse("signoff:task", args=[self._waiting])}


def _whole(field: Field | None, value: Any) -> str:
    """A list is spelled out, since its number of rows would hide a changed amount."""
    if field and field.fields and isinstance(value, list):
        cells = field.fields.items()
        return "\n".join(" · ".join(_whole(column, row.get(name)) or "—" for name, column in cells) for row in value)
    return display.text(field, value)
