"""The amounts of a matrix's rows, as people write them: `1.000,50`, `€ 0 - 1,000`, `over 5 000`, `and above`."""

import re
from decimal import Decimal

from django.utils.translation import gettext as _

from workflows.backoffice.stages.matrix.sheet import Cell, Line, Use
from workflows.core.stages.bands import Edge
from workflows.directory import spellings
from workflows.directory.names import fold

Span = tuple[Edge | None, Edge | None]

_DASH = "[-\u2010-\u2015\u2212]"
_UPWARDS = r"(?:(?:and|or|&) (?:above|over|up|more|higher|greater)|\+|plus|upwards)"
_ANY = re.compile(r"(?:any|all)(?: amounts?)?|\*")
_OPEN = re.compile(rf"{_UPWARDS}|above|over|more|unlimited|no (?:upper )?limit|no max(?:imum)?|none|n/a|∞|\.\.\.|…")
# With a currency sign, a dash is how accounting formats write zero.
_BLANK = re.compile(rf"[$£€]? ?{_DASH}* ?[$£€]?")
_BETWEEN = re.compile(rf"(?:between )?(.*?\d.*?) ?(?:(?<![.,])(?<!\de){_DASH}|\b(?:up )?to\b|\band\b) ?(.*\d.*)")
# Each wording, whether it gives the low edge, and whether the amount itself is left out.
_WORDINGS = [
    (re.compile(pattern), low, strict)
    for pattern, low, strict in (
        (rf"(?:>=|≥|from|at least) ?(.+?)(?: ?{_UPWARDS})?", True, False),
        (r"(?:>|over|above|more than|greater than|exceeding) ?(.+)", True, True),
        (rf"(.+?) ?{_UPWARDS}", True, False),
        (r"(?:<=|≤|up to(?: and including)?|at most|max\.?) ?(.+)", False, False),
        (r"(?:<|under|below|less than) ?(.+)", False, True),
        (r"(.+?) (?:and|or) (?:below|under|less)", False, False),
    )
]
_CODES = {"€": "EUR", "£": "GBP", "$": "USD"}


class Amounts:
    """Reads one file's amounts, which must agree on their currency and their decimal mark."""

    def __init__(self) -> None:
        self.currency = ""
        self.marks: set[str] = {".", ","}
        # The first amount such as 1,000, whose mark was taken to separate thousands.
        self.grouped: Cell | None = None

    def span(self, line: Line) -> Span | None:
        """None when the row's amount cells are all empty."""
        for cell in line.all(Use.CURRENCY):
            self._same_currency(cell, cell.text.upper())
        cells = [(use, cell) for use in (Use.FROM, Use.TO, Use.RANGE) for cell in line.all(use) if cell.text]
        low = high = None
        for use, cell in cells:
            own_low, own_high = self._cell(cell, use)
            if (low and own_low and low.value != own_low.value) or (high and own_high):
                raise cell.refusal(_("contradicts the amount beside it."))
            low, high = low or own_low, high or own_high
            if low and high and low.value >= high.value:
                raise cell.refusal(_("does not lie above the amount at which its row begins."))
        return (low, high) if cells else None

    def _cell(self, cell: Cell, use: Use) -> Span:
        text = fold(cell.text)
        if _ANY.fullmatch(text):
            return (None, None) if use is Use.TO else (Edge(Decimal(0)), None)
        if _BLANK.fullmatch(text) or (use is Use.TO and _OPEN.fullmatch(text)):
            return None, None
        if between := _BETWEEN.fullmatch(text):
            low, high = self._edge(cell, between[1], Use.FROM)[0], self._edge(cell, between[2], Use.TO)[1]
            if not (low and high):
                raise cell.refusal(_("is not a band. Write it as 1000 - 5000."))
            return low, high
        return self._edge(cell, text, use)

    def _edge(self, cell: Cell, text: str, use: Use) -> Span:
        for pattern, low, strict in _WORDINGS:
            if found := pattern.fullmatch(text):
                edge = Edge(self._number(cell, found[1]), strict)
                return (edge, None) if low else (None, edge)
        edge = Edge(self._number(cell, text))
        if use is Use.RANGE:
            raise cell.refusal(_("does not say whether the band begins or ends there. Write “up to” or “over”."))
        return (edge, None) if use is Use.FROM else (None, edge)

    def _number(self, cell: Cell, text: str) -> Decimal:
        text = text.upper().replace("KR", "kr").replace("ZŁ", "zł")
        self._same_currency(cell, spellings.currency(text))
        readings = {"": cell.value} if isinstance(cell.value, Decimal) else spellings.numbers(text)
        if not readings:
            raise cell.refusal(_("is not an amount. Write it as 1500 or 1500.50."))
        if len(set(readings.values())) > 1 and re.search(r"\dE[-+]?\d", text):
            # The mark in 1.001E+03 is a decimal one.
            readings = dict([min(readings.items(), key=lambda reading: abs(reading[1]))])
        elif len(set(readings.values())) > 1:
            # 1,000 is a thousand: amounts of money have no three decimals.
            readings = dict([max(readings.items(), key=lambda reading: abs(reading[1]))])
            self.grouped = self.grouped or cell
        if "" not in readings:
            self.marks &= readings.keys()
        if not self.marks:
            raise cell.refusal(_("uses its point or comma in another way than the amounts before it."))
        plain = spellings.plain(next(iter(readings.values())))
        if not re.fullmatch(r"\d{1,18}(?:\.\d\d?)?", plain):
            raise cell.refusal(_("is negative, too large, or has more than two decimals."))
        return Decimal(plain)

    def _same_currency(self, cell: Cell, sign: str) -> None:
        sign = _CODES.get(sign, sign)
        if sign and self.currency and sign != self.currency:
            raise cell.refusal(_("is in another currency than the amounts before it."))
        self.currency = self.currency or sign
