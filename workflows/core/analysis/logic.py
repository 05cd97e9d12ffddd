"""Conditions as sets of values. Each comparison is answered by the engine's own evaluator, on samples.

Comparisons with literals are exact. Two variables compared with each other, a comparison with a time of day, and each
CONTAINS get a variable of their own that is tied to no other. The sets are then too large, which is the safe side.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from workflows.core.analysis import samples
from workflows.core.analysis.diagrams import EVERYTHING, NOTHING, Diagrams, Variable
from workflows.core.analysis.samples import ABSENT, Term, path_of
from workflows.core.expressions import (
    Aggregate,
    And,
    Compare,
    Condition,
    Contains,
    Expression,
    In,
    IsNull,
    Literal,
    Not,
    Operand,
    Or,
    Path,
    Truth,
    Unanswerable,
    to_moment,
)
from workflows.core.expressions.evaluation import Test, compile_test
from workflows.core.graph import DATED, NUMERIC, Field, FieldType

Atom = Compare | Contains | IsNull | Truth
# None where the engine would find the condition unanswerable.
Answer = bool | None

_PROBE = Path(("value",))
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_ORDERS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


class Outcome(NamedTuple):
    """The values for which a condition holds, and those for which it does not. For the rest it is unanswerable."""

    true: int
    false: int


def atoms(condition: Condition) -> Iterator[Atom]:
    match condition:
        case Not(inner):
            yield from atoms(inner)
        case And(parts) | Or(parts):
            for part in parts:
                yield from atoms(part)
        case In(operand, options):
            yield from (Compare("==", operand, option) for option in options)
        case _:
            yield condition


def operands(atom: Atom) -> tuple[Operand, ...]:
    if isinstance(atom, Compare):
        return atom.left, atom.right
    return (atom.whole, atom.part) if isinstance(atom, Contains) else (atom.operand,)


def terms(atom: Atom) -> list[Term]:
    return [operand for operand in operands(atom) if not isinstance(operand, Literal)]


def answer(test: Test, variables: Mapping[str, Any]) -> Answer:
    try:
        return test(variables)
    except Unanswerable:
        return None


def _identity(atom: Atom) -> str:
    """To Python, `== true` and `== 1` would be one comparison."""
    shown = [repr(each.value) if isinstance(each, Literal) else _name(each) for each in operands(atom)]
    return " ".join([atom.operator if isinstance(atom, Compare) else type(atom).__name__, *shown])


def _name(term: Term) -> str:
    return f"{term.function}({term.path})" if isinstance(term, Aggregate) else str(term)


class Known(NamedTuple):
    atom: Atom
    test: Test
    roots: frozenset[str]
    outcome: Outcome


class Logic:
    def __init__(self, fields: Mapping[str, Field], conditions: Iterable[Condition], sets: Diagrams) -> None:
        self.fields, self.sets = fields, sets
        self.variables: dict[str, Variable] = {}
        # For each term that is compared with literals, what its variable's values stand for.
        self.samples: dict[Term, list[Any]] = {}
        self.known: dict[str, Known] = {}
        self.reading: defaultdict[str, list[Known]] = defaultdict(list)
        self._levels: defaultdict[str, set[int]] = defaultdict(set)
        self._freeing: dict[frozenset[str], frozenset[int]] = {}
        self._outcomes: dict[str, Outcome] = {}
        groups: defaultdict[str, dict[str, Atom]] = defaultdict(dict)
        for atom in (atom for condition in conditions for atom in atoms(condition)):
            groups[self._subject(atom)][_identity(atom)] = atom
        for subject, group in groups.items():
            self._add(subject, list(group.values()))

    @staticmethod
    def _subject(atom: Atom) -> str:
        found = terms(atom)
        if isinstance(atom, Contains) or not found:
            return _identity(atom)
        if _is_relation(atom):
            return " ~ ".join(sorted(_identity(Truth(each)) for each in operands(atom)))
        return _name(found[0])

    def field(self, operand: Operand) -> Field:
        return samples.ANYTHING if isinstance(operand, Literal) else samples.field_of(operand, self.fields)

    def variable(self, term: Term) -> Variable:
        return self.variables[_name(term)]

    def _add(self, subject: str, group: list[Atom]) -> None:
        first = group[0]
        runs: Iterable[tuple[list[int], list[Answer]]]
        if not terms(first):
            size, runs = 1, [([0], [answer(compile_test(first), {})])]
        elif isinstance(first, Contains):
            size, runs = 3, [([0, 1, 2], [False, True, None])]
        elif _is_relation(first):
            size, runs = self._relation(group)
        else:
            size, runs = self._single(terms(first)[0], group)
        variable = self.variables[subject] = self.sets.variable(size)
        roots = frozenset(path_of(term).root for term in terms(first))
        for root in roots:
            self._levels[root].update(variable.levels)
        for atom, (starts, answers) in zip(group, runs, strict=True):
            true, false = (
                self.sets.where(variable, starts, [a is wanted for a in answers]) for wanted in (True, False)
            )
            known = self.known[_identity(atom)] = Known(atom, compile_test(atom), roots, Outcome(true, false))
            for root in sorted(roots):
                self.reading[root].append(known)

    def _single(self, term: Term, group: list[Atom]) -> tuple[int, Iterator[tuple[list[int], list[Answer]]]]:
        # An operand that stands alone is told apart at true and at false.
        literals = [
            [True, False] if isinstance(atom, Truth) else [o.value for o in operands(atom) if isinstance(o, Literal)]
            for atom in group
        ]
        values = self.samples[term] = samples.samples(term, self.field(term), [v for each in literals for v in each])
        ranks = [samples.rank(value) for value in values]
        kinds = {0} | {index for index in range(1, len(ranks)) if ranks[index][0] != ranks[index - 1][0]}

        def runs(atom: Atom, compared: list[Any]) -> tuple[list[int], list[Answer]]:
            cuts = set(kinds)
            for mark in map(samples.rank, compared):
                cuts.update(range(bisect_left(ranks, mark), bisect_right(ranks, mark) + 1))
            starts = sorted(cuts - {len(values)})
            test = compile_test(_probing(atom))
            return starts, [
                answer(test, {_PROBE.root: values[start]})
                if values[start] is not ABSENT
                else (answer(test, {}) if isinstance(term, Path) else None)
                for start in starts
            ]

        return len(values), map(runs, group, literals)

    def _relation(self, group: list[Atom]) -> tuple[int, list[tuple[list[int], list[Answer]]]]:
        """Its values are pairs: the order of the two operands, and whether they are equal."""
        left, right = map(self.field, first := operands(group[0]))
        cases: list[tuple[int | None, Answer]]
        if {left.type, right.type} <= set(NUMERIC) or (left.type is right.type and left.type in DATED):
            cases = [(-1, False), (0, True), (1, False)]
            if samples.may_be_empty(left) or samples.may_be_empty(right):
                cases += [(None, False), (None, None)]
        else:
            cases = list(product((-1, 0, 1, None), (False, True, None)))
        runs = []
        for atom in group:
            assert isinstance(atom, Compare)
            operator = atom.operator if atom.left == first[0] else _MIRRORED[atom.operator]
            answers = [
                equal if operator == "==" else None if order is None else order in _ORDERS[operator]
                for order, equal in cases
            ]
            runs.append((list(range(len(cases))), answers))
        return len(cases), runs

    def of(self, expression: Expression | None) -> Outcome:
        if expression is None:
            return Outcome(EVERYTHING, NOTHING)
        if expression.source not in self._outcomes:
            self._outcomes[expression.source] = self.outcome(expression.tree)
        return self._outcomes[expression.source]

    def outcome(self, condition: Condition) -> Outcome:
        """From left to right, as the engine goes: what lies behind an unanswerable part is never looked at."""
        match condition:
            case Not(inner):
                true, false = self.outcome(inner)
                return Outcome(false, true)
            case In():
                return self.outcome(Or(tuple(atoms(condition))))
            case Or(parts):
                return self.outcome(Not(And(tuple(map(Not, parts)))))
            case And(parts):
                return reduce(self._then, map(self.outcome, parts))
        return self.known[_identity(condition)].outcome

    def _then(self, first: Outcome, second: Outcome) -> Outcome:
        sets = self.sets
        return Outcome(
            sets.both(first.true, second.true), sets.either(first.false, sets.both(first.true, second.false))
        )

    def answered(self, outcome: Outcome) -> int:
        return self.sets.either(*outcome)

    def free(self, values: int, keys: frozenset[str]) -> int:
        """The set once these keys may have changed to anything."""
        if keys not in self._freeing:
            self.sets.spend(len(keys))
            self._freeing[keys] = frozenset(level for key in keys for level in self._levels.get(key, ()))
        return self.sets.free(values, self._freeing[keys])

    def facts(self, key: str, context: Mapping[str, Any], settled: Collection[str]) -> int:
        """The values that compare as the context's does: this key with literals, and with the settled keys."""
        sets, found = self.sets, EVERYTHING
        for _atom, test, roots, outcome in self.reading.get(key, ()):
            sets.spend(4)
            if all(root == key or root in settled for root in roots):
                if (result := answer(test, context)) is None:
                    found = sets.without(found, self.answered(outcome))
                else:
                    found = sets.both(found, outcome.true if result else outcome.false)
        return found


def _is_relation(atom: Atom) -> bool:
    timed = (isinstance(o, Literal) and isinstance(to_moment(o.value), datetime) for o in operands(atom))
    return isinstance(atom, Compare) and (len(terms(atom)) == 2 or any(timed))


def _probing(atom: Atom) -> Atom:
    if isinstance(atom, Compare):
        return replace(atom, right=_PROBE) if isinstance(atom.left, Literal) else replace(atom, left=_PROBE)
    return IsNull(_PROBE) if isinstance(atom, IsNull) else Truth(_PROBE)


def filled(field: Field) -> Condition:
    """That a field is not empty."""
    path = Path((field.name,))
    return Compare(">", Aggregate("COUNT", path), Literal(0)) if field.type is FieldType.LIST else Not(IsNull(path))
