"""How a template reads and prints plain data. Attributes are never touched."""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import msgspec

from workflows.core import jsontext
from workflows.core.i18n import gettext as _
from workflows.core.templates.tree import TemplateError

LISTS = (list, tuple)
MAX_DIGITS = 200


class JsonText(str):
    """The result of the `json` helper, which a JSON body must not encode a second time."""

    __slots__ = ()


def member(value: Any, key: str) -> Any:
    if isinstance(value, Mapping):
        return value.get(key)
    if key == "length" and isinstance(value, (str, *LISTS)):
        return len(value)
    if isinstance(value, LISTS) and key.isdecimal() and len(key) < 10 and int(key) < len(value):
        return value[int(key)]
    return None


def column(rows: Iterable[Any], key: str) -> list[Any]:
    """One field of every row, as a flat list."""
    cells = (member(row, key) for row in rows)
    return [item for cell in cells for item in (cell if isinstance(cell, LISTS) else [cell])]


def is_number(value: Any) -> bool:
    return isinstance(value, int | Decimal | float) and not isinstance(value, bool)


def is_truthy(value: Any, include_zero: bool = False) -> bool:
    """As in Handlebars: an empty list is false, an empty object is true."""
    return isinstance(value, Mapping) or bool(value) or (include_zero and is_number(value))


def exact(value: int | Decimal | float) -> Decimal:
    """A number small enough to write out in full: `1E+999999999` is short only until it is printed."""
    number = Decimal(repr(value) if isinstance(value, float) else value)
    if not number.is_finite() or number.adjusted() >= MAX_DIGITS or int(number.as_tuple().exponent) < -MAX_DIGITS:
        raise TemplateError(_("A number can have at most %d digits on each side of its point.") % MAX_DIGITS)
    return number


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if is_number(value):
        return format(exact(value), "f")
    if isinstance(value, LISTS):
        return ",".join(map(as_text, value))
    if isinstance(value, date):
        return value.isoformat()
    return as_json(value)


def as_json(value: Any) -> JsonText:
    return JsonText(jsontext.dumps(_encodable(value)))


def _encodable(value: Any) -> Any:
    if is_number(value):
        return msgspec.Raw(as_text(value))
    if isinstance(value, Mapping):
        return {str(key): _encodable(item) for key, item in value.items()}
    if isinstance(value, LISTS):
        return [_encodable(item) for item in value]
    if isinstance(value, str | date):
        return str(as_text(value))
    if value is None or isinstance(value, bool):
        return value
    raise TemplateError(_("A template cannot print a value of type %s.") % type(value).__name__)
