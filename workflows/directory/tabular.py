"""A CSV or XLSX file as a table with headings, however it was saved. What could mean two things is refused."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import Any, NoReturn, TypeVar

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import grids, spellings
from workflows.directory.grids import Cell, Row
from workflows.directory.names import identifier

T = TypeVar("T")

# How far down the headings may stand.
TITLE_ROWS = 30
_TOTALS = frozenset(("total", "totals", "grand_total", "subtotal", "sum", "totaal", "summe", "gesamt"))
_FORMULA_ERRORS = frozenset(("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"))


def as_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return spellings.plain(cell) if isinstance(cell, Decimal) else str(cell).lower()


@dataclass(frozen=True)
class Column:
    """Cells that are written alike, so that those which can be read in one way only tell how to read the rest."""

    cells: Sequence[Cell]
    place: Callable[[int], str]

    def refuse(self, index: int, problem: str) -> NoReturn:
        value = Truncator(as_text(self.cells[index])).chars(60)
        raise Refused("invalid", f"{self.place(index)}: “{value}” {problem}")

    def texts(self) -> list[str]:
        for index, cell in enumerate(self.cells):
            if cell in _FORMULA_ERRORS:
                self.refuse(index, _("is a formula's error. Put a value in the cell, or empty it."))
        return [as_text(cell) for cell in self.cells]

    def numbers(self) -> list[Decimal | None]:
        values = self._read(Decimal, spellings.numbers, _("is not a number."), lambda value: f"{value:f}")
        for index, cell in enumerate(self.cells):
            if isinstance(cell, str) and spellings.is_code(cell):
                self.refuse(index, _("starts with a zero, which a number would lose. Codes belong in a Text column."))
        signs = [spellings.currency(cell) if isinstance(cell, str) else "" for cell in self.cells]
        first = next(filter(None, signs), "")
        for index, sign in enumerate(signs):
            if sign and sign != first:
                self.refuse(index, _("is in another currency than the cells above it."))
        return values

    def dates(self) -> list[date | None]:
        return self._read(date, spellings.dates, _("is not a date. Write it as 2027-12-31."), date.isoformat)

    def booleans(self) -> list[bool | None]:
        return self._read(bool, spellings.booleans, _("is not yes or no."), str)

    def _read(
        self, kind: type[T], reader: Callable[[str], Mapping[str, T]], unreadable: str, clear: Callable[[T], str]
    ) -> list[T | None]:
        read = cache(reader)
        readings: list[Mapping[str, Any]] = []
        conventions: set[str] | None = None
        for index, cell in enumerate(self.cells):
            if cell == "" or isinstance(cell, kind):
                readings.append({"": None if cell == "" else cell})
                continue
            readings.append(read(as_text(cell)))
            if not readings[-1]:
                self.refuse(index, unreadable)
            conventions = set(readings[-1]) if conventions is None else conventions & readings[-1].keys()
        values = []
        for index, reading in enumerate(readings):
            meant = {reading[each] for each in conventions or () if each in reading} or set(reading.values())
            if len(meant) > 1:
                options = _(" or ").join(clear(value) + "0" * _looks_grouped(value) for value in sorted(meant))
                self.refuse(index, _("can be read in two ways, and its column does not tell. Write %s.") % options)
            values.append(meant.pop())
        return values


def _looks_grouped(value: Any) -> bool:
    """Whether a number has exactly three decimals, and so needs a fourth to be clear."""
    return isinstance(value, Decimal) and value.as_tuple().exponent == -3


@dataclass(frozen=True)
class Sheet:
    """`rows` are the numbers, as a spreadsheet shows them, of the rows whose cells the columns hold."""

    rows: list[int]
    columns: dict[str, Column]


def read(content: bytes, expected: Collection[str] = (), aliases: Mapping[str, str] | None = None) -> Sheet:
    """Columns are named by `identifier(heading)`, or its alias. `expected` names help to find the headings."""

    def name(cell: Cell) -> str:
        found = identifier(as_text(cell))
        return (aliases or {}).get(found, found)

    def known(row: Row) -> int:
        return len({name(cell) for cell in row[1]} & set(expected))

    sheets = [rows for rows in grids.read(content) if rows]
    if not sheets:
        raise Refused("invalid", _("The file is empty."))
    rows = max(sheets, key=lambda rows: (max(map(known, rows[:TITLE_ROWS])), len(rows) > 1 and _width(rows) > 1))
    heading = max(rows[:TITLE_ROWS], key=known)
    if not known(heading):
        heading = _likely_heading(rows[:TITLE_ROWS])
    # A report of several pages repeats its headings.
    body = [row for row in rows if row[0] > heading[0] and row[1] != heading[1]]
    if body:
        _refuse_total(body[-1])
    numbers = [number for number, _cells in body]
    positions = _positions(heading, body, [name(cell) for cell in heading[1]])

    def column(title: str, position: int) -> Column:
        cells = [cells[position] if position < len(cells) else "" for _number, cells in body]
        return Column(cells, lambda index: f"{grids.place(numbers[index], position)} ({title})")

    return Sheet(numbers, {title: column(title, position) for title, position in positions.items()})


def _refuse_total(row: Row) -> None:
    label, *rest = (as_text(cell) for cell in row[1] if cell != "")
    if identifier(label) in _TOTALS and rest and all(map(spellings.numbers, rest)):
        raise Refused("invalid", _("Row %d looks like a total. Remove it or, if it is data, move it up.") % row[0])


def _count(row: Row) -> int:
    return sum(cell != "" for cell in row[1])


def _width(rows: list[Row]) -> int:
    return max(map(_count, rows[:TITLE_ROWS]))


def _likely_heading(rows: list[Row]) -> Row:
    """The first row that spans most of the table and is not part of a title."""
    width = _width(rows)
    for row, below in pairwise(rows):
        words = all(isinstance(cell, str) and cell[:1].isalpha() and cell[-1] != ":" for cell in row[1] if cell != "")
        apart = below[0] > row[0] + 1
        if (words or not apart) if _count(row) == width else (words and not apart and _count(row) > width / 2):
            return row
    return next(row for row in rows if _count(row) == width)


def _positions(heading: Row, body: list[Row], names: list[str]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, name in enumerate(names):
        if name and positions.setdefault(name, position) != position:
            message = _("%(cell)s: there are two columns named %(name)s.")
            raise Refused("invalid", message % {"cell": grids.place(heading[0], position), "name": name})
    unnamed = [position for position, name in enumerate(names) if not name]
    for number, cells in body:
        for position in (*unnamed, *range(len(names), len(cells))):
            if position < len(cells) and cells[position] != "":
                message = _(
                    "%(cell)s has a value, but its column has no heading in row %(row)d. "
                    "Add one, or put quotation marks around a value that contains the separator."
                )
                raise Refused("invalid", message % {"cell": grids.place(number, position), "row": heading[0]})
    return positions
