"""Answering the Lookup action."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from workflows.directory.lookups import cells
from workflows.directory.models import LookupColumn, LookupKey, LookupRow
from workflows.directory.names import fold, identifier, storable

MAX_VALUES = 10_000


class NoMatch(Exception):
    """The table does not give exactly one row. The text says why, for whoever clears the incident."""


def find(company_id: int, table: str, matches: Mapping[str, Any]) -> dict[str, Any] | list[dict[str, Any]]:
    """The row that holds each value in its column. Lists are walked side by side, and give a row for each step."""
    own = LookupColumn.objects.filter(table__company=company_id, table__key=fold(table) if storable(table) else "")
    columns = {column.name: column for column in own}
    if not columns:
        raise NoMatch(_("The company has no lookup table “%s”, or it has no columns.") % table)
    for name in matches:
        if identifier(name) not in columns:
            message = _("The lookup table “%(table)s” has no column “%(name)s”. It has: %(known)s.")
            raise NoMatch(message % {"table": table, "name": name, "known": ", ".join(columns)})
    matched = [columns[identifier(name)] for name in matches]

    def key(values: Sequence[Any]) -> tuple[str, ...]:
        return tuple(cells.comparable(column.type, value) for column, value in zip(matched, values, strict=True))

    def no_match(message: str, values: Sequence[Any]) -> NoMatch:
        where = _(" and ").join(f"{column} = {_shown(value)}" for column, value in zip(matched, values, strict=True))
        return NoMatch(message % {"table": table, "where": where})

    questions = _questions(table, list(matches.values()))
    keys = [key(values) for values in questions]
    wanted = {each: values for each, values in zip(keys, questions, strict=True) if all(each)}
    found: dict[tuple[str, ...], cells.Values] = {}
    for data in _candidates(matched, list(wanted)) if wanted else ():
        row = cells.decode(data)
        if (held := key([row.get(column.pk) for column in matched])) in found:
            raise no_match(_("The lookup table “%(table)s” has more than one row with %(where)s."), wanted[held])
        if held in wanted:
            found[held] = row
    for each, values in zip(keys, questions, strict=True):
        if each not in found:
            raise no_match(_("The lookup table “%(table)s” has no row with %(where)s."), values)
    rows = [{name: cells.typed(c.type, found[each].get(c.pk)) for name, c in columns.items()} for each in keys]
    return rows if any(isinstance(value, list) for value in matches.values()) else rows[0]


def _shown(value: Any) -> str:
    return _("(empty)") if value is None or value == "" else f"“{str(value)[:100]}”"


def _questions(table: str, values: list[Any]) -> list[tuple[Any, ...]]:
    lengths = {len(value) for value in values if isinstance(value, list)} or {1}
    if len(lengths) > 1:
        raise NoMatch(_("The lists to match in the lookup table “%s” differ in length.") % table)
    if (length := lengths.pop()) > MAX_VALUES:
        raise NoMatch(_("A lookup matches at most %d values at once.") % MAX_VALUES)
    return list(zip(*(value if isinstance(value, list) else [value] * length for value in values), strict=True))


def _candidates(columns: list[LookupColumn], keys: list[tuple[str, ...]]) -> QuerySet[LookupRow, str]:
    """The stored data of the rows that may match."""
    digests = [{cells.digest(text) for text in texts} for texts in zip(*keys, strict=True)]
    indexes = [LookupKey.objects.filter(column=c, digest__in=each) for c, each in zip(columns, digests, strict=True)]
    if len(indexes) > 1:
        # Neither database can tell that `active = true` narrows nothing, so start from the column with fewest hits.
        indexes.sort(key=lambda index: index.values("row")[: 20 * len(keys) + 200].count())
    first, *others = indexes
    hits = first.filter(*(Exists(other.filter(row=OuterRef("row"))) for other in others)).values("row")
    if sum(len(each) > 1 for each in digests) <= 1:
        # Every hit is wanted, so one more than there are keys is enough to show a double.
        hits = hits[: len(keys) + 1]
    return LookupRow.objects.filter(pk__in=hits).values_list("data", flat=True)
