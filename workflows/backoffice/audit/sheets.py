"""Rows as streamed CSV and XLSX, in which text stays text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from xml.sax.saxutils import escape

Row = Sequence[str | int | datetime | None]

SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_CHUNK = 500
# Spreadsheets skip leading white space, and some take the full-width signs as well.
_SIGN = "[-=+@\uff0d\uff1d\uff0b\uff20]"
_FORMULA = re.compile(f"[\t\r\n]|[\\s\ufeff\u200b]*{_SIGN}")
# Where the list separator is a semicolon, Excel overlooks the quotation marks and begins a cell at each of these.
_INNER_FORMULA = re.compile(f'(?<=[;\r\n])(?=[ "\t\ufeff\u200b]*{_SIGN})')
# What XML cannot hold, and the underscore of a text that looks like the workbook's own escape for that.
_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)

_OFFICE = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_OFFICE}/spreadsheetml/2006/main"'
_RELATION = f"{_OFFICE}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
XLSX = f"{_TYPE}.sheet"
_STYLES = (
    f'<styleSheet {_MAIN}><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>'
    '<fonts><font/></fonts><fills><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
    '<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164" applyNumberFormat="1"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_SHEET = (
    f'<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" state="frozen"/>'
    '</sheetView></sheetViews><sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>'
)


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Bounded in rows and, since one cell can hold a whole context, in text."""
    chunk: list[Row] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += sum(len(cell) for cell in row if isinstance(cell, str))
        if len(chunk) == _CHUNK or size > 1_000_000:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _plain(cell: str | int | datetime | None) -> str | int | None:
    if isinstance(cell, str):
        text = _INNER_FORMULA.sub("'", cell) if ";" in cell or "\n" in cell or "\r" in cell else cell
        return f"'{text}" if _FORMULA.match(cell) else text
    return cell.isoformat() if isinstance(cell, datetime) else cell


def as_csv(header: Row, rows: Iterable[Row]) -> Iterator[bytes]:
    # Excel needs the byte-order mark to read UTF-8.
    yield "\ufeff".encode()
    for chunk in _chunks(chain([header], rows)):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_plain, row) for row in chunk)
        yield text.getvalue().encode()


def _cell(cell: str | int | datetime | None) -> str:
    if isinstance(cell, datetime):
        return f'<c s="1"><v>{(cell - _DAY_ZERO) / timedelta(days=1)}</v></c>'
    if isinstance(cell, int):
        return f"<c><v>{cell}</v></c>"
    if not cell:
        return "<c/>"
    # The limit counts UTF-16 units.
    if len(cell) > _CELL_CHARACTERS // 2 and len(units := cell.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
        cell = units[: 2 * _CELL_CHARACTERS - 2].decode("utf-16-le", "ignore") + "…"
    text = escape(_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", cell))
    return f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


class _Pipe(io.RawIOBase):
    """A file that cannot seek, from which what has been written is taken away."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken


def as_xlsx(header: Row, rows: Iterable[Row]) -> Iterator[bytes]:
    """openpyxl would send nothing until it had written every row. A full sheet goes on in the next."""
    pipe, rest, sheets = _Pipe(), iter(rows), 0
    first = list(islice(rest, 1))
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        while first or not sheets:
            sheets += 1
            with book.open(f"xl/sheet{sheets}.xml", "w") as sheet:
                sheet.write(_SHEET.encode())
                size = 0
                for chunk in _chunks(chain([header], first, islice(rest, SHEET_ROWS - 2))):
                    size += sheet.write("".join(f"<row>{''.join(map(_cell, row))}</row>" for row in chunk).encode())
                    yield pipe.take()
                    # Not every spreadsheet program reads the Zip64 that a larger part would need.
                    if size > 2_000_000_000:
                        break
                sheet.write(b"</sheetData></worksheet>")
            first = list(islice(rest, 1))
        for name, content in _frame(range(1, sheets + 1)).items():
            book.writestr(name, content)
    yield pipe.take()


def _frame(sheets: range) -> dict[str, str]:
    def relations(*targets: tuple[str, str]) -> str:
        listed = (
            f'<Relationship Id="r{n}" Type="{_RELATION}/{t[0]}" Target="{t[1]}"/>' for n, t in enumerate(targets, 1)
        )
        return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(listed)}</Relationships>'

    parts = [*(("worksheet", f"sheet{n}.xml") for n in sheets), ("styles", "styles.xml")]
    types = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_TYPE}.{kind}+xml"/>'
        for kind, name in [*parts, ("sheet.main", "workbook.xml")]
    )
    tabs = "".join(f'<sheet name="Audit {n}" sheetId="{n}" r:id="r{n}"/>' for n in sheets)
    return {
        "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
        "xl/_rels/workbook.xml.rels": relations(*parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}"><sheets>{tabs}</sheets></workbook>',
        "xl/styles.xml": _STYLES,
    }
