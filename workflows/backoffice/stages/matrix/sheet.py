"""Finds the matrix in a file: its headings, what each column is for, and its cells with merged ones filled in."""

import io
import re
import warnings
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.core.limits import MIB
from workflows.directory import grids, tabular
from workflows.directory.names import fold, identifier

MOST_BYTES = 2 * MIB
MOST_LINES = 2000
MOST_COLUMNS = 50
_LONGEST_CELL = 1000


class Use(Enum):
    FROM = auto()
    TO = auto()
    RANGE = auto()
    DEPARTMENT = auto()
    APPROVER = auto()
    ORDER = auto()
    CURRENCY = auto()
    REMARK = auto()


_AMOUNT = r"(?:(?:approval|invoice|order|purchase|total|net|gross) )?(?:amounts?|value|spend|limit|threshold|bound)"
_RANKS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "final": 10_000}
_NTH = rf"(?:\d+(?:st|nd|rd|th)?|{'|'.join(_RANKS)})"
_HEADINGS = {
    Use.FROM: rf"(?:{_AMOUNT} )?(?:from|min|minimum|lower)(?: {_AMOUNT})?",
    Use.TO: rf"(?:{_AMOUNT} )?(?:to|up to|until|max|maximum|upper)(?: {_AMOUNT})?|(?:approval |amount )?limit",
    Use.RANGE: rf"{_AMOUNT}(?: range| band)?|range|band",
    Use.DEPARTMENT: r"departments?|dept|division|team|business unit|cost cent(?:re|er)s?",
    Use.ORDER: r"(?:approval )?(?:order|level|step|stage|sequence)",
    Use.APPROVER: (
        rf"(?:(?:level )?{_NTH} (?:level )?|required )?(?:approvers?|approver s|approvals?|approved by|sign off)"
        rf"(?: ?(?:level )?\d+)?|(?:level|step|stage|l) ?\d+"
    ),
    Use.CURRENCY: r"currency",
    Use.REMARK: r"notes?|comments?|remarks?|description|no|nr|id",
}
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})["']""")


class Cell(NamedTuple):
    row: int
    column: int
    value: grids.Cell

    @property
    def text(self) -> str:
        return tabular.as_text(self.value)

    @property
    def place(self) -> str:
        return grids.place(self.row, self.column)

    def refusal(self, problem: str) -> Refused:
        shown = f"“{Truncator(' '.join(self.text.split())).chars(60)}” " if self.text else ""
        return Refused("invalid", f"{self.place}: {shown}{problem}")


@dataclass(frozen=True)
class Line:
    row: int
    cells: dict[Use, list[Cell]]

    def all(self, *uses: Use) -> list[Cell]:
        return [cell for use in uses for cell in self.cells.get(use, ())]


def _use(heading: grids.Cell) -> Use | None:
    text = tabular.as_text(heading)[:100]
    # A currency may follow. Any other addition, such as "(thousands)" or "(excl.)", may change what the cells mean.
    text = re.sub(r"(?i)\b(?:in )?(?:eur|euros?|usd|gbp|chf|aud|cad|sek|nok|dkk|pln|jpy|inr)\b", "", text)
    words = identifier(text).replace("_", " ").strip()
    if text.strip() == "#":
        return Use.REMARK
    return next((use for use, pattern in _HEADINGS.items() if re.fullmatch(pattern, words)), None)


def _heading(rows: list[grids.Row]) -> grids.Row | None:
    def known(row: grids.Row) -> int:
        uses = set(map(_use, row[1][:MOST_COLUMNS])) - {None}
        return len(uses) if Use.APPROVER in uses else 0

    best = max(rows[: tabular.TITLE_ROWS], key=known, default=None)
    return best if best and known(best) else None


