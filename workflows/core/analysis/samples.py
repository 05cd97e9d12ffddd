"""For an operand that is compared with literals: one value of each kind that those comparisons can tell apart.

A proof is only as good as this list is complete. A sample too many can make an answer unknown, but never wrong.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from decimal import MAX_PREC, Context, Decimal
from enum import Enum
from itertools import count, pairwise
from typing import Any

from workflows.core.expressions import Aggregate, Path, to_moment, to_number
from workflows.core.graph import DATED, NUMERIC, Field, FieldType

Term = Path | Aggregate
Rank = tuple[int, Any]
NUMBER, DAY, TEXT, EMPTY, MISSING, SHAPE = range(6)
# A variable that is not a field may hold anything.
ANYTHING = Field(name="", type=FieldType.JSON)
# The day on which examples are played.
TODAY = "2027-01-04"
_TODAY = Field(name="Today", type=FieldType.DATE, required=True)
EXACT = Context(prec=MAX_PREC)


class Absent(Enum):
    """A key that is not there, or a SUM or COUNT that has no answer."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


def rank(value: Any) -> Rank:
    """In this order, a comparison with a literal changes its answer only at the literal or where the kind changes."""
    if (number := to_number(value)) is not None:
        return NUMBER, number
    if moment := to_moment(value):
        return DAY, moment.toordinal()
    if isinstance(value, str | bool):
        return TEXT, str(value).casefold()
    return EMPTY if value is None else MISSING if value is ABSENT else SHAPE, 0


def path_of(term: Term) -> Path:
    return term.path if isinstance(term, Aggregate) else term


def field_of(term: Term, fields: Mapping[str, Field]) -> Field:
    """What is known of a term's values. For a SUM or COUNT, `required` says that it always has an answer."""
    path = path_of(term)
    field = _TODAY if path.root == _TODAY.name else fields.get(path.root, ANYTHING)
    if isinstance(term, Path):
        return field if len(path.parts) == 1 else ANYTHING
    listed = field.type is FieldType.LIST
    if term.function == "COUNT":
        if not listed or len(path.parts) > 1:
            return Field(name="", type=FieldType.INTEGER, min=0)
        least = max(field.min or 0, int(field.required)) if field.at_start else 0
        return Field(name="", type=FieldType.INTEGER, required=True, min=least, max=field.max)
    column = field.fields.get(path.parts[1], ANYTHING) if listed and len(path.parts) == 2 else ANYTHING
    if column.type not in NUMERIC:
        return Field(name="", type=FieldType.DECIMAL)
    positive = column.min is not None and column.min >= 0
    return Field(name="", type=column.type, required=column.required, min=0 if positive else None)


def may_be_empty(field: Field) -> bool:
    return not (field.required and field.at_start)


def samples(term: Term, field: Field, literals: Collection[Any]) -> list[Any]:
    found: list[Any]
    if field.type in NUMERIC:
        found = list(_numbers(field, literals))
    elif field.type in DATED:
        found = [_on(day, field) for day in _days(field, literals)]
    elif field.type is FieldType.BOOLEAN:
        found = [False, True]
    elif field.type is FieldType.CHOICE:
        found = list(field.options)
    elif field.type is FieldType.LIST:
        return [[]]
    else:
        found = _loose(field, literals)
    # Bounds that leave no value at all must still leave a sample.
    if may_be_empty(field) or not found:
        found.append(ABSENT if isinstance(term, Aggregate) else None)
    return sorted(found, key=rank)


def _numbers(field: Field, literals: Collection[Any]) -> Iterator[Decimal | int]:
    points = sorted({n for each in (*literals, field.min, field.max) if (n := to_number(each)) is not None}) or [1]
    found = [math.ceil(points[0]) - 1, *points, math.floor(points[-1]) + 1]
    for low, high in pairwise(points):
        whole = math.floor(low) + 1
        found.append(whole if whole < high else EXACT.multiply(EXACT.add(low, high), Decimal("0.5")))
    for number in found:
        inside = (field.min is None or number >= field.min) and (field.max is None or number <= field.max)
        if inside and (number == int(number) or field.type is not FieldType.INTEGER):
            yield int(number) if number == int(number) else number


def _days(field: Field, literals: Collection[Any]) -> Iterator[str]:
    points = {moment.toordinal() for each in (*literals, field.min, field.max) if (moment := to_moment(each))}
    points = points or {date.fromisoformat(TODAY).toordinal()}
    for ordinal in points | {min(points) - 1} | {point + 1 for point in points}:
        if 1 <= ordinal <= date.max.toordinal():
            day = date.fromordinal(ordinal).isoformat()
            if (field.min or day)[:10] <= day <= (field.max or day)[:10]:
                yield day


def _on(day: str, field: Field) -> str:
    if field.type is FieldType.DATE:
        return day
    return next(
        (str(bound) for bound in (field.min, field.max) if bound and bound[:10] == day), f"{day}T12:00:00+00:00"
    )


def _loose(field: Field, literals: Collection[Any]) -> list[Any]:
    """Text, or anything at all. Text may spell a number or a date, and in a way that no literal does."""
    anything = field.type is FieldType.JSON
    texts = {str(each).casefold(): str(each) for each in literals if isinstance(each, str | bool)}
    found: list[Any] = [text for text in texts.values() if anything or text.strip()]
    found.append(next(text for number in count() if (text := other_text(field, number)).casefold() not in texts))
    kinds = {rank(each)[0] for each in literals}
    for number in _numbers(ANYTHING, literals) if NUMBER in kinds else ():
        plain = f"{Decimal(number):f}"
        spellings = (plain + ("." if zeros and "." not in plain else "") + "0" * zeros for zeros in count())
        spelling = next(text for text in spellings if text not in texts)
        found += [number, spelling] if anything else [spelling]
    for day in _days(ANYTHING, literals) if DAY in kinds else ():
        found += [day, f"{day}T12:00:00+00:00"]
    return [*([False, True, None, ABSENT, []] if anything else []), *found]


def other_text(field: Field, number: int = 0) -> str:
    """Text that the field takes. Each number gives another."""
    text = f"other{number or ''}"
    if field.type is FieldType.FILE:
        return f"aaaaaaaa-0000-4000-8000-{number:012}"
    if field.type is FieldType.EMAIL:
        text += "@example.com"
    if field.max is not None and len(text) > field.max:
        text = f"x{number or ''}"
    return text.rjust(min(int(field.min or 0), 10_000), "x")
