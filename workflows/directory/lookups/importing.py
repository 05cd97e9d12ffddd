"""Making a lookup table equal to a CSV or XLSX file, all or nothing."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import spellings, tabular
from workflows.directory.grids import Cell
from workflows.directory.lookups import cells, writing
from workflows.directory.lookups.writing import Edit
from workflows.directory.models import ColumnType, LookupColumn, LookupTable
from workflows.directory.names import fold

# A row's text for each column in turn: new columns have no id until they are saved.
Line = tuple[str, ...]


@dataclass(frozen=True)
class Report:
    """`edits` holds a row's id, what it holds and what it will hold. `doubles` are repeats in the first column."""

    columns: list[LookupColumn]
    new_columns: list[LookupColumn]
    edits: list[tuple[int | None, Line | None, Line | None]]
    unchanged: int
    doubles: list[str]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(([(c.name, c.type) for c in self.columns], self.edits)).encode()).hexdigest()

    @property
    def changes_something(self) -> bool:
        return bool(self.edits or self.new_columns)

    @property
    def summary(self) -> str:
        kinds = Counter("changed" if old and new else "added" if new else "removed" for _row, old, new in self.edits)
        kinds["unchanged"] = self.unchanged
        return _("Rows: %(added)d added, %(changed)d changed, %(removed)d removed, %(unchanged)d unchanged.") % kinds


def import_table(
    table: LookupTable, content: bytes, *, by: Any = None, preview: bool = False, fingerprint: str | None = None
) -> Report:
    """With `preview` it only says what would change. Given a preview's `fingerprint`, it does that or nothing."""
    sheet = tabular.read(content, [column.name for column in table.columns.all()])
    if preview:
        return _compare(table, sheet)
    with writing.locked(table):
        report = _compare(table, sheet)
        if fingerprint not in (None, report.fingerprint):
            raise Refused("stale", _("The table has changed since the preview. Check it again."))
        before = list(table.columns.all())
        for column in report.new_columns:
            column.save()
        writing.refit(table, before, by)

        def values(line: Line | None) -> cells.Values | None:
            return None if line is None else {c.pk: text for c, text in zip(report.columns, line, strict=True) if text}

        edits = [Edit(row, values(old), values(new)) for row, old, new in report.edits]
        writing.write(table, report.columns, edits)
        writing.record(table, "imported", report.columns, edits, by)
    return report


def _compare(table: LookupTable, sheet: tabular.Sheet) -> Report:
    columns = _columns(table, sheet)
    lines = list(zip(*(_texts(column, sheet) for column in columns), strict=True))
    coming = Counter(lines)
    leaving: dict[str, list[tuple[int, Line]]] = defaultdict(list)
    for row, values in writing.rows(table).items():
        line = tuple(values.get(column.pk, "") for column in columns)
        if coming[line]:
            coming[line] -= 1
        else:
            leaving[fold(line[0])].append((row, line))
    # A row that goes and one that comes are one changed row if they agree in the first column.
    for alike in leaving.values():
        alike.reverse()
    written: list[tuple[int | None, Line | None, Line | None]] = []
    for line in coming.elements():
        former = leaving.get(fold(line[0]))
        written.append((*former.pop(), line) if former else (None, None, line))
    removed = [(row, line, None) for alike in leaving.values() for row, line in alike]
    firsts = Counter(fold(line[0]) for line in lines if line[0])
    return Report(
        columns,
        new_columns=[column for column in columns if column.pk is None],
        edits=[*removed, *sorted(written, key=lambda edit: edit[0] is None)],
        unchanged=len(lines) - len(written),
        doubles=[value for value, count in firsts.items() if count > 1],
    )


def _texts(column: LookupColumn, sheet: tabular.Sheet) -> list[str]:
    try:
        return cells.read(column.type, sheet.columns[column.name])
    except Refused as refusal:
        if column.pk or column.type == ColumnType.TEXT:
            raise
        hint = _("To keep %s as text, first add it to the table as a Text column.") % column.name
        raise Refused(refusal.code, f"{refusal.detail}\n{hint}") from None


def _columns(table: LookupTable, sheet: tabular.Sheet) -> list[LookupColumn]:
    columns = {column.name: column for column in table.columns.all()}
    if missing := [name for name in columns if name not in sheet.columns]:
        message = _("The file has no column %(missing)s. Its headings are: %(found)s.")
        raise Refused("invalid", message % {"missing": ", ".join(missing), "found": ", ".join(sheet.columns)[:500]})
    if not 0 < len(sheet.columns) <= writing.MAX_COLUMNS:
        raise Refused("too_large", _("A lookup table has from 1 to %d columns.") % writing.MAX_COLUMNS)
    for name, column in sheet.columns.items():
        if len(name) > 100:
            raise Refused("invalid", _("The heading “%s…” is longer than 100 characters.") % name[:40])
        if name not in columns:
            columns[name] = LookupColumn(table=table, name=name, type=_likely_type(column, first=not columns))
    return list(columns.values())


def _likely_type(column: tabular.Column, *, first: bool) -> str:
    """What most cells are, so that a slip in one is named instead of turning the whole column into text."""
    filled = [cell for cell in column.cells if cell != ""]

    def mostly(fits: Callable[[Cell], object]) -> bool:
        return 2 * sum(map(bool, map(lru_cache(None, typed=True)(fits), filled))) > len(filled)

    if mostly(_is_number):
        # Rows are usually found by the first column: it holds codes, even where they look like numbers.
        codes = first or any(isinstance(cell, str) and spellings.is_code(cell) for cell in filled)
        return ColumnType.TEXT if codes else ColumnType.NUMBER
    if mostly(lambda cell: spellings.dates(str(cell))):
        return ColumnType.DATE
    if filled and all(len(str(cell)) > 1 and spellings.booleans(str(cell)) for cell in filled):
        return ColumnType.BOOLEAN
    return ColumnType.TEXT


def _is_number(cell: Cell) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, Decimal)
    # +31612345678 and 12E4 are a telephone number and a code more often than amounts.
    return bool(spellings.numbers(cell)) and not re.search(r"^\+|^\d+[eE]\d", cell)
