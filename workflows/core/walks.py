"""Searches of a directed graph. None recurses, and each takes near-linear time."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

T = TypeVar("T", bound=Hashable)


def reach(seeds: Iterable[T], after: Callable[[T], Iterable[T]]) -> dict[T, T]:
    """All that can be reached, nearest first, each with the one before it. A seed comes from itself."""
    came_from = {seed: seed for seed in seeds}
    queue = list(came_from)
    for current in queue:
        for following in after(current):
            if following not in came_from:
                came_from[following] = current
                queue.append(following)
    return came_from


def reverse(keys: Iterable[T], after: Callable[[T], Iterable[T]]) -> defaultdict[T, list[T]]:
    before = defaultdict(list)
    for key in keys:
        for following in after(key):
            before[following].append(key)
    return before


def depth_first(roots: Iterable[T], after: Mapping[T, Sequence[T]]) -> Iterator[tuple[str, Any, T]]:
    """Yields (event, from, to). The events: "enter" and "leave" `to`, and "loop" for an edge that closes a cycle."""
    is_open: dict[T, bool] = {}
    stack: list[tuple[Any, Iterator[T]]] = [("", iter(roots))]
    while stack:
        current, rest = stack[-1]
        following = next(rest, None)
        if following is None:
            stack.pop()
            if stack:
                is_open[current] = False
                yield "leave", stack[-1][0], current
        elif following not in is_open:
            is_open[following] = True
            stack.append((following, iter(after.get(following, ()))))
            yield "enter", current, following
        elif is_open[following]:
            yield "loop", current, following


class Dominators:
    """Which nodes lie on every path from the start to another, by Lengauer and Tarjan's method."""

    def __init__(self, start: str, after: Mapping[str, Sequence[str]]) -> None:
        parent = {to: source for event, source, to in depth_first([start], after) if event == "enter"}
        # The reachable nodes, each after all that dominate it.
        self.order = list(parent)
        self.nearest = self._nearest(parent, reverse(self.order, after.__getitem__))
        tree = reverse(self.order[1:], lambda key: [self.nearest[key]])
        self._clock = {(event, key): n for n, (event, _from, key) in enumerate(depth_first([start], tree))}

    def dominates(self, above: str, key: str) -> bool:
        return self._clock["enter", above] <= self._clock["enter", key] < self._clock["leave", above]

    def _nearest(self, parent: dict[str, str], before: Mapping[str, list[str]]) -> dict[str, str]:
        semi = {key: n for n, key in enumerate(self.order)}
        best = {key: key for key in self.order}
        ancestor: dict[str, str] = {}
        waiting = defaultdict(list)
        nearest = {}

        def lowest(key: str) -> str:
            path, top = [], key
            while ancestor.get(top) in ancestor:
                path.append(top)
                top = ancestor[top]
            for each in reversed(path):
                best[each] = min(best[each], best[ancestor[each]], key=semi.__getitem__)
                ancestor[each] = ancestor[ancestor[each]]
            return best[key]

        for key in reversed(self.order[1:]):
            semi[key] = min(semi[lowest(source)] for source in before[key])
            waiting[self.order[semi[key]]].append(key)
            ancestor[key] = parent[key]
            for each in waiting.pop(parent[key], ()):
                low = lowest(each)
                nearest[each] = low if semi[low] < semi[each] else parent[key]
        for key in self.order[1:]:
            if nearest[key] != self.order[semi[key]]:
                nearest[key] = nearest[nearest[key]]
        return nearest
