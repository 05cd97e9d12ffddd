"""The workflow as moves of one token. Every run of the engine is among them; some of them are no run.

A Fork is passed in one of two ways. The token goes through each taken branch in turn and then through the Join, or it
follows one branch alone, which shows what can happen before the others have finished. Whatever other branches may
change meanwhile is allowed to change at every move.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from workflows.core import actions
from workflows.core.actions import Mode
from workflows.core.analysis.diagrams import EVERYTHING
from workflows.core.analysis.model import Model
from workflows.core.analysis.regions import Scope, assignments
from workflows.core.analysis.votes import fewest_votes
from workflows.core.graph import Edge, Node, NodeType
from workflows.core.machine import moves as manual_moves
from workflows.core.machine import visits
from workflows.core.machine.effects import mode_of
from workflows.core.walks import depth_first

# The built-ins that differ from call to call, and those that any transition may set.
_PER_CALL = frozenset({"Today", "SessionUserId", "ActorName", "Comment", "InstanceUrl", "TransitionLabel"})
_PER_MOVE = frozenset({"FlowStatus", "TransitionLabel"})


class Cause(Enum):
    """Why values change."""

    EDIT = auto()
    RESULT = auto()
    TEMPLATE = auto()
    BUILT_IN = auto()
    # A search may leave these two out.
    BESIDE = auto()
    ADMINISTRATOR = auto()


class How(Enum):
    AUTOMATIC = auto()
    APPROVE = auto()
    REJECT = auto()
    SKIP = auto()
    TAKE = auto()
    BREACH = auto()
    RESTART = auto()
    # Into a Fork's branches, and from one of them to the next.
    SPLIT = auto()
    NEXT = auto()


class Change(NamedTuple):
    keys: frozenset[str]
    cause: Cause


# A number is a set, to which the values must belong.
Effect = int | Change


class Place(NamedTuple):
    node: str
    # For each Fork that the token is in: whether it goes through all branches.
    through: tuple[bool, ...] = ()
    # At a Fork whose branches it goes through, the one to consider next.
    branch: int | None = None


_NOWHERE = Place("")


@dataclass(frozen=True, slots=True)
class Move:
    node: Node
    how: How
    effects: tuple[Effect, ...]
    edge: Edge | None = None
    target: Place = _NOWHERE
    # The keys that a person or an action may set on the way, and the branches from which that is seen.
    changed: frozenset[str] = frozenset()
    scope: Scope = ()
    # The fewest people by whom the gate approves.
    votes: int = 0
    by_administrator: bool = False


class Moves:
    def __init__(self, model: Model) -> None:
        self.model, self.sets, self.logic, self.regions = model, model.sets, model.logic, model.regions
        graph = self.graph = model.graph
        self.enough = max((policy.min_approvers for policy in graph.policies), default=0)
        self.start = Place(graph.start)
        self._leaving: dict[str, list[Move]] = {}
        self.at: dict[Place, list[Move]] = {}
        places = [self.start]
        while places:
            if (place := places.pop()) not in self.at:
                self.at[place] = list(self._moves(place))
                self.sets.spend(len(self.at[place]) * (1 + len(place.through)))
                places += [move.target for move in self.at[place]]
        after = {place: [move.target for move in moves] for place, moves in self.at.items()}
        finished = [place for event, _from, place in depth_first([self.start], after) if event == "leave"]
        # Every move leads to a higher rank, unless it closes a loop.
        self.rank = {place: rank for rank, place in enumerate(reversed(finished))}

    def _change(self, keys: frozenset[str], cause: Cause) -> tuple[Effect, ...]:
        read = keys & self.model.keys
        return (Change(read, cause),) if read else ()

    def _meanwhile(self, keys: frozenset[str]) -> tuple[Effect, ...]:
        """What may happen while the token waits. An update of a start field is a restart, not a change."""
        return (
            *self._change(keys, Cause.BESIDE),
            *((Change(self.model.later, Cause.ADMINISTRATOR),) if self.model.later else ()),
            *self._change(_PER_CALL | _PER_MOVE, Cause.BUILT_IN),
        )

    def _moves(self, place: Place) -> Iterator[Move]:
        node = self.graph.nodes[place.node]
        if node.type is NodeType.FORK:
            yield from self._fork(node, place) if place.branch is None else self._branch(node, place, place.branch)
            return
        if node.key not in self._leaving:
            self._leaving[node.key] = list(self._ways_out(node))
        for move in self._leaving[node.key]:
            yield from self._cross(move, self.regions.scope[node.key], place.through)
        # A restart matters only for what it keeps: later fields and results.
        if (self.model.later or self.model.keys & self.graph.saved_keys) and (self._waits(node) or place.through):
            effects = (*self._meanwhile(self.regions.beside(self.regions.scope[node.key])),)
            effects += (Change(self.model.starting, Cause.EDIT),)
            yield Move(node, How.RESTART, effects, target=self.start, by_administrator=True)

    def _cross(self, move: Move, scope: Scope, through: tuple[bool, ...]) -> Iterator[Move]:
        assert move.edge
        depth, target = len(scope) - move.edge.exits, move.edge.target
        if any(through[depth:]):
            return
        place = Place(target, through[:depth])
        if self.graph.nodes[target].type is NodeType.JOIN:
            if not through[depth - 1]:
                return
            fork, index = scope[depth - 1]
            place = Place(fork, through[: depth - 1], self.regions.order[fork].index(index) + 1)
        crossing = (*self._change(self.regions.beside(scope), Cause.BESIDE), *self._change(_PER_MOVE, Cause.BUILT_IN))
        yield replace(move, effects=move.effects + crossing, target=place)

    def _fork(self, node: Node, place: Place) -> Iterator[Move]:
        outcomes = [self.logic.of(edge.guard) for edge in node.edges]
        answered = self.model.all_of(map(self.logic.answered, outcomes))
        taken = self.sets.without(answered, self.model.all_of(outcome.false for outcome in outcomes))
        changed = self.regions.inside(node.key)
        yield Move(node, How.SPLIT, (taken,), target=place._replace(branch=0), changed=changed)
        # Alone inside a branch that must be gone through, it is of use only if it can come back to that branch.
        floor = max((depth for depth, through in enumerate(place.through, 1) if through), default=0)
        if floor <= self.regions.landing.get(node.key, 0):
            for index, edge in enumerate(node.edges):
                effects = (taken, outcomes[index].true, *self._meanwhile(changed))
                scope = (*self.regions.scope[node.key], (node.key, index))
                yield from self._cross(
                    Move(node, How.SPLIT, effects, edge, changed=changed), scope, (*place.through, False)
                )

    def _branch(self, node: Node, place: Place, index: int) -> Iterator[Move]:
        outer = self.regions.scope[node.key]
        # The branches really run side by side, so what one has seen of a changing value says nothing for the next.
        unsettled = self._meanwhile(self.regions.inside(node.key) | self.regions.beside(outer))
        if index == len(node.edges):
            yield Move(node, How.NEXT, unsettled, target=Place(self.regions.join[node.key], place.through))
            return
        number = self.regions.order[node.key][index]
        edge = node.edges[number]
        true, false = self.logic.of(edge.guard)
        move = Move(node, How.NEXT, (*unsettled, true, *unsettled), edge)
        yield from self._cross(move, (*outer, (node.key, number)), (*place.through, True))
        if false:
            yield Move(node, How.NEXT, (*unsettled, false), target=place._replace(branch=index + 1))

    def _ways_out(self, node: Node) -> Iterator[Move]:
        scope = self.regions.scope[node.key]
        waiting = self._meanwhile(self.regions.beside(scope)) if self._waits(node) else ()
        if node.type is NodeType.DECISION:
            for edge, values in self.first_match(node.edges):
                yield Move(node, How.AUTOMATIC, (values,), edge)
        elif node.gate:
            yield from self._gate(node, waiting)
        elif node.type is NodeType.STANDARD:
            yield from self._manual(node, waiting, frozenset())
        elif node.edges:
            saved = frozenset([node.action.save_as] if node.action and node.action.save_as else [])
            assigned = self.regions.with_record(list(assignments(node)))
            effects = (*waiting, *self._change(saved, Cause.RESULT), *self._change(assigned, Cause.TEMPLATE))
            effects += tuple(self.model.being(key, value) for key, value in self.model.constants(node).items())
            # A result is saved before the flow moves on, and may wait for a worker in between.
            effects += waiting if saved else ()
            yield Move(node, How.AUTOMATIC, effects, node.edges[0], changed=saved | assigned, scope=scope)

    def first_match(self, edges: Iterable[Edge]) -> Iterator[tuple[Edge, int]]:
        """Each transition with the values for which it is the first to hold."""
        left = EVERYTHING
        for edge in edges:
            true, false = self.logic.of(edge.guard)
            yield edge, self.sets.both(left, true)
            left = self.sets.both(left, false)

    def _edits(self, edge: Edge, *, certain: bool = True) -> tuple[Effect, ...]:
        if not edge.edits:
            return ()
        fields = self.model.fields
        required = (self.model.filled(fields[key]) for key in edge.edits if key in fields and fields[key].required)
        # It stands even where no condition reads the keys, since an example has to fill them in.
        change = Change(self.regions.with_record(list(edge.edits)), Cause.EDIT)
        return (change, *required) if certain else (change,)

    def _manual(self, node: Node, waiting: tuple[Effect, ...], voted: frozenset[str]) -> Iterator[Move]:
        commenting = self._change(_PER_CALL, Cause.BUILT_IN)
        names = {(edge.name, edge.by): edge for edge in manual_moves.manual(node)}
        for edge, values in (match for one in names.values() for match in self.first_match(visits.rivals(node, one))):
            effects = (*waiting, values, *self._edits(edge), *commenting)
            changed = voted | self.regions.with_record(list(edge.edits))
            yield Move(node, How.TAKE, effects, edge, changed=changed, scope=self.regions.scope_of_edits(node, edge))
        for edge, values in self.first_match(visits.named(node, node.sla.on_breach) if node.sla else ()):
            yield Move(node, How.BREACH, (*waiting, values), edge, changed=voted)

    def _gate(self, node: Node, waiting: tuple[Effect, ...]) -> Iterator[Move]:
        gate, sets = node.gate, self.sets
        assert gate
        outcomes = [self.logic.of(rule.when) for rule in gate.rules]
        empty = self.model.all_of(outcome.false for outcome in outcomes)
        answered = self.model.all_of(map(self.logic.answered, outcomes))
        opens = sets.without(answered, empty) if gate.skip_when_empty else answered
        # Any vote may bring its edits, however the gate is left in the end.
        voted = frozenset(key for edge in node.edges if node.is_vote(edge) for key in edge.edits)
        # Its rules are evaluated anew when it is reopened or resumed, so they see the values of any time in its wait.
        opened = (opens, *waiting)
        waited = (*waiting, *self._change(voted, Cause.BESIDE))
        yield from self._manual(node, (opens, *waited), voted)
        commenting = self._change(_PER_CALL, Cause.BUILT_IN)
        tally = fewest_votes(gate, self.logic, self.enough)
        for how, name in ((How.APPROVE, gate.on_approve), (How.REJECT, gate.on_reject)):
            edges = tuple(visits.named(node, name))
            for edge, values in self.first_match(edges):
                edits = self._edits(edge, certain=len(edges) == 1 and not gate.skip_if_approved)
                for votes, counted in sorted(tally.items()) if how is How.APPROVE else [(0, EVERYTHING)]:
                    effects = (*opened, sets.both(opens, counted), *waited, values, *edits, *commenting)
                    yield Move(node, how, effects, edge, changed=voted, votes=votes)
                if how is How.APPROVE and gate.skip_when_empty:
                    yield Move(node, How.SKIP, (empty, values), edge)
                    if self.model.later or self.regions.scope[node.key] or self.model.keys & _PER_CALL:
                        effects = (opens, *waited, empty, values)
                        yield Move(node, How.SKIP, effects, edge, changed=voted, by_administrator=True)

    def _waits(self, node: Node) -> bool:
        """Whether a request can rest here, if only with an incident."""
        if node.action:
            kind = actions.find(node.action.type)
            return kind is None or (
                mode_of(kind, self.graph) is not Mode.QUEUED and kind.name != actions.SET_VARIABLES.name
            )
        return node.type in (NodeType.STANDARD, NodeType.APPROVAL, NodeType.DELAY)
