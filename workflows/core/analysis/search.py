"""Carries sets of values along the moves until nothing new arrives anywhere, and finds the way back from one."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Generic, NamedTuple, TypeVar

from workflows.core.analysis.diagrams import NOTHING
from workflows.core.analysis.moves import Cause, Change, Effect, Move, Moves, Place

# What a search remembers of the way so far, such as the approvals that stand.
M = TypeVar("M", bound=Hashable)


@dataclass(slots=True)
class Arrival(Generic[M]):
    """Values that have not been at this place with this memory before, and where each part of them came from."""

    place: Place
    memory: M
    values: int = NOTHING
    origins: list[tuple["Arrival[M]", Move, int]] = field(default_factory=list)


class Leg(NamedTuple):
    """One move of a way, with each change that it needs and the set in which that change must end."""

    move: Move
    changes: list[tuple[Change, int]]


class Way(NamedTuple):
    start: int
    legs: list[Leg]
    # The changes without which it could not be gone.
    needs: list[tuple[Cause, Move]]


class Search(Generic[M]):
    def __init__(self, moves: Moves, memory: M, remember: Callable[[M, Move], M], without: Collection[Cause]) -> None:
        self.moves, self.model, self.sets = moves, moves.model, moves.sets
        self.memory, self.remember, self.without = memory, remember, without

    def _after(self, values: int, effect: Effect) -> int:
        if not isinstance(effect, Change):
            return self.sets.both(values, effect)
        return values if effect.cause in self.without else self.model.change(values, effect.keys)

    def follow(self, values: int, move: Move) -> int:
        if move.by_administrator and Cause.ADMINISTRATOR in self.without:
            return NOTHING
        for effect in move.effects:
            values = self._after(values, effect)
        return values

    def arrivals(self) -> Iterator[Arrival[M]]:
        """In sweeps from Start to the Ends, so that paths which meet again go on as one."""
        sets, rank = self.sets, self.moves.rank
        first = Arrival(self.moves.start, self.memory, self.model.initial())
        seen = {(first.place, first.memory): first.values}
        waiting = {(first.place, first.memory): first}
        queue, count = [(0, 0, 0, first)], 0
        while queue:
            sweep, position, _count, arrival = heappop(queue)
            del waiting[arrival.place, arrival.memory]
            yield arrival
            for move in self.moves.at[arrival.place]:
                sets.spend(2 + len(move.effects))
                if not (values := self.follow(arrival.values, move)):
                    continue
                key = move.target, self.remember(arrival.memory, move)
                if not (new := sets.without(values, seen.get(key, NOTHING))):
                    continue
                seen[key] = sets.either(seen.get(key, NOTHING), values)
                if (following := waiting.get(key)) is None:
                    following = waiting[key] = Arrival(*key)
                    count += 1
                    heappush(queue, (sweep + (rank[move.target] <= position), rank[move.target], count, following))
                following.values = sets.either(following.values, new)
                following.origins.append((arrival, move, new))

    def way_to(self, arrival: Arrival[M], wanted: int) -> Way:
        """Goes back to Start. Nothing changes on the way that need not, but for what a move itself sets."""
        sets, legs, needs = self.sets, [], []
        wanted = sets.both(wanted, arrival.values)
        while arrival.origins:
            arrival, move, values = next(each for each in arrival.origins if sets.both(each[2], wanted))
            wanted = sets.both(wanted, values)
            before = [arrival.values]
            for effect in move.effects:
                before.append(self._after(before[-1], effect))
            changes = []
            for effect, earlier in zip(reversed(move.effects), reversed(before[:-1]), strict=True):
                kept = sets.both(wanted, earlier)
                if isinstance(effect, Change) and (not kept or effect.cause in _OWN):
                    changes.append((effect, wanted))
                    needs += [] if kept else [(effect.cause, move)]
                    kept = sets.both(self.model.logic.free(wanted, effect.keys), earlier)
                    # A value that is set to what it was has not changed.
                    for key, value in self.model.constants(move.node).items():
                        kept = sets.without(kept, self.model.being(key, value)) or kept
                wanted = kept
            sets.spend(len(before))
            legs.append(Leg(move, changes[::-1]))
        return Way(wanted, legs[::-1], needs[::-1])


_OWN = (Cause.EDIT, Cause.RESULT, Cause.TEMPLATE)
