"""Numbers, dates and yes or no, as people write them.

Each reader gives what a text means under every convention that can read it. `tabular.py` picks one for a column.
"""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

from django.utils import translation
from django.utils.dates import MONTHS
from django.utils.translation import gettext as _

from workflows.directory.names import fold

# A list, because any three capitals would make a number of the product code ABC123.
_CODES = "AED|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|INR|JPY|KRW|MXN|NOK|NZD|PLN|RON|SEK|SGD|TRY|USD|ZAR"
_CURRENCY = re.compile(rf"^(?:{_CODES})|(?:{_CODES})$|(?:\b[A-Z]{{1,2}})?[$£¥\u20a0-\u20c0]|\bkr\b\.?|\bzł")
_NUMBER = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
        rf"(?:{re.escape(mark)}(\d*))?([eE][+-]?\d\d?)?",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", r"\."))
}
_SAME_MARK = str.maketrans("\u2212\u2013\u2019\u00a0\u202f\u2009", "--'   ")
_MIDNIGHT = re.compile(r"[t ,]+(?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?am) ?(?:z|[+-]\d\d:?\d\d)?$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[,.]* ")


def currency(text: str) -> str:
    found = _CURRENCY.search(text)
    return found[0] if found else ""


def is_code(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]*0[0-9]+", text))


def numbers(text: str) -> dict[str, Decimal]:
    """By decimal mark: `1,500` is 1500 under `.` and 1.5 under `,`."""
    if len(text) > 60:
        return {}
    text = _CURRENCY.sub("", text.translate(_SAME_MARK), count=1).strip()
    text = re.sub(r"(?<=\d)[.,]--?$", "", text)
    negative = re.fullmatch(r"-(.*)|(.*)-|\((.*)\)", text)
    digits = "".join(negative.groups("")).strip() if negative else text.removeprefix("+")
    found = {}
    for mark, pattern in _NUMBER.items():
        if (parts := pattern.fullmatch(digits)) and (parts[1] or parts[2]):
            whole = re.sub(r"\D", "", parts[1])
            found[mark] = Decimal(f"{'-' if negative else ''}{whole}.{parts[2] or ''}{parts[3] or ''}")
    return found


def plain(number: Decimal) -> str:
    """One spelling for each value: no exponent, no trailing zeros."""
    text = f"{number:f}" if number else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _month(word: str) -> int:
    """By its English name or that in the reader's language, in full or cut short. 0 if it is none."""
    for language in (None, translation.get_language()):
        with translation.override(language):
            fitting = [number for number, name in MONTHS.items() if fold(str(name)).startswith(word)]
        if len(word) >= 3 and len(fitting) == 1:
            return fitting[0]
    return 0


def dates(text: str) -> dict[str, date]:
    """By order of the parts: `01/02/2027` is in February under `dmy` and in January under `mdy`."""
    if len(text) > 60:
        return {}
    text = _WEEKDAY.sub("", _MIDNIGHT.sub("", fold(text)))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text))
    parts = re.findall(r"[0-9]+|[^\W\d]+|[^\s,./-]", text)
    if len(parts) != 3:
        return {}
    orders = ["dmy", "mdy"]
    if len(parts[0]) == 4 and parts[0].isdigit():
        orders = ["ymd"]
    elif "." in text and all(part.isdigit() for part in parts):
        orders = ["dmy"]
    elif re.fullmatch(r"\d\d-\d\d-\d\d", text):
        orders.append("ymd")
    found = {}
    for order in orders:
        day, month, year = (parts[order.index(letter)] for letter in "dmy")
        with suppress(ValueError, OverflowError):
            century = {4: 0, 2: 2000 if int(year) < 69 else 1900}.get(len(year))
            if century is not None:
                found[order] = date(century + int(year), int(month) if month.isdigit() else _month(month), int(day))
    if len(found) == 1 and (orders == ["ymd"] or not all(part.isdigit() for part in parts)):
        # A leading year or a month's name says nothing about how the column's other dates are written.
        return dict.fromkeys(("dmy", "mdy", "ymd"), *found.values())
    return found


def booleans(text: str) -> dict[str, bool]:
    word = fold(text)
    if word in ("true", "t", "yes", "y", "1", "x", "ja", "waar", "wahr", "oui", "vrai", fold(_("Yes"))):
        return {"": True}
    if word in ("false", "f", "no", "n", "0", "nee", "nein", "onwaar", "falsch", "non", "faux", fold(_("No"))):
        return {"": False}
    return {}
