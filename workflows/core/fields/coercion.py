"""What each field type accepts and stores. Values come in normalised; a ValueError says what is wrong."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from workflows.core.expressions import to_moment, to_number
from workflows.core.fields.normalising import number
from workflows.core.fields.problems import printable
from workflows.core.graph import DATED, NUMERIC, Field, FieldType
from workflows.core.i18n import gettext as _
from workflows.core.recipients import is_address

_has_separators = re.compile(r"[-+]?\d[\d.]*[,'\u2019_\s][\d.,'\u2019_\s]*").fullmatch
_SIZED = frozenset({FieldType.TEXT, FieldType.LONG_TEXT, FieldType.EMAIL, FieldType.LIST})


def _long_text(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if type(value) is not str:
        raise ValueError(_("Must be text."))
    # Browsers send CRLF, which would make an untouched value look changed.
    return value.replace("\r\n", "\n")


def _text(value: Any) -> str:
    text: str = (value if type(value) is str else _long_text(value)).strip()
    if not text.isprintable() and len(text.splitlines()) > 1:
        raise ValueError(_("Must be one line."))
    return text


def _decimal(value: Any) -> Decimal:
    if type(value) is Decimal:
        return value
    found = to_number(value)
    if found is not None:
        return Decimal(found) if isinstance(found, int) else number(found)
    if type(value) is str and _has_separators(value.strip()):
        message = _(
            "%(text)r is ambiguous, because separators differ between countries. "
            "Write digits only, with a point before any decimals, as in 1500 or 1.5."
        )
        raise ValueError(message % {"text": printable(value)})
    raise ValueError(_("Must be a number, such as 1500 or 1.5."))


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    found = _decimal(value)
    if found != int(found):
        raise ValueError(_("Must be a whole number."))
    return int(found)


def _boolean(value: Any) -> bool:
    if type(value) is bool:
        return value
    if type(value) is str and (word := value.strip().lower()) in ("true", "false"):
        return word == "true"
    raise ValueError(_("Must be true or false."))


def _date(value: Any) -> str:
    moment = to_moment(value)
    if moment is None or isinstance(moment, datetime):
        raise ValueError(_("Must be a real date, written as year-month-day, such as 2027-03-31."))
    return moment.isoformat()


def _date_time(value: Any) -> str:
    moment = to_moment(value)
    if isinstance(moment, datetime) and moment.tzinfo:
        with suppress(OverflowError):
            return moment.astimezone(UTC).isoformat()
    raise ValueError(_("Must be a real date and time with its offset from UTC, such as 2027-03-31T14:30+02:00."))


def _email(value: Any) -> str:
    if type(value) is str and is_address(value.strip()):
        return value.strip()
    raise ValueError(_("Must be one e-mail address, such as name@example.com."))


def _user(value: Any) -> str:
    if type(value) not in (str, int):
        raise ValueError(_("Must be one user's username or id."))
    return str(value).strip()


def _file(value: Any) -> str:
    if type(value) is str:
        with suppress(ValueError):
            return str(UUID(value.strip()))
    raise ValueError(_("Must be the id of an uploaded file."))


def _list(value: Any) -> list[Any]:
    if type(value) is not list:
        raise ValueError(_("Must be a list of rows."))
    return value


_READERS: Mapping[FieldType, Callable[[Any], Any]] = {
    FieldType.TEXT: _text,
    FieldType.LONG_TEXT: _long_text,
    FieldType.INTEGER: _integer,
    FieldType.DECIMAL: _decimal,
    FieldType.BOOLEAN: _boolean,
    FieldType.DATE: _date,
    FieldType.DATE_TIME: _date_time,
    FieldType.EMAIL: _email,
    FieldType.USER: _user,
    FieldType.FILE: _file,
    FieldType.JSON: lambda value: value,
    FieldType.LIST: _list,
}


def reader(field: Field) -> Callable[[Any], Any]:
    """The function from a value that is not empty to what `field` stores. It leaves a List's rows to the caller."""
    if field.type is FieldType.CHOICE:
        return lambda value: _choice(field, value)
    read = _READERS[field.type]
    if field.min is None and field.max is None:
        return read
    sized = field.type in _SIZED
    return lambda value: _bounded(field, read(value), sized)


def _choice(field: Field, value: Any) -> str:
    if value in field.options:
        return str(value)
    if type(value) in (str, int, Decimal):
        folded = str(value).strip().casefold()
        for option in field.options:
            if option.casefold() == folded:
                return option
    shown = ", ".join(field.options[:20]) + (", …" if len(field.options) > 20 else "")
    raise ValueError(_("Must be one of: %(options)s.") % {"options": shown})


def _bounded(field: Field, value: Any, sized: bool) -> Any:
    # Dates and times are stored in a form whose order as text is their order in time.
    size = len(value) if sized else value
    if field.min is not None and size < field.min:
        raise ValueError(_bound_messages(field.type)[0] % {"bound": field.min})
    if field.max is not None and size > field.max:
        raise ValueError(_bound_messages(field.type)[1] % {"bound": field.max})
    return value


def _bound_messages(field_type: FieldType) -> tuple[str, str]:
    if field_type is FieldType.LIST:
        return _("The number of rows must be at least %(bound)s."), _("The number of rows must be at most %(bound)s.")
    if field_type in _SIZED:
        return _("Must have at least %(bound)s characters."), _("Must have at most %(bound)s characters.")
    if field_type in DATED:
        return _("Must not be before %(bound)s."), _("Must not be after %(bound)s.")
    return _("Must be at least %(bound)s."), _("Must be at most %(bound)s.")


def parse_bound(field_type: FieldType, text: str) -> Decimal | str:
    """A `Min` or `Max` attribute, as `Field.min` and `Field.max` hold it."""
    if field_type in NUMERIC:
        return _decimal(text)
    if field_type in DATED:
        return str(_READERS[field_type](text))
    if field_type not in _SIZED:
        raise ValueError(_("A %(type)s field takes no Min or Max.") % {"type": field_type})
    length = _integer(text)
    if length < 0:
        raise ValueError(_("A length cannot be below zero."))
    return Decimal(length)
