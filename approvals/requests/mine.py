"""The requests that a person started: a page of them, with who has each now, in a fixed number of queries."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from approvals.pages import cleaned
from approvals.requests import people
from workflows.attachments.claims import values_of
from workflows.core.graph import FieldType
from workflows.core.machine import gates
from workflows.core.state import Status, Task, TaskStatus, Visit
from workflows.definitions.models import Definition
from workflows.runtime import display, search, visibility
from workflows.runtime.models import Instance
from workflows.runtime.models import Task as StoredTask

# The workflow filter offers the workflows of this many of the latest requests.
_RECENT = 1000
PAGE = 25
TABS = {"": _("All")} | {status.value: display.STATUS_NAMES[status] for status in Status}
_HOLDERS_NAMED = 2


class Filters(forms.Form):
    status = forms.ChoiceField(choices=list(TABS.items()), required=False)
    workflow = forms.IntegerField(required=False)
    q = forms.CharField(max_length=200, required=False)
    # Ids are in the order of time, so the last one shown is the cursor.
    before = forms.UUIDField(required=False)


@dataclass(frozen=True, slots=True)
class Wait:
    """A step at which a request waits."""

    title: str
    holders: list[str]
    # Whether the first holder is a person rather than a role.
    named: bool
    more: int
    mine: bool
    stuck: bool
    due_at: datetime | None
    delay: bool

    @property
    def overdue(self) -> bool:
        return bool(self.due_at and not self.delay and self.due_at < timezone.now())


@dataclass(frozen=True, slots=True)
class Line:
    instance: Instance
    summary: display.Summary
    waits: list[Wait]
    # Whether its last step was a gate that approved, or one that rejected.
    approved: bool | None


class MyRequests:
    def __init__(self, user: Any, query: Any) -> None:
        self.user, self.filters = user, cleaned(Filters(query))
        own = visibility.instances(user).filter(initiator=user)
        lately = set(own.order_by("-pk").values_list("definition", flat=True)[:_RECENT])
        used = Definition.objects.filter(pk__in=lately).values_list("pk", "label", "name", "company__name")
        self.workflows = sorted((label or name, company, key) for key, label, name, company in used)
        self.several_companies = len({company for _title, company, _key in self.workflows}) > 1
        found = list(own.filter(self._narrowing()).select_related("company").order_by("-pk")[: PAGE + 1])
        self.next = found[PAGE - 1].pk if len(found) > PAGE else None
        self.lines = self._lines(found[:PAGE])

    def _narrowing(self) -> Q:
        given = self.filters
        columns = {"status": given["status"], "definition__pk": given["workflow"], "pk__lt": given["before"]}
        rule = Q(**{column: value for column, value in columns.items() if value not in (None, "")})
        return rule & search.mentioning(given["q"])

    def _lines(self, instances: list[Instance]) -> list[Line]:
        usernames = set()
        for each in instances:
            usernames |= {task.user.username for visit in _open(each) for task in _pending(visit) if task.user}
            usernames |= values_of(FieldType.USER, each.graph.fields, each.values).keys()
        names, verdicts = people.names(usernames), _verdicts(instances)
        return [
            Line(
                each,
                display.summary(each.graph, each.values, names=names),
                [self._wait(each, visit, names) for visit in _open(each)],
                verdicts.get(each.pk),
            )
            for each in instances
        ]

    def _wait(self, instance: Instance, visit: Visit, names: dict[str, str]) -> Wait:
        node, tasks = instance.graph.nodes[visit.node], _pending(visit)
        named = [names.get(task.user.username, task.user.username) for task in tasks if task.user]
        roles = [_("Anyone in %(role)s") % {"role": task.role} for task in tasks if task.role and not task.user]
        holders = list(dict.fromkeys(named + roles))
        return Wait(
            title=node.title,
            holders=holders[:_HOLDERS_NAMED],
            named=bool(named),
            more=max(0, len(holders) - _HOLDERS_NAMED),
            mine=any(task.user and task.user.username == self.user.get_username() for task in tasks),
            stuck=bool(visit.incidents),
            due_at=visit.due_at,
            delay=node.delay is not None,
        )


def _verdicts(instances: list[Instance]) -> dict[Any, bool | None]:
    """A rejected request is Completed too, and its FlowStatus is free text, so the votes of its last visit tell."""
    ended = {each.pk: each.graph for each in instances if each.status == Status.COMPLETED}
    later = StoredTask.objects.filter(instance=OuterRef("instance"), visit__gt=OuterRef("visit"))
    last = StoredTask.objects.filter(~Exists(later), instance__in=[each.pk for each in instances])
    votes: dict[tuple[Any, str], list[Task]] = defaultdict(list)
    for key, node, status in last.values_list("instance", "node", "status"):
        voted = status in (TaskStatus.APPROVED, TaskStatus.REJECTED)
        votes[key, node].append(Task(status=TaskStatus(status) if voted else TaskStatus.PENDING))
    return {
        key: gates.verdict(gate, tasks)
        for (key, node), tasks in votes.items()
        # A migrated request may have had its last task at a node that its version no longer has.
        if key in ended and node in ended[key].nodes and (gate := ended[key].nodes[node].gate)
    }


def _open(instance: Instance) -> list[Visit]:
    return instance.current.visits if instance.status == Status.ACTIVE else []


def _pending(visit: Visit) -> list[Task]:
    return [task for task in visit.tasks if task.status is TaskStatus.PENDING]
