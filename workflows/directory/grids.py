"""The cells of a CSV or XLSX file, before any of them is taken for a heading.

The libraries are imported when a file arrives, because every process loads this module and few ever read one.
"""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _

from workflows.conf import limits
from workflows.core.errors import Refused
from workflows.directory.names import storable

# A spreadsheet knows its numbers, dates and booleans. All else is text, and an empty cell is "".
Cell = str | Decimal | date | bool
Row = tuple[int, list[Cell]]

# Both as multiples of the upload limit: 200 MiB and 5 million cells by default.
UNPACKED_RATIO = 8
CELLS_RATIO = 0.2
_PADDING = " \t\r\n\u00a0\u200b\ufeff"


def place(row: int, column: int) -> str:
    """A cell as a spreadsheet names it."""
    from openpyxl.utils import get_column_letter

    return _("Cell %s") % f"{get_column_letter(min(column + 1, 18278))}{row}"


def check_size(size: int) -> None:
    if size > limits().upload_bytes:
        raise Refused("too_large", _("The file is larger than the upload limit of %d bytes.") % limits().upload_bytes)


def read(content: bytes) -> list[list[Row]]:
    """The rows that are not blank, with their numbers, for each visible sheet."""
    check_size(len(content))
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused("invalid", _("This is an old or password-protected Excel file. Save it as plain XLSX or CSV."))
    return _workbook(content) if content.startswith(b"PK\x03\x04") else [_filled(_delimited(content))]


def _filled(lines: Iterable[list[Cell]]) -> list[Row]:
    rows = []
    room = most = int(limits().upload_bytes * CELLS_RATIO)
    for number, cells in enumerate(lines, 1):
        room -= len(cells) or 1
        if room < 0:
            raise Refused("too_large", _("The file has more than the limit of %d cells.") % most)
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def _text(text: str) -> str:
    text = text.strip(_PADDING).replace("\r\n", "\n")
    # How exports make Excel keep leading zeros.
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _delimited(content: bytes) -> Iterator[list[Cell]]:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if not storable(text):
        raise Refused("invalid", _("The file is not readable text or an XLSX workbook. Save it as CSV UTF-8 or XLSX."))
    declared = re.match(r"sep=([,;\t|])(?=[\r\n])", text, re.IGNORECASE)
    separator = declared[1] if declared else max("\t;,|", key=lambda each: _regularity(text[:65536], each))
    source = io.StringIO(text[declared.end() if declared else 0 :], newline="")
    number = 0
    try:
        for cells in csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield [_text(cell) for cell in cells]
    except csv.Error as error:
        message = _("Row %(row)d has a stray or unclosed quotation mark, or a cell that is too long (%(error)s).")
        raise Refused("invalid", message % {"row": number + 1, "error": error}) from error


def _regularity(sample: str, separator: str) -> tuple[int, int]:
    """How many rows a separator cuts into the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
        widths.update(len(cells) for cells in islice(rows, 200) if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, separator == ","))


def _workbook(content: bytes) -> list[list[Row]]:
    import openpyxl

    most = limits().upload_bytes * UNPACKED_RATIO
    try:
        # zipfile never unpacks more than an entry declares.
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist()) > most:
            raise Refused("too_large", _("The workbook unpacks to more than the limit of %d bytes.") % most)
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),
            closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book,
        ):
            return [_filled(_sheet(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    except Refused:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part causes.
        raise Refused("invalid", _("The file is damaged, or is not an XLSX workbook.")) from error


def _sheet(sheet: Any) -> Iterator[list[Cell]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, and rows past it would be lost.
    for cells in sheet.iter_rows():
        yield ["" if cell.value is None else _value(cell) for cell in cells]


def _value(cell: Any) -> Cell:
    value = cell.value
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        # A spreadsheet keeps 15 digits; what follows is noise from binary fractions.
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
        if not number.is_finite():
            raise ValueError(value)
        mask = re.sub(r'[\\"]', "", cell.number_format)
        if re.fullmatch(r"0[0 -]*0", mask) and number >= 0 and number == int(number):
            digits = list(str(int(number)).zfill(mask.count("0")))
            shown = "".join(digits.pop() if mark == "0" else mark for mark in reversed(mask))
            return "".join(digits) + shown[::-1]
        return number
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date()
    return _text(str(value))
