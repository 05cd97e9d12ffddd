"""Gaps and overlaps between guards, and conditions that can never hold, given the values that can get to them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from workflows.core.analysis import samples, wording
from workflows.core.analysis.diagrams import EVERYTHING, NOTHING
from workflows.core.analysis.examples import Examples, given
from workflows.core.analysis.logic import answer, atoms, terms
from workflows.core.analysis.model import conditions
from workflows.core.analysis.moves import Cause, Change, Moves
from workflows.core.analysis.regions import assignments
from workflows.core.analysis.replay import replay
from workflows.core.analysis.search import Arrival, Search
from workflows.core.analysis.wording import Remark, short
from workflows.core.errors import Refused
from workflows.core.expressions import Compare, Expression
from workflows.core.graph import BUILT_INS, Edge, FieldType, Node, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.machine import Turn, visits
from workflows.core.simulation import plain

# Each takes a search, so past these a workflow has had enough said about it.
_MOST_REPLAYS = 20
_MOST_EXAMPLES = 200
_WAYS = 3


class Branches:
    def __init__(self, moves: Moves, examples: Examples) -> None:
        self.moves, self.examples = moves, examples
        self.model, self.graph, self.sets, self.logic = moves.model, moves.graph, moves.sets, moves.logic
        self.search = Search(moves, None, lambda memory, move: None, [Cause.ADMINISTRATOR])
        self.arrivals: defaultdict[str, list[Arrival[None]]] = defaultdict(list)
        self.reaching: defaultdict[str, int] = defaultdict(int)
        for arrival in self.search.arrivals():
            if arrival.place.branch is None:
                key = arrival.place.node
                self.arrivals[key].append(arrival)
                self.reaching[key] = self.sets.either(self.reaching[key], arrival.values)
        nodes = self.graph.nodes.values()
        # No example can be trusted to give these a value that they really take.
        self.unknown = (BUILT_INS - {"Today"}).union(*(assignments(n).keys() - self.model.constants(n) for n in nodes))
        self.replays, self.chosen = _MOST_REPLAYS, _MOST_EXAMPLES

    def remarks(self) -> Iterator[Remark]:
        for key, node in self.graph.nodes.items():
            if not (values := self.reaching[key]) or not any(conditions(node)):
                continue
            if node.type is NodeType.DECISION:
                yield from self._decision(node, values)
            elif node.type is NodeType.FORK:
                yield from self._fork(node, values)
            else:
                yield from self._waiting(node, values)
        for policy in self.graph.policies:
            if not self.sets.both(self._in_time(self.reaching[policy.reaching]), self.logic.of(policy.when).true):
                message = _('The policy "%(name)s" never applies: no request gets to "%(step)s" with such values.')
                facts = {"name": short(policy.name), "step": short(self.graph.nodes[policy.reaching].title)}
                yield Remark(False, message % facts, policy.line, policy.reaching)

    def _in_time(self, values: int) -> int:
        return self.logic.free(values, BUILT_INS)

    def _example(self, values: int, guards: Sequence[Expression | None]) -> dict[str, Any] | None:
        keys = dict.fromkeys(path.root for guard in guards if guard for path in guard.paths)
        if not values or self.chosen <= 0 or not self.unknown.isdisjoint(keys):
            return None
        self.chosen -= 1
        found = self.examples.choose(values, keys, {})
        return None if found is None else {key: found[key] for key in keys if key in found}

    def _say(self, node: Node, message: str, example: dict[str, Any] | None = None, **facts: object) -> str:
        shown = wording.values(self.graph, example or {}) or _("it gets there")
        return message % {"step": short(node.title), "values": shown, **{k: short(v) for k, v in facts.items()}}

    def _decision(self, node: Node, values: int) -> Iterator[Remark]:
        sets, left, earlier = self.sets, values, NOTHING
        for position, edge in enumerate(node.edges):
            true, false = self.logic.of(edge.guard)
            if edge.guard:
                yield from self._unanswerable(node, edge.guard, left, edge.line, edge)
                if not sets.both(left, true):
                    yield self._never(node, edge, values)
                elif overlap := sets.both(sets.both(values, earlier), true):
                    yield from self._overlap(node, position, overlap)
            earlier, left = sets.either(earlier, sets.both(left, true)), sets.both(left, false)
        yield from self._gap(node, left)

    def _overlap(self, node: Node, position: int, values: int) -> Iterator[Remark]:
        edge = node.edges[position]
        if self.chosen <= 0:
            return
        first = next(e for e in node.edges[:position] if self.sets.both(values, self.logic.of(e.guard).true))
        example = self._example(self.sets.both(values, self.logic.of(first.guard).true), [first.guard, edge.guard])
        if example is not None and first.target != edge.target:
            message = _(
                'When %(values)s, two branches of "%(step)s" match. The request goes to "%(first)s", never to '
                '"%(second)s". If that is meant, say so in the second condition.'
            )
            titles = {"first": self.graph.nodes[first.target].title, "second": self.graph.nodes[edge.target].title}
            yield Remark(False, self._say(node, message, example, **titles), edge.line, node.key, edge)

    def _fork(self, node: Node, values: int) -> Iterator[Remark]:
        left = values
        for edge in node.edges:
            true, false = self.logic.of(edge.guard)
            if edge.guard:
                yield from self._unanswerable(node, edge.guard, values, edge.line, edge)
                if not self.sets.both(values, true):
                    yield self._never(node, edge, values)
            left = self.sets.both(left, false)
        yield from self._gap(node, left)

    def _waiting(self, node: Node, values: int) -> Iterator[Remark]:
        sets, gate = self.sets, node.gate
        # By the time that somebody acts, the date, other branches and earlier votes may have changed values.
        moves = self.moves.at[self.arrivals[node.key][0].place]
        drift = (e.keys for m in moves for e in m.effects if isinstance(e, Change) and e.cause is Cause.BESIDE)
        later = self.model.change(self._in_time(values), frozenset().union(*drift))
        for edge in node.edges:
            if edge.guard and not sets.both(later, self.logic.of(edge.guard).true):
                yield self._never(node, edge, later)
        ways = visits.named(node, gate.on_approve) if gate else list(node.edges)
        stuck = self.model.all_of([values, *(self.logic.of(edge.guard).false for edge in ways)])
        if later == values and (example := self._example(stuck, [edge.guard for edge in ways])):
            if gate:
                message = _('When %(values)s, nobody can approve at "%(step)s": no such transition applies.')
            else:
                message = _('When %(values)s, the request is stuck at "%(step)s": none of its transitions applies.')
            yield Remark(False, self._say(node, message, example), node.line, node.key)
        if gate is None:
            return
        for name in (gate.on_approve, gate.on_reject):
            left = later
            for edge in visits.named(node, name):
                if edge.guard:
                    yield from self._unanswerable(node, edge.guard, left, edge.line, edge)
                    left = sets.both(left, self.logic.of(edge.guard).false)
        for rule in gate.rules:
            if rule.when:
                yield from self._unanswerable(node, rule.when, values, rule.line)
                if not sets.both(later, self.logic.of(rule.when).true):
                    message = _('The approver %(who)s is never asked at "%(step)s".')
                    said = self._say(node, message, who=rule.value or rule.type)
                    yield Remark(False, f"{said} {self._why_not(rule.when, later)}", rule.line, node.key)
        nobody = self.model.all_of([values, *(self.logic.of(rule.when).false for rule in gate.rules)])
        if not gate.skip_when_empty and (example := self._example(nobody, [rule.when for rule in gate.rules])):
            message = _(
                'When %(values)s, no approver applies at "%(step)s", and the request waits for an administrator. Add '
                'an approver for that case, or set SkipWhenEmpty="true".'
            )
            yield Remark(False, self._say(node, message, example), node.line, node.key)

    def _never(self, node: Node, edge: Edge, values: int) -> Remark:
        assert edge.guard
        message = _('The way from "%(step)s" to "%(target)s" is never taken.')
        said = self._say(node, message, target=self.graph.nodes[edge.target].title)
        return Remark(False, f"{said} {self._why_not(edge.guard, values)}", edge.line, node.key, edge)

    def _why_not(self, condition: Expression, values: int) -> str:
        true = self.sets.both(self.logic.of(condition).true, self.model.valid(self.model.keys))
        here = self.sets.both(true, values)
        example = self._example(here or true, [condition])
        if not true:
            message = _("No values that the fields allow meet %(condition)s.")
        elif here:
            message = _("An earlier branch takes every request that meets %(condition)s%(example)s.")
        else:
            message = _("No request that meets %(condition)s gets there%(example)s.")
        shown = _(", as when %(values)s") % {"values": wording.values(self.graph, example)} if example else ""
        return message % {"condition": short(condition), "example": shown}

    def _unanswerable(
        self, node: Node, condition: Expression, values: int, line: int, edge: Edge | None = None
    ) -> Iterator[Remark]:
        """Only for declared fields: of other values, nothing says that they may be missing."""
        if not self._declared([condition]):
            return
        example = self._example(self.sets.without(values, self.logic.answered(self.logic.of(condition))), [condition])
        if example and answer(condition.holds, given(example) | {"Today": samples.TODAY}) is None:
            message = _(
                'When %(values)s, "%(step)s" fails, because %(condition)s cannot be answered. Make the field Required '
                "and of a type that fits, or test it with IS NOT NULL first."
            )
            yield Remark(False, self._say(node, message, example, condition=condition), line, node.key, edge)

    def _declared(self, guards: Sequence[Expression]) -> bool:
        fields = self.model.fields
        roots = {path.root for guard in guards for path in guard.paths} - {"Today"}
        return all(root in fields and fields[root].type is not FieldType.JSON for root in roots)

    def _certain(self, guards: Sequence[Expression]) -> int:
        """The values that a caller may surely give. Of an undeclared key, that is known only if it is put in order."""
        if self._declared(guards):
            return EVERYTHING
        certain = EVERYTHING
        found = [atom for guard in guards for atom in atoms(guard.tree)]
        ordered = {t: a for a in found if isinstance(a, Compare) and a.operator != "==" for t in terms(a)}
        for term in (term for atom in found for term in terms(atom)):
            root = samples.path_of(term).root
            if root == "Today" or (root in self.model.fields and self.model.fields[root].type is not FieldType.JSON):
                continue
            if term not in ordered or root not in self.model.starting:
                return NOTHING
            certain = self.sets.both(certain, self.logic.answered(self.logic.outcome(ordered[term])))
        return certain

    def _gap(self, node: Node, values: int) -> Iterator[Remark]:
        guards = [edge.guard for edge in node.edges if edge.guard]
        if not values:
            return
        keys = dict.fromkeys(path.root for guard in guards for path in guard.paths)
        advice = _("Widen a condition, or add a transition without one for all other cases.")
        certain = self.sets.both(values, self._certain(guards))
        for arrival in [each for each in self.arrivals[node.key] if self.sets.both(each.values, certain)][:_WAYS]:
            if self.replays <= 0:
                break
            self.replays -= 1
            way = self.search.way_to(arrival, certain)
            played = replay(self.examples, way)
            if played and (failed := played.run.failed) and _falls_through(node, played.refusal, failed):
                example = {key: failed.context.get(key) for key in keys if key not in BUILT_INS}
                message = _('When %(values)s, no branch of "%(step)s" matches, and the request fails there.')
                said = f"{self._say(node, message, example)} {advice}"
                outside = any(cause is Cause.RESULT for cause, _move in way.needs)
                yield Remark(not outside, said, node.line, node.key, example=plain(played.script))
                return
        if example_ := self._example(values, guards):
            message = _('If %(values)s, no branch of "%(step)s" matches, and the request fails there.')
            yield Remark(False, f"{self._say(node, message, example_)} {advice}", node.line, node.key)


def _falls_through(node: Node, refusal: Refused | None, turn: Turn) -> bool:
    failed_here = refusal is not None and refusal.extra.get("node") == node.key
    return failed_here and all(edge.guard and answer(edge.guard.holds, turn.variables) is False for edge in node.edges)
