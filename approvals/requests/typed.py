"""Between a value and the text in its input. A ValueError says why a text cannot be read.

This settles spelling only. Whether a value is allowed is for `workflows.core.fields` to say.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import msgspec
from babel import dates, numbers
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core import jsontext
from workflows.core.expressions import to_moment
from workflows.core.fields.normalising import too_deep
from workflows.core.graph import NUMERIC, Field, FieldType
from workflows.directory import spellings
from workflows.runtime import display

_TIME = re.compile(r"(.*?)[\s,t]+(\d\d?)(?:[:.](\d\d)(?::(\d\d))?|(?=\s*[ap]))\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_NUMERIC = re.compile(r"-?(?!0\d)\d[\d.,]*", re.ASCII)


class _NotJson(ValueError):
    """Unlike JSON that is over a limit, this may be meant as text."""


def show(field: Field, value: Any) -> str:
    if value is None:
        return ""
    if field.type is FieldType.JSON:
        return display.json_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, Decimal)):
        return f"{Decimal(value):f}".replace(".", _mark())
    if field.type is FieldType.DATE_TIME and isinstance(moment := to_moment(value), datetime):
        with suppress(OverflowError, ValueError):
            local = timezone.localtime(moment).replace(tzinfo=None)
            return local.isoformat(" ", "seconds" if local.second else "minutes")
    return str(value)


def read(field: Field, text: str) -> Any:
    if not text.strip():
        return None
    if field.type in NUMERIC:
        return _number(text.strip())
    if field.type is FieldType.DATE:
        return _date(text.strip()).isoformat()
    if field.type is FieldType.DATE_TIME:
        return _date_time(text.strip())
    if field.type is FieldType.BOOLEAN:
        return spellings.booleans(text).get("", text)
    return _json(text) if field.type is FieldType.JSON else text


def guess(text: str) -> Any:
    """For a value that has no Field: a number, true or false, or JSON where it looks like one; else text."""
    text = text.strip()
    if _NUMERIC.fullmatch(text) and spellings.numbers(text):
        return _number(text)
    if text.startswith(("{", "[")):
        with suppress(_NotJson):
            return _json(text)
    return {"true": True, "false": False, "": None}.get(text.lower(), text)


def _mark() -> str:
    return "," if numbers.get_decimal_symbol(display.locale()) == "," else "."


def _number(text: str) -> Decimal:
    # A currency's sign may be dropped, but letters may change the amount: 2 MLN, 1000 JPY.
    readings, own = {} if spellings.currency(text).isalpha() else spellings.numbers(text), _mark()
    if len(set(readings.values())) > 1:
        # Many people work in a language that is not their own, so its decimal mark is no proof. Only 1,500 for
        # fifteen hundred is taken on trust.
        if own == "." and "," in text:
            return readings[own]
        small, large = sorted(readings.values(), key=abs)
        raise _either(text, f"{large:f}", _unmistakable(small))
    if own in readings:
        return readings[own]
    if (value := next(iter(readings.values()), None)) is not None:
        # 1500,000 is a million and a half with a comma missing, as likely as it is 1500.
        if own not in text and value.as_tuple().exponent == -3 and abs(value) >= 1:
            raise _either(text, f"{value:f}".replace(".", ""), _unmistakable(value))
        return value
    raise ValueError(_("Write a number, such as %(example)s.") % {"example": display.number(Decimal("1234.56"))})


def _unmistakable(value: Decimal) -> str:
    text = spellings.plain(value)
    return (text + "0" if re.search(r"\.\d{3}$", text) else text).replace(".", _mark())


def _either(text: str, one: str, other: str) -> ValueError:
    message = _("“%(text)s” can be read in two ways. Write %(one)s or %(other)s.")
    return ValueError(message % {"text": text, "one": one, "other": other})


def _date(text: str) -> date:
    # The short month names that `display` writes, such as the Dutch "mrt", are not all the start of the long ones.
    short, english = (dates.get_month_names("abbreviated", locale=each) for each in (display.locale(), "en"))
    months = {name.rstrip(".").casefold(): english[number] for number, name in short.items()}
    readings = spellings.dates(re.sub(r"[^\W\d]+", lambda word: months.get(word[0].casefold(), word[0]), text[:100]))
    if not readings:
        raise ValueError(_("Write a real date with its year, such as %(example)s.") % {"example": "2027-03-31"})
    # Month first is the habit of English as spoken in one country, and English is spoken in many, so that asks.
    if "dmy" in readings and display.locale().date_formats["short"].pattern.startswith("d"):
        return readings["dmy"]
    first, *others = dict.fromkeys(readings.values())
    if others:
        one, other = (f"{day} ({dates.format_date(day, 'long', display.locale())})" for day in (first, others[0]))
        raise _either(text, one, other)
    return first


def _date_time(text: str) -> str:
    if isinstance(exact := to_moment(text), datetime) and exact.tzinfo:
        return text
    try:
        if not (parts := _TIME.fullmatch(text) if len(text) < 80 else None) or (parts[5] and int(parts[2]) > 12):
            raise ValueError
        hour = int(parts[2]) % 12 + 12 * (parts[5].lower() == "p") if parts[5] else int(parts[2])
        clock = time(hour, int(parts[3] or 0), int(parts[4] or 0))
    except ValueError:
        raise ValueError(_("Write a date and a time, such as %(example)s.") % {"example": "2027-03-31 14:30"}) from None
    moment = datetime.combine(_date(parts[1]), clock, timezone.get_current_timezone())
    before, after = moment.isoformat(" ", "minutes"), moment.replace(fold=1).isoformat(" ", "minutes")
    if before == after:
        return moment.isoformat()
    message = _("The clocks change then, so this time comes twice or not at all. Write %(one)s or %(other)s.")
    raise ValueError(message % {"one": before, "other": after})


def _json(text: str) -> Any:
    try:
        return jsontext.loads(text)
    except RecursionError:
        raise ValueError(too_deep(conf.limits()).detail) from None
    except (msgspec.DecodeError, ArithmeticError, UnicodeError) as error:
        raise _NotJson(_("This is not valid JSON: %(cause)s") % {"cause": error}) from None
