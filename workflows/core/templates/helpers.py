"""The helpers that a template can call."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import reduce
from typing import Any

from workflows.core import expressions, i18n
from workflows.core.i18n import gettext as _
from workflows.core.templates.data import LISTS, MAX_DIGITS, as_json, as_text, column, exact, member
from workflows.core.templates.tree import TemplateError

# Wide enough that no sum or product of two allowed numbers is rounded.
_EXACT = Context(prec=5 * MAX_DIGITS, rounding=ROUND_HALF_UP)
_QUOTIENT = Context(prec=28, rounding=ROUND_HALF_UP)
_ALL_DAYS = date.max.toordinal()
_EQUAL = expressions.parse("@left == @right")
_DATE_PART = re.compile(r"\[([^\[\]]*+)\]|([A-Za-z%])\2*+")


@dataclass(frozen=True, slots=True)
class Helper:
    function: Callable[..., Any]
    least: int
    most: int | None
    options: tuple[str, ...] = ()
    example: tuple[Any, ...] = ()  # valid arguments, which stand in for variables in the trial run at parse
    spreads: bool = False  # `lines.amount` means every row's amount
    only_picks: bool = False  # costs the same however large its first argument is


def _is_blank(value: Any) -> bool:
    return value is None or value == ""


def _number(value: Any) -> Decimal:
    if _is_blank(value):
        raise TemplateError(_("A number is needed, but the value is empty."))
    if (number := expressions.to_number(value)) is None:
        raise TemplateError(_("“%s” is not a number.") % as_text(value)[:40])
    return exact(number)


def _whole(value: Any, least: int, most: int) -> int:
    number = _number(value)
    if number != int(number) or not least <= number <= most:
        raise TemplateError(
            _("“%(value)s” is not a whole number from %(least)d to %(most)d.")
            % {"value": as_text(value)[:40], "least": least, "most": most}
        )
    return int(number)


def _result(number: Decimal) -> int | Decimal:
    number = exact(_EXACT.plus(number))  # `plus` takes the sign off a zero
    return int(number) if int(number.as_tuple().exponent) >= 0 else number


def _arithmetic(operation: Callable[[Decimal, Decimal], Decimal]) -> Callable[..., int | Decimal]:
    return lambda *values: _result(reduce(lambda left, right: exact(operation(left, right)), map(_number, values)))


def _divide(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor:
        raise TemplateError(_("A number cannot be divided by zero."))
    return _QUOTIENT.divide(dividend, divisor)


def _round(value: Any, places: Any = 0) -> int | Decimal:
    return _result(_EXACT.quantize(_number(value), Decimal(f"1E-{_whole(places, 0, 28)}")))


def _sum(values: Any, field: Any = None) -> int | Decimal:
    """An empty cell is an error, as in SUM(): a misspelt field must not make a total of zero."""
    if not isinstance(values, LISTS):
        raise TemplateError(_("A list is needed."))
    cells = values if field is None else column(values, as_text(field))
    return _result(reduce(_EXACT.add, map(_number, cells), Decimal(0)))


def _format_number(value: Any, places: Any = None, thousands: Any = ",", point: Any = ".") -> str:
    if _is_blank(value):
        return ""
    number = _number(value) if places is None else Decimal(_round(value, places))
    return format(number, ",f").translate({ord(","): as_text(thousands)[:1], ord("."): as_text(point)[:1]})


def _moment(value: Any) -> date:
    if (moment := expressions.to_moment(value)) is None:
        raise TemplateError(_("“%s” is not a date such as 2030-01-31.") % as_text(value)[:40])
    return moment


def _add_days(value: Any, days: Any) -> str | None:
    if _is_blank(value):
        return None
    try:
        return (_moment(value) + timedelta(days=_whole(days, -_ALL_DAYS, _ALL_DAYS))).isoformat()
    except OverflowError:
        raise TemplateError(_("The date would fall outside the years 1 to 9999.")) from None


def _format_date(value: Any, pattern: Any = "D MMM YYYY") -> str:
    if _is_blank(value):
        return ""
    given = _moment(value)
    moment = given if isinstance(given, datetime) else datetime.combine(given, datetime.min.time())
    with i18n.site_language():
        months = _("January February March April May June July August September October November December")
        short_months = _("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")
        days = _("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
        short_days = _("Mon Tue Wed Thu Fri Sat Sun")
        half = _("AM") if moment.hour < 12 else _("PM")
    parts = {
        "YYYY": f"{moment.year:04}",
        "YY": f"{moment.year % 100:02}",
        "MMMM": months.split()[moment.month - 1],
        "MMM": short_months.split()[moment.month - 1],
        "dddd": days.split()[moment.weekday()],
        "ddd": short_days.split()[moment.weekday()],
        "A": half,
        "Z": f"{moment:%z}",
        "T": "T",
    }
    counts = (moment.month, moment.day, moment.hour, moment.hour % 12 or 12, moment.minute, moment.second)
    for letter, count in zip("MDHhms", counts, strict=True):
        parts |= {letter: str(count), letter * 2: f"{count:02}"}
    parts |= {name.lower(): parts[name] for name in ("YYYY", "YY", "DD", "D")}

    def part(found: re.Match[str]) -> str:
        if found[2] and found[0] not in parts:
            raise TemplateError(
                _("“%s” is not part of a date pattern. Write one like DD/MM/YYYY HH:mm, with words in [brackets].")
                % found[0][:40]
            )
        return parts[found[0]] if found[2] else found[1]

    return _DATE_PART.sub(part, as_text(pattern))


def _equal(left: Any, right: Any) -> bool:
    try:
        return _EQUAL.holds({"left": left, "right": right})
    except expressions.Unanswerable:
        raise TemplateError(_("Only single values can be compared, not lists or objects.")) from None


HELPERS: Mapping[str, Helper] = {
    "lookup": Helper(lambda value, key: member(value, as_text(key)), 2, 2, only_picks=True),
    "log": Helper(lambda *values, level=None: None, 0, None, options=("level",)),
    "default": Helper(lambda value, other: other if value in (None, "", []) else value, 2, 2, only_picks=True),
    "eq": Helper(_equal, 2, 2),
    "json": Helper(as_json, 1, 1),
    "upper": Helper(lambda value: as_text(value).upper(), 1, 1),
    "lower": Helper(lambda value: as_text(value).lower(), 1, 1),
    "formatDate": Helper(_format_date, 1, 2, example=("2030-01-31", "D")),
    "addDays": Helper(_add_days, 2, 2, example=("2030-01-31", 0)),
    "formatNumber": Helper(_format_number, 1, 2, options=("thousands", "point"), example=(1, 0)),
    "round": Helper(_round, 1, 2, example=(1, 0)),
    "add": Helper(_arithmetic(_EXACT.add), 2, None, example=(1, 1)),
    "subtract": Helper(_arithmetic(_EXACT.subtract), 2, 2, example=(1, 1)),
    "multiply": Helper(_arithmetic(_EXACT.multiply), 2, None, example=(1, 1)),
    "divide": Helper(_arithmetic(_divide), 2, 2, example=(1, 1)),
    "sum": Helper(_sum, 1, 2, spreads=True),
}
