"""Turns a way that the search found into a script, by playing it on the engine."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from typing import Any

from msgspec.structs import replace

from workflows.core import fields
from workflows.core.analysis.examples import SOMEBODY, Examples, given, near, put, usual
from workflows.core.analysis.moves import Cause, How, Move
from workflows.core.analysis.samples import ABSENT, ANYTHING, TODAY
from workflows.core.analysis.search import Way
from workflows.core.errors import Refused
from workflows.core.expressions import Path
from workflows.core.graph import Graph, RuleType
from workflows.core.machine import eligibility, incidents
from workflows.core.simulation import Act, ActType, DryWorld, Played, Script, StandIns, play
from workflows.core.simulation.script import perform, portable
from workflows.core.state import Person, TaskStatus, UserId, Visit
from workflows.core.world import Profile

_APPROVER = "approver "


class _Crew(StandIns):
    """Approvers 1, 2, … hold every role and each manages the one before, so that few people can do everything."""

    def __init__(self, graph: Graph) -> None:
        rules = [rule for node in graph.nodes.values() for rule in node.rules]
        self.roles = frozenset(rule.value for rule in rules if rule.type is RuleType.ROLE)
        self.limit = Decimal(10**15) if any(rule.up_to for rule in rules) else None

    def profile(self, name: str) -> Profile:
        digits = name.removeprefix(_APPROVER)
        number = int(digits) if name.startswith(_APPROVER) and digits.isdecimal() and len(digits) < 9 else 0
        roles = self.roles if number else frozenset()
        return Profile(Person(name, name), True, roles, f"{_APPROVER}{number + 1}", self.limit)

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        return [f"{_APPROVER}{number}" for number in range(1, most + 1) if role in self.roles]


class _Plan:
    """The values of a way: at its start, and for each move what is edited, updated before it, or returned."""

    def __init__(self, examples: Examples) -> None:
        self.examples, self.model, self.graph = examples, examples.model, examples.model.graph
        self.values: dict[str, Any] = {}
        self.context: dict[str, Any] = {}
        self.results: dict[str, Any] = {}
        self.steps: list[tuple[Move, dict[str, Any], dict[str, Any]]] = []

    def make(self, way: Way) -> bool:
        model = self.model
        self.values = model.blank() | dict.fromkeys(self.graph.saved_keys, ABSENT)
        if not self._choose(way.start, model.starting):
            return False
        self.values |= self._completion([name for name, field in model.fields.items() if field.at_start])
        for path, value in self._expected():
            if self.graph.is_start_field(path.root) and path.get(given(self.values)) is None:
                field = model.fields.get(path.root)
                if path.root not in model.keys or path.parts[1:]:
                    whole = put(self.values.get(path.root), path.parts[1:], value)
                    self.values[path.root] = usual(field) if field and field.type is not ANYTHING.type else whole
        self.context = {k: v for k, v in given(self.values).items() if self.graph.is_start_field(k) and v is not None}
        for move, changes in way.legs:
            edits: dict[str, Any] = {}
            updates: dict[str, Any] = {}
            for (keys, cause), values in changes:
                before = dict(self.values)
                if cause is not Cause.BUILT_IN and not self._choose(values, keys):
                    return False
                if cause is Cause.EDIT:
                    edits = self._edits(move, keys, values, before)
                elif cause is Cause.ADMINISTRATOR:
                    updates |= {key: self.values[key] for key in keys if self.values[key] != before[key]}
            if move.node.action and (key := move.node.action.save_as):
                self.results[move.node.key] = given(self.values).get(key, {})
            self.steps.append((move, edits, updates))
        return True

    def _choose(self, values: int, keys: frozenset[str]) -> bool:
        acceptable = self.model.sets.both(values, self.model.acceptable(keys))
        chosen = self.examples.choose(acceptable, keys, self.values)
        self.values |= chosen or {}
        return chosen is not None

    def _completion(self, keys: Sequence[str]) -> dict[str, Any]:
        """Required fields that no condition cares about."""
        declared = [self.model.fields[key] for key in keys if key in self.model.fields]
        needed = [f for f in declared if f.required or (f.fields and f.min)]
        return {field.name: usual(field) for field in needed if self.values.get(field.name) in (None, [])}

    def _expected(self) -> list[tuple[Path, Any]]:
        """What rules and delays read."""
        found: list[tuple[Path | None, Any]] = []
        for node in self.graph.nodes.values():
            for rule in node.rules:
                found += [(rule.path, SOMEBODY), (rule.up_to, 1)]
            found.append((node.delay.until if node.delay else None, TODAY))
        return [(path, value) for path, value in found if path]

    def _edits(self, move: Move, keys: frozenset[str], values: int, before: dict[str, Any]) -> dict[str, Any]:
        """The search took it that something changes, so something must, even if no condition can tell."""
        restarts = move.how is How.RESTART
        editable = list(move.edge.edits) if move.edge else [n for n, f in self.model.fields.items() if f.at_start]
        editable = [*editable, *sorted(keys), "note"] if restarts and not editable else editable
        self.values |= self._completion(editable)
        watched = {path.root for policy in self.graph.policies if policy.when for path in policy.when.paths}
        telling = [key for key in editable if self.graph.is_start_field(key) or key in watched]
        if all(self.values.get(key) == before.get(key) for key in telling):
            telling.sort(key=lambda key: key not in watched)
            self.values |= next(({key: other} for key in telling for other in self._others(key, values)), {})
        return {key: value for key, value in given(self.values, editable).items() if value != before.get(key)}

    def _others(self, key: str, values: int) -> list[Any]:
        field, now = self.model.fields.get(key, ANYTHING), self.values.get(key)
        for other in (*near(now), *(usual(field, number) for number in range(4))):
            try:
                other = fields.coerce(field, other)
            except ValueError:
                continue
            if other != now and self.examples.choose(values, (), self.values | {key: other}) is not None:
                return [other]
        return []


def replay(examples: Examples, way: Way, *, few_people: bool = False) -> Played | None:
    """As much of the way as the engine will go, with people of its own. None if no values were found for it."""
    plan, model = _Plan(examples), examples.model
    if not plan.make(way):
        return None
    world = DryWorld(directory=_Crew(model.graph))
    try:
        played = play(model.graph, Script(context=plan.context, results=plan.results), world, model.limits)
    except Refused:
        return None
    driver = _Driver(played, few_people)
    try:
        for step in plan.steps if played.refusal is None else ():
            driver.go(*step)
        if way.legs and played.refusal is None:
            driver.finish(way.legs[-1].move.target.node, len(way.legs))
    except Refused as refusal:
        played.refusal = refusal
    model.sets.spend(20 * played.run.effort)
    played.script = portable(replace(played.script, acts=tuple(driver.acts)), world)
    return played


class _Driver:
    def __init__(self, played: Played, few_people: bool) -> None:
        self.played, self.run, self.few_people = played, played.run, few_people
        self.acts: list[Act] = []
        self.passed: set[str] = set()
        self.approvers: dict[str, None] = {}

    def _do(self, type: ActType, **details: Any) -> None:
        # One that is refused stays in the script: it may be the very thing to show.
        self.acts.append(Act(type=type, **details))
        perform(self.played, self.acts[-1])
        self.acts[-1] = self.played.acts[-1]

    def _visit(self, key: str) -> Visit | None:
        return next((visit for visit in self.run.state.visits if visit.node == key), None)

    def go(self, move: Move, edits: dict[str, Any], updates: dict[str, Any]) -> None:
        key = move.node.key
        if updates and self.run.state.visits:
            self._do(ActType.UPDATE, data=updates)
        if move.how is How.RESTART:
            self._do(ActType.UPDATE, data=edits)
        if move.edge is None or (visit := self._visit(key)) is None:
            return
        comment = "Example" if move.edge.require_comment else ""
        if move.how is How.BREACH or move.node.delay:
            self._do(ActType.WAIT, node=key)
        elif move.how is How.TAKE:
            if any(task.vacancy for task in visit.tasks):
                self._staff(visit)
            self._do(ActType.TRANSITION, node=key, label=move.edge.name, data=edits, comment=comment)
        elif move.how in (How.APPROVE, How.REJECT):
            vote = ActType.APPROVE if move.how is How.APPROVE else ActType.REJECT
            self._vote(visit, vote, edits, comment)

    def finish(self, goal: str, most: int) -> None:
        """Approves again at the gates that a change in a parallel branch has reopened."""
        for _gate in range(most):
            reopened = (visit for visit in self.run.state.visits if visit.scope and visit.node in self.passed)
            if goal in self.run.path or (visit := next(reopened, None)) is None:
                return
            self._vote(visit, ActType.APPROVE, {}, "Again")

    def _vote(self, visit: Visit, vote: ActType, edits: dict[str, Any], comment: str) -> None:
        self.passed.add(visit.node)
        while (current := self._visit(visit.node)) and current.number == visit.number:
            voter = self._staff(current)
            self._do(vote, node=visit.node, by=voter, data=edits, comment=comment)
            self.approvers[voter] = None

    def _staff(self, visit: Visit) -> str:
        """Somebody who may fill the visit's first pending task, which is handed to them if need be."""
        run = self.run
        barred = eligibility.barred(run.state, visit, run.graph.nodes[visit.node].gate)
        task = next((task for task in visit.tasks if task.status is TaskStatus.PENDING), None)
        holder = task.user.username if task and task.user else ""
        taken = eligibility.seated(visit).union(barred) - ({holder} - barred.keys())
        preferred = [*(self.approvers if self.few_people else ()), holder]
        name = next((name for name in preferred if name and name not in taken), "")
        name = name or next(name for n in count(1) if (name := f"{_APPROVER}{n}") not in taken)
        if task is None or incidents.missing_tasks(run.look(None), visit):
            self._do(ActType.ADD_APPROVER, node=visit.node, to=name)
        elif name != holder and (holder or task.role not in run.world.profiles([name])[name].roles):
            self._do(ActType.REASSIGN, node=visit.node, to=name)
        return name
