"""Reading a context's value as a number or as a moment."""

import re
from datetime import date, datetime
from decimal import Decimal

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"

# Decimal() and fromisoformat() alone take too much: NaN, 1_000, other scripts' digits, 20270105, week dates.
_is_number = re.compile(NUMBER).fullmatch
_is_moment = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[-+]\d\d(:?[0-5]\d)?)?)?", re.ASCII | re.IGNORECASE
).fullmatch


def to_number(value: object) -> Decimal | int | None:
    """The exact value of a number or of plain numeric text. A boolean is no number."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        value = value.strip()
        return Decimal(value) if _is_number(value) else None
    if isinstance(value, float):
        value = Decimal(float.__repr__(value))
    return value if isinstance(value, Decimal) and value.is_finite() else None


def to_moment(value: object) -> date | datetime | None:
    """The date, or date and time, that ISO 8601 text names. A time written without an offset comes back naive."""
    if isinstance(value, date):
        return value
    if not isinstance(value, str) or not (match := _is_moment(value.strip())):
        return None
    try:
        return datetime.fromisoformat(match[0].upper()) if match[1] else date.fromisoformat(match[0])
    except ValueError:
        return None
