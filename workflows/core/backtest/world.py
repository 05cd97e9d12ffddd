"""The world as the journal remembers it. What it was never asked goes to today's, which is only read."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from workflows.core import actions
from workflows.core.backtest.recordings import Call, Recording
from workflows.core.events import EventType
from workflows.core.graph import Action, Binding
from workflows.core.machine import incidents
from workflows.core.meaning import same
from workflows.core.simulation import DryWorld
from workflows.core.state import Person, TaskStatus, UserId
from workflows.core.world import Blocked, Profile


class RecordedWorld:
    """An answer is the latest one given up to the call in hand, else the first one given after it."""

    instance_url = ""

    def __init__(self, recording: Recording, today: DryWorld) -> None:
        self.today, self.graph, self.zone = today, recording.graph, today.zone
        self.calendar, self.run_sql = today.calendar, today.run_sql
        self._found: dict[str, Person | None] = {}
        self._profiles: dict[UserId, Profile | None] = {}
        self._holders: dict[str, tuple[int, Sequence[UserId]]] = {}
        # By node: what its action returned, or Blocked.
        self.results: dict[str, Any] = {}
        # The nodes whose result is needed, and is not in the history.
        self.unknown: set[str] = set()
        self.record: Mapping[str, Any] = {}
        for call in reversed(recording.calls):
            self.turn_to(call)
        self.record = recording.calls[0].content(EventType.STARTED).get("context", {})

    def turn_to(self, call: Call) -> None:
        self.rights: set[str] = set()
        self._covered: Sequence[Profile] = ()
        # A record may be read, and an action be run, several times in one call.
        self._reads: list[Any] = []
        self._runs: dict[str, list[Any]] = {}
        holders: dict[str, tuple[int, Sequence[UserId]]] = {}
        for question, subject, answer in call.answers:
            if question == "profiles":
                self._profiles |= dict.fromkeys(subject)
                self._profiles.update((profile.person.id, profile) for profile in answer)
            elif question == "holders":
                if subject[1] > holders.get(subject[0], (0,))[0]:
                    holders[subject[0]] = subject[1], answer
            elif question == "find":
                self._found |= dict.fromkeys(subject) | answer
            elif question == "covered":
                self._covered = answer
            elif question == "read_record":
                self._reads.append(answer)
            elif answer:
                self.rights.add(subject)
        self._holders |= holders
        for position, fact in enumerate(call.facts):
            if fact.type == "action_done" or (fact.type == "incident_raised" and fact.code == incidents.BLOCKED):
                content = call.contents.get(position, {})
                result = Blocked(content.get("message", "")) if fact.code else content.get("result")
                self.results[fact.node] = result
                self._runs.setdefault(fact.node, []).append(result)

    def suppose(self) -> None:
        """For an act that nobody really did."""
        self.rights, self._covered = {"manage"}, ()

    def find(self, references: Sequence[str]) -> Mapping[str, Person]:
        new = [text for text in references if text not in self._found]
        known = {text: person for text in references if (person := self._found.get(text))}
        found = {**known, **self.today.directory.find(new)} if new else known
        return {text: found[text] for text in references if text in found}

    def profiles(self, users: Collection[UserId]) -> Mapping[UserId, Profile]:
        new = [user for user in users if user not in self._profiles]
        known = {user: profile for user in users if (profile := self._profiles.get(user))}
        return {**known, **self.today.directory.profiles(new)} if new else known

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        asked, then = self._holders.get(role, (0, ()))
        if most <= asked or len(then) < asked:
            return then[:most]
        return list(dict.fromkeys([*then, *self.today.directory.holders(role, most)]))[:most]

    def may(self, right: Literal["start", "manage"]) -> bool:
        return right in self.rights

    def covered(self) -> Sequence[Profile]:
        return self._covered

    def closed_tasks(self, node: str, task: int) -> tuple[str, Collection[TaskStatus]]:
        return node, ()

    def perform(self, action: Action, node: str, variables: Mapping[str, Any]) -> Any:
        before = self.graph.nodes[node].action if node in self.graph.nodes else None
        if action.type == actions.LOOKUP.name and not (node in self.results and same(before, action)):
            return self.today.perform(action, node, variables)
        if action.save_as and not self.knows(node):
            self.unknown.add(node)
            raise Blocked
        result = runs.pop(0) if (runs := self._runs.get(node)) else self.results.get(node)
        if isinstance(result, Blocked):
            raise result
        return result

    def knows(self, node: str) -> bool:
        """An action without SaveAs may not have been asked for its result."""
        action = self.graph.nodes[node].action if node in self.graph.nodes else None
        return node in self.results and bool(action and action.save_as)

    def read_record(self, binding: Binding) -> Mapping[str, Any] | None:
        if self._reads:
            if (read := self._reads.pop(0)) is None:
                return None
            self.record = {**self.record, **read}
        return {name: self.record.get(name) for name in binding.fields}

    def replace_status(self, binding: Binding, old: str, new: str) -> bool:
        return True

    def write_record(self, binding: Binding, status: str | None, values: Mapping[str, Any] | None) -> bool:
        if values:
            self.record = {**self.record, **values}
        return True
