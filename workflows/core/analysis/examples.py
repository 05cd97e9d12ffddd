"""From a set to real values that belong to it and that the fields accept."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from workflows.core import fields
from workflows.core.analysis import samples
from workflows.core.analysis.logic import operands, terms
from workflows.core.analysis.model import Model
from workflows.core.analysis.samples import ABSENT, ANYTHING, EXACT, TODAY, Term, path_of
from workflows.core.expressions import Aggregate, Compare, Contains, Literal, Path, to_moment, to_number
from workflows.core.graph import BUILT_INS, NUMERIC, Field, FieldType

# How many members of the set are tried for one key, and how many values in all beyond one for each key.
_PICKS = 8
_TRIES = 400
_MOST_ROWS = 500
SOMEBODY = "approver 1"


def usual(field: Field, number: int = 0) -> Any:
    """A value that the field is likely to accept. Each number gives another, where there is one."""
    match field.type:
        case FieldType.LIST:
            return _rows(field, max(int(field.min or 0), 1) + number)
        case FieldType.USER:
            return f"approver {number + 1}"
        case FieldType.TEXT | FieldType.LONG_TEXT | FieldType.EMAIL | FieldType.FILE | FieldType.JSON:
            return samples.other_text(field, number)
    values = [value for value in samples.samples(Path(("",)), field, [1, TODAY]) if value is not None]
    values.sort(key=lambda value: value != 1 and str(value)[:10] != TODAY)
    return values[number % len(values)] if values else None


def _rows(field: Field, count: int) -> list[dict[str, Any]]:
    row = {name: usual(column) for name, column in field.fields.items() if column.required}
    return [dict(row) for _row in range(min(count, _MOST_ROWS))]


def near(value: Any) -> Iterator[Any]:
    """The value, and some on either side of it."""
    yield value
    if (number := to_number(value)) is not None:
        for distance in (1, Decimal("0.01"), 100):
            yield from (EXACT.add(number, distance), EXACT.subtract(number, distance))
    elif moment := to_moment(value):
        unit = timedelta(seconds=1) if isinstance(moment, datetime) else timedelta(days=1)
        for distance in (1, -1, 30, -30):
            with suppress(OverflowError):
                yield (moment + distance * unit).isoformat()


def put(value: Any, parts: tuple[str, ...], inner: Any) -> Any:
    """A copy of `value` with `inner` at this path."""
    if not parts:
        return inner
    outer = dict(value) if isinstance(value, dict) else {}
    if (placed := put(outer.get(parts[0], ABSENT), parts[1:], inner)) is not ABSENT:
        outer[parts[0]] = placed
    return outer


class Examples:
    def __init__(self, model: Model) -> None:
        self.model, self.logic, self.sets = model, model.logic, model.sets
        self._order = {key: position for position, key in enumerate(self.logic.reading)}
        self._terms: dict[str, list[Term]] = {}
        for term in self.logic.samples:
            self._terms.setdefault(path_of(term).root, []).append(term)

    def choose(self, values: int, keys: Iterable[str], fixed: Mapping[str, Any]) -> dict[str, Any] | None:
        """Values for the keys with which the fixed ones, and some values of all other keys, belong to the set."""
        # From the diagram's root down, each key is a short step.
        open_keys = sorted({key for key in keys if key in self._order} - {"Today"}, key=self._order.__getitem__)[::-1]
        context = {key: value for key, value in {**fixed, "Today": TODAY}.items() if key not in open_keys}
        settled = set(context)
        context = {key: value for key, value in context.items() if value is not ABSENT}
        for key in sorted(settled & self._order.keys(), key=self._order.__getitem__):
            values = self.sets.both(values, self.logic.facts(key, context, settled))
        stack = [(values, self._candidates(open_keys[0], values, context))] if values and open_keys else []
        for _try in range(_TRIES + len(open_keys)):
            if not stack:
                break
            (values, candidates), key = stack[-1], open_keys[len(stack) - 1]
            context.pop(key, None)
            settled.discard(key)
            if (value := next(candidates, stack)) is stack:
                stack.pop()
                continue
            context |= {} if value is ABSENT else {key: value}
            if left := self.sets.both(values, self.logic.facts(key, context, settled)):
                settled.add(key)
                if len(stack) == len(open_keys):
                    return {key: context.get(key, ABSENT) for key in reversed(open_keys)}
                if all(len(known.roots) == 1 for known in self.logic.reading[key]):
                    left = self.logic.free(left, frozenset([key]))
                stack.append((left, self._candidates(open_keys[len(stack)], left, context)))
        return {} if values and not open_keys else None

    def _candidates(self, key: str, values: int, context: Mapping[str, Any]) -> Iterator[Any]:
        field = self.model.fields.get(key)
        tried = set()
        for value in self._composed(key, values, context):
            self.sets.spend(10 + 30 * len(value) if isinstance(value, list) else 10)
            if field:
                try:
                    value = fields.coerce(field, None if value is ABSENT else value)
                except ValueError:
                    continue
                if value in (None, []) and not samples.may_be_empty(field):
                    continue
            if (spelled := repr(value)) not in tried:
                tried.add(spelled)
                yield int(value) if isinstance(value, Decimal) and value == int(value) else value

    def _composed(self, key: str, values: int, context: Mapping[str, Any]) -> Iterator[Any]:
        picks = list(islice(self._picks(key, values), _PICKS))
        for picked, members in picks:
            yield from self._build(key, picked, members)
        picked, members = picks[0]
        for term, value in self._related(key, picked, context):
            yield from self._build(key, picked | {term: value}, members)

    def _picks(self, key: str, values: int) -> Iterator[tuple[dict[Term, Any], dict[Path, list[Any]]]]:
        """For members of the set: the sample of each of the key's terms, and what each of its lists must contain."""
        sets, logic = self.sets, self.logic
        while values:
            left, picked = values, {}
            for term in self._terms.get(key, ()):
                variable = logic.variable(term)
                index = sets.pick(self._plausible(term, left), variable)
                picked[term] = logic.samples[term][index]
                left = sets.both(left, sets.where(variable, *_only(index, variable.size)))
            members: dict[Path, list[Any]] = {}
            for atom, _test, _roots, (true, false) in logic.reading[key]:
                if isinstance(atom, Contains) and isinstance(atom.whole, Path) and atom.whole.root == key:
                    listed = members.setdefault(atom.whole, [])
                    if not sets.both(left, false) and isinstance(atom.part, Literal):
                        listed.append(atom.part.value)
                    left = sets.both(left, false) or sets.both(left, true) or left
            yield picked, members
            values = sets.without(values, left)

    def _plausible(self, term: Term, values: int) -> int:
        """An example reads better with a number above zero, if there is one."""
        found = self.logic.samples[term]
        first = next((n for n, value in enumerate(found) if (number := to_number(value)) is None or number > 0), 0)
        if not first or to_number(found[first]) is None:
            return values
        after = next((n for n in range(first, len(found)) if to_number(found[n]) is None), 1 << 62)
        positive = self.sets.where(self.logic.variable(term), [0, first, after], [False, True, False])
        return self.sets.both(values, positive) or values

    def _related(self, key: str, picked: Mapping[Term, Any], context: Mapping[str, Any]) -> Iterator[tuple[Term, Any]]:
        """Values for terms that are compared with other terms or with times, where samples say nothing."""
        for known in self.logic.reading[key]:
            for term in (term for term in terms(known.atom) if path_of(term).root == key):
                others = [_value(each, context) for each in operands(known.atom) if each != term]
                others = [others[0][0] if others[0] else None] if others and isinstance(others[0], list) else others
                if (
                    len(terms(known.atom)) == 2
                    or term not in picked
                    or isinstance(to_moment(others and others[0]), datetime)
                ):
                    field = self.logic.field(term)
                    ordered = isinstance(known.atom, Compare) and field.type is FieldType.JSON
                    seeds = [*others, picked.get(term), 1 if ordered else usual(field), usual(field, 1)]
                    yield from ((term, each) for seed in seeds if seed is not None for each in near(seed))

    def _build(self, key: str, picked: Mapping[Term, Any], members: Mapping[Path, list[Any]]) -> Iterator[Any]:
        field = self.model.fields.get(key, ANYTHING)
        totals = {term: value for term, value in picked.items() if isinstance(term, Aggregate)}
        if field.type is FieldType.LIST:
            yield from _lists(field, totals, {path.parts[1:]: listed for path, listed in members.items()})
            return
        value: Any = ABSENT
        for term in sorted((term for term in picked if isinstance(term, Path)), key=lambda path: len(path.parts)):
            value = put(value, term.parts[1:], picked[term])
        if not totals and not members:
            yield value
        for path, listed in members.items():
            whole = listed if field.type is FieldType.JSON else " ".join(map(str, listed)) or usual(field)
            value = put(value, path.parts[1:], whole)
        if totals:
            # The last part of a summed path is taken for the column of a list of rows.
            paths = [t.path.parts[: -1 if t.function == "SUM" and t.path.parts[1:] else None] for t in totals]
            parts = min(paths, key=len)
            inner = {Aggregate(t.function, Path(t.path.parts[len(parts) - 1 :])): n for t, n in totals.items()}
            yield from (put(value, parts[1:], rows) for rows in _lists(ANYTHING, inner, {}))
        elif members:
            yield from (value, *picked.values(), *field.options)