def read(content: bytes) -> list[Line]:
    if len(content) > MOST_BYTES:
        raise Refused("too_large", _("An approval matrix may have at most %d bytes.") % MOST_BYTES)
    found = [(n, rows, heading) for n, rows in enumerate(grids.read(content)) if (heading := _heading(rows))]
    if not found:
        raise Refused("invalid", _("No row has the headings. Name the columns From, To, Department and Approver."))
    if len(found) > 1:
        raise Refused("invalid", _("Several sheets hold a matrix. Put it on one sheet, with a Department column."))
    ((number, rows, heading),) = found
    if len(rows) > MOST_LINES or any(len(cells) > MOST_COLUMNS for _row, cells in rows):
        message = _("An approval matrix may have at most %(rows)d rows and %(columns)d columns.")
        raise Refused("too_large", message % {"rows": MOST_LINES, "columns": MOST_COLUMNS})
    # A report of several pages repeats its headings.
    body = {row: cells for row, cells in rows if row > heading[0] and cells != heading[1]}
    grid = {row: cells + [""] * (MOST_COLUMNS - len(cells)) for row, cells in (heading, *body.items())}
    if content.startswith(b"PK\x03\x04"):
        _fill_merged(grid, heading[0], _merged(content, number))
    titles = grid.pop(heading[0])
    uses = _uses([Cell(heading[0], column, title) for column, title in enumerate(titles)], grid)
    lines = [
        Line(row, {use: [Cell(row, column, cells[column]) for column in columns] for use, columns in uses.items()})
        for row, cells in grid.items()
    ]
    for cell in (cell for line in lines for cell in line.all(*uses)):
        if len(cell.text) > _LONGEST_CELL:
            raise cell.refusal(_("is longer than %d characters.") % _LONGEST_CELL)
    if not (lines := [line for line in lines if any(cell.text for cell in line.all(*uses))]):
        raise Refused("invalid", _("There are no rows under the headings in row %d.") % heading[0])
    return lines


def _uses(titles: list[Cell], body: dict[int, list[grids.Cell]]) -> dict[Use, list[int]]:
    """A column that is not understood is refused, since it may hold a further approver or condition."""
    uses: dict[Use, list[int]] = {}
    for title in titles:
        use = _use(title.value)
        filled = next((row for row, cells in body.items() if cells[title.column] != ""), None)
        if use in uses and use is not Use.APPROVER:
            raise title.refusal(_("means the same as an earlier heading. Keep one of the columns."))
        if use and use is not Use.REMARK:
            uses.setdefault(use, []).append(title.column)
        elif filled and not title.text:
            raise Cell(filled, title.column, body[filled][title.column]).refusal(
                _("has no heading. Add one, or put quotation marks around a value that contains the separator.")
            )
        elif filled and not use:
            raise title.refusal(
                _("is not a known heading. Use From, To, Amount, Department, Approver 1, Approver 2, Order or Notes.")
            )
    numbers = [re.findall(rf"\d{{1,4}}|{'|'.join(_RANKS)}", fold(titles[column].text)) for column in uses[Use.APPROVER]]
    if all(numbers):
        ranked = sorted(
            zip((_RANKS.get(found[0]) or int(found[0]) for found in numbers), uses[Use.APPROVER], strict=True)
        )
        uses[Use.APPROVER] = [column for _number, column in ranked]
    return uses


def _merged(content: bytes, number: int) -> list[str]:
    """The merged ranges of a visible sheet. openpyxl tells them only after making an object of each of their cells."""
    import openpyxl

    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),
        closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True)) as book,
    ):
        sheet: Any = [each for each in book.worksheets if each.sheet_state == "visible"][number]
        with sheet._get_source() as source:
            ranges = _MERGED.findall(source.read())
    if len(ranges) > 2 * MOST_LINES:
        raise Refused("too_large", _("The sheet has more than %d merged ranges.") % (2 * MOST_LINES))
    return [each.decode() for each in ranges]


def _fill_merged(grid: dict[int, list[grids.Cell]], heading: int, ranges: list[str]) -> None:
    """A heading counts for every column under it, and any other cell for every row beside it."""
    from openpyxl.utils import range_boundaries

    for each in ranges:
        left, top, right, bottom = (bound or 0 for bound in range_boundaries(each))
        if top not in grid or left > MOST_COLUMNS:
            continue
        value = grid[top][left - 1]
        if top == heading and _use(value) is Use.APPROVER:
            for column in range(left, min(right, MOST_COLUMNS)):
                grid[top][column] = value
        elif top != heading:
            for row in grid:
                if top < row <= bottom:
                    grid[row][left - 1] = value
