"""A company's calendars as the engine uses them: hours and days off as people type them, and public holidays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time
from functools import lru_cache
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from workflows.core import calendars
from workflows.directory import spellings
from workflows.directory.models import Calendar
from workflows.directory.names import fold, storable

_CLOCK = r"([0-9]{1,2}?)(?:[:.h]?([0-5][0-9]))?h? ?(?:([ap])\.?m\.?)?"
_UNTIL = r"(?:[-\u2013\u2014]|to|until)"
_HOURS = re.compile(rf"{_CLOCK} ?{_UNTIL} ?{_CLOCK}")
_DAY = r"[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{2,4}|\w+\.? \w+[.,]? [0-9]{4}"
_DAYS = re.compile(rf"({_DAY})(?: ?(?:{_UNTIL}|\.\.) ?({_DAY}))?(?![0-9])(.*)")
# In a note, these are the remains of a date or a range that was not understood.
_LEFT_OVER = re.compile(
    r"^\W*(?:(?:to|until|till|through|and)\b|(?:[a-z]+\.? )?[0-9]{1,2}\b)|[0-9]+[-./][0-9]+[-./][0-9]+"
)


def find(company_id: int, name: str) -> calendars.Calendar | None:
    """The company's calendar of this name, in any letter case."""
    if not storable(name):
        return None
    stored = Calendar.objects.select_related("company").filter(company=company_id, key=fold(name)).first()
    if stored is None:
        return None
    return calendars.Calendar(
        ZoneInfo(stored.time_zone or stored.company.time_zone),
        {weekday: hours(getattr(stored, field)) for weekday, field in enumerate(Calendar.WEEKDAYS)},
        Holidays(stored.country, stored.subdivision, days_off(stored.days_off)),
    )


@dataclass(frozen=True)
class Holidays:
    country: str
    subdivision: str
    periods: Sequence[tuple[date, date]]

    def __contains__(self, day: object) -> bool:
        return isinstance(day, date) and (
            any(first <= day <= last for first, last in self.periods)
            or day in public_holidays(self.country, self.subdivision, day.year)
        )


@lru_cache(maxsize=256)
def public_holidays(country: str, subdivision: str, year: int) -> dict[date, str]:
    if not country:
        return {}
    import holidays  # Large, and most processes never need it.

    return dict(holidays.country_holidays(country, subdiv=subdivision or None, years=year))


def hours(text: str) -> list[tuple[time, time]]:
    """One day's working hours, such as `9-12, 13:00-17:30` or `9am to 5pm`. Raises ValueError."""
    text = fold(text)
    if text in ("-", "closed", "off", fold(_("Closed"))):
        return []
    return sorted(_interval(part.strip()) for part in re.split(r"[,;&]| and ", text) if part.strip())


def _interval(text: str) -> tuple[time, time]:
    match = _HOURS.fullmatch(text)
    opens, closes = (_minutes(*match.groups("")[:3]), _minutes(*match.groups("")[3:])) if match else (None, None)
    if match is None or opens is None or closes is None or opens == 24 * 60:
        raise ValueError(_("“%s” is not a span of hours. Write it as 09:00-17:00.") % text)
    closes = closes or 24 * 60
    if closes <= opens:
        message = _("“%s” ends before it starts. Use the 24-hour clock, and split a night shift at 24:00.")
        raise ValueError(message % text)
    if not match[3] and match[1][0] != "0" and (opens < 6 * 60 or (match[6] == "p" and opens + 12 * 60 < closes)):
        raise ValueError(_("“%s” could start before or after noon. Write it as 01:00 or 13:00.") % text)
    return time(*divmod(opens, 60)), time(*divmod(closes % (24 * 60), 60))


def _minutes(hour: str, minute: str, half: str) -> int | None:
    if half and not 1 <= int(hour) <= 12:
        return None
    minutes = 60 * (int(hour) % 12 + 12 * (half == "p") if half else int(hour)) + int(minute or 0)
    return minutes if minutes <= 24 * 60 else None


def days_off(text: str) -> list[tuple[date, date]]:
    """The first and last day of each line, such as `2027-12-27 to 2027-12-31 Closed`. Raises ValueError."""
    periods = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            try:
                periods.append(_period(fold(line)))
            except ValueError as cause:
                shown = {"number": number, "line": line.strip()[:60], "cause": cause}
                raise ValueError(_("Line %(number)d: “%(line)s” %(cause)s") % shown) from None
    return periods


def _period(line: str) -> tuple[date, date]:
    match = _DAYS.fullmatch(line)
    first, last = (spellings.dates(match[1]), spellings.dates(match[2] or match[1])) if match else ({}, {})
    readings = {(first[order], last[order]) for order in first.keys() & last.keys()}
    if not match or not readings or _LEFT_OVER.search(match[3]):
        raise ValueError(_("is not one date or range. Write 2027-12-24, or 2027-12-27 to 2027-12-31."))
    if len(readings) > 1:
        raise ValueError(_("can be read in two ways. Write the year first, as in 2027-12-24."))
    start, end = readings.pop()
    if end < start:
        raise ValueError(_("ends before it starts."))
    return start, end