def _only(index: int, size: int) -> tuple[list[int], list[bool]]:
    return [0, index, index + 1 if index + 1 < size else 1 << 62], [False, True, False]


def _value(operand: Term | Literal, context: Mapping[str, Any]) -> Any:
    if isinstance(operand, Literal):
        return operand.value
    found = path_of(operand).get(context)
    if isinstance(operand, Path) or not isinstance(found, list):
        return found
    return len(found) if operand.function == "COUNT" else sum(to_number(item) or 0 for item in found)


def _lists(
    field: Field, totals: Mapping[Aggregate, Any], members: Mapping[tuple[str, ...], list[Any]]
) -> Iterator[list[Any]]:
    """Lists with these counts and sums, whose columns contain these members."""
    numbers = {term: number for term, value in totals.items() if (number := to_number(value)) is not None}
    counts = [int(number) for term, number in numbers.items() if term.function == "COUNT"]
    sums = {term.path.parts[1:]: number for term, number in numbers.items() if term.function == "SUM"}
    least = max(int(field.min or 0), 1, *map(len, members.values()))
    columns = {parts: field.fields.get(parts[0] if parts else "", ANYTHING) for parts in sums}
    capped = [int(sums[p] / c.max) + 1 for p, c in columns.items() if c.type in NUMERIC and c.max and c.max > 0]
    for count in chain(counts, [least, *capped, 0]):
        rows: list[Any] = list(_rows(field, count))
        for parts, total in sums.items() if rows else ():
            share = int(total) // len(rows)
            rest = EXACT.subtract(total, share * (len(rows) - 1))
            rows = [put(row, parts, share if index else rest) for index, row in enumerate(rows)]
        for parts, listed in members.items():
            rows[: len(listed)] = [put(row, parts, member) for row, member in zip(rows, listed, strict=False)]
        yield rows


def given(values: Mapping[str, Any], keys: Collection[str] | None = None) -> dict[str, Any]:
    """Of chosen values, those that a caller can pass."""
    wanted = values if keys is None else keys
    return {
        key: value for key, value in values.items() if key in wanted and value is not ABSENT and key not in BUILT_INS
    }
