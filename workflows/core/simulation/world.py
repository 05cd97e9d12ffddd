"""The answers that `step` gets in a dry run. Nothing here writes, calls out or runs authored SQL."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, time, tzinfo
from typing import Any, Literal

from workflows.core import actions
from workflows.core.calendars import Calendar
from workflows.core.graph import Action, Binding
from workflows.core.i18n import gettext as _
from workflows.core.state import Person, Task, TaskStatus, UserId, Visit
from workflows.core.world import Blocked, People, Profile

Lookup = Callable[[Action, str, Mapping[str, Any]], Any]


@dataclass(kw_only=True)
class DryWorld:
    directory: People
    company_id: int = 1
    zone: tzinfo = UTC
    instance_url: str = ""
    # Without it, every calendar is Monday to Friday, 9 to 17.
    find_calendar: Callable[[str], Calendar | None] | None = None
    # Reads the company's lookup tables. Without it, a Lookup's result must be given like any other.
    lookup: Lookup | None = None
    # What actions would return, by node. Lookups add theirs to `looked_up`.
    results: Mapping[str, Any] = field(default_factory=dict)
    looked_up: dict[str, Any] = field(default_factory=dict)
    # Stands in for the bound record.
    record: dict[str, Any] = field(default_factory=dict)
    # The actor's permissions on the definition.
    rights: Collection[str] = ("start",)
    # Every task so far, by number.
    tasks: dict[int, tuple[Task, Visit]] = field(default_factory=dict)
    # Everybody whom `step` has asked about.
    met: dict[UserId, None] = field(default_factory=dict)

    def find(self, references: Sequence[str]) -> Mapping[str, Person]:
        found = self.directory.find(references)
        self.met.update(dict.fromkeys(person.id for person in found.values()))
        return found

    def profiles(self, users: Collection[UserId]) -> Mapping[UserId, Profile]:
        self.met.update(dict.fromkeys(users))
        return self.directory.profiles(users)

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        found = self.directory.holders(role, most)
        self.met.update(dict.fromkeys(found))
        return found

    def may(self, right: Literal["start", "manage"]) -> bool:
        return right in self.rights

    def covered(self) -> Sequence[Profile]:
        return ()

    def calendar(self, name: str) -> Calendar | None:
        if self.find_calendar:
            return self.find_calendar(name)
        return Calendar(self.zone, dict.fromkeys(range(5), ((time(9), time(17)),)))

    def closed_tasks(self, node: str, task: int) -> tuple[str, Collection[TaskStatus]]:
        rows = [row for number, row in self.tasks.items() if (number == task if task else row[1].node == node)]
        if not rows:
            return node, ()
        last = max((visit for _task, visit in rows), key=lambda visit: visit.number)
        return last.node, {each.status for each, visit in rows if visit.number == last.number}

    def perform(self, action: Action, node: str, variables: Mapping[str, Any]) -> Any:
        if node in self.results:
            return self.results[node]
        if self.lookup and action.type == actions.LOOKUP.name:
            self.looked_up[node] = self.lookup(action, node, variables)
            return self.looked_up[node]
        if action.save_as:
            raise Blocked(needs_result(node))
        return None

    def run_sql(self, sql: str, variables: Mapping[str, Any]) -> None:
        """A transition's SQL has no result, so leaving it out changes no route."""

    def read_record(self, binding: Binding) -> Mapping[str, Any] | None:
        return {name: self.record.get(name) for name in binding.fields}

    def replace_status(self, binding: Binding, old: str, new: str) -> bool:
        return True

    def write_record(self, binding: Binding, status: str | None, values: Mapping[str, Any] | None) -> bool:
        self.record = {**self.record, **(values or {})}
        return True


def needs_result(node: str) -> str:
    return _("A simulation does not run the action '{node}'. Give its result.").format(node=node)
