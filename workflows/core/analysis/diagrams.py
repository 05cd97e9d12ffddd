"""Sets of values as binary decision diagrams. A set is a number, and equal sets have the same number."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

NOTHING, EVERYTHING = 0, 1
_AND, _OR, _WITHOUT = range(3)
# A step whose result is kept counts as several, so that the limit on steps bounds memory as well.
_KEPT = 4


class TooComplex(Exception):
    """The analysis has used up its steps."""


class Variable(NamedTuple):
    """Takes the values 0 to `size` - 1. Its bits are the levels from `low` up; spare codes mean the last value."""

    low: int
    size: int

    @property
    def levels(self) -> range:
        return range(self.low, self.low + (self.size - 1).bit_length())


def _settled(operation: int, a: int, b: int) -> int | None:
    if operation == _WITHOUT:
        return NOTHING if a in (NOTHING, b) or b == EVERYTHING else a if b == NOTHING else None
    absorbing = NOTHING if operation == _AND else EVERYTHING
    if absorbing in (a, b):
        return absorbing
    return b if a <= EVERYTHING or a == b else a if b <= EVERYTHING else None


class Diagrams:
    """Later variables lie nearer the root, so that a set grows cheaply while a path meets one new guard after another.

    Nothing recurses: a diagram is as deep as the workflow has variables.
    """

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self._levels = 0
        self._nodes = [(-1, NOTHING, NOTHING), (-1, EVERYTHING, EVERYTHING)]
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._results: tuple[dict[tuple[int, int], int], ...] = ({}, {}, {})
        self._freed: dict[frozenset[int], tuple[int, dict[int, int]]] = {}

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooComplex

    def variable(self, size: int) -> Variable:
        variable = Variable(self._levels, size)
        self._levels = variable.levels.stop
        return variable

    def _node(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        node = level, low, high
        if (number := self._numbers.get(node)) is None:
            number = self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return number

    def where(self, variable: Variable, starts: Sequence[int], members: Sequence[bool]) -> int:
        """The values of the runs that are members. Each run lasts from its start to the next."""

        def build(first: int, bits: int) -> int:
            run = bisect_right(starts, first) - 1
            if run == bisect_right(starts, first + (1 << bits) - 1) - 1:
                return EVERYTHING if members[run] else NOTHING
            bits -= 1
            return self._node(variable.low + bits, build(first, bits), build(first + (1 << bits), bits))

        self.spend(len(starts))
        return build(0, len(variable.levels))

    def both(self, a: int, b: int) -> int:
        return self._apply(_AND, a, b)

    def either(self, a: int, b: int) -> int:
        return self._apply(_OR, a, b)

    def without(self, a: int, b: int) -> int:
        return self._apply(_WITHOUT, a, b)

    def _apply(self, operation: int, first: int, second: int) -> int:
        if (result := _settled(operation, first, second)) is not None:
            return result
        known, nodes = self._results[operation], self._nodes
        stack = [(first, second)]
        while stack:
            if (pair := stack[-1]) in known:
                stack.pop()
                continue
            a, b = pair
            (level_a, low_a, high_a), (level_b, low_b, high_b) = nodes[a], nodes[b]
            if level_a > level_b:
                low_b = high_b = b
            elif level_b > level_a:
                low_a = high_a = a
            if (low := _settled(operation, low_a, low_b)) is None and (low := known.get((low_a, low_b))) is None:
                stack.append((low_a, low_b))
            if (high := _settled(operation, high_a, high_b)) is None and (high := known.get((high_a, high_b))) is None:
                stack.append((high_a, high_b))
            if low is not None and high is not None:
                self.spend(_KEPT)
                known[stack.pop()] = self._node(max(level_a, level_b), low, high)
        return known[first, second]

    def free(self, values: int, levels: frozenset[int]) -> int:
        """The set with these bits allowed to be anything."""
        if not levels:
            return values
        if levels not in self._freed:
            self._freed[levels] = min(levels), {}
        deepest, known = self._freed[levels]
        stack = [values]
        while stack:
            level, low, high = self._nodes[number := stack[-1]]
            if number in known or level < deepest:
                known.setdefault(stack.pop(), number)
            elif low in known and high in known:
                self.spend(_KEPT)
                low, high = known[low], known[high]
                known[stack.pop()] = self.either(low, high) if level in levels else self._node(level, low, high)
            else:
                stack += (low, high)
        return known[values]

    def pick(self, values: int, variable: Variable) -> int:
        """The variable's value in the first member of a set that is not empty."""
        code = 0
        while (node := self._nodes[values])[0] >= variable.low:
            level, low, high = node
            self.spend()
            if low == NOTHING and level in variable.levels:
                code |= 1 << level - variable.low
            values = high if low == NOTHING else low
        return min(code, variable.size - 1)
