"""Durations, working calendars and cron schedules: when a timer is due."""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from fractions import Fraction
from itertools import islice

from cronsim import CronSim, CronSimError

from workflows.core.i18n import gettext as _

MAX_YEARS = 100
_MAX_DAYS = MAX_YEARS * 366
_DAY = timedelta(days=1)
_NO_TIME = timedelta()
# Libraries fold a duration into one timedelta, which loses the difference between P1D and PT24H.
_DURATION = re.compile(
    r"([-+]?)P(?=.)(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?=.)(?:#H)?(?:#M)?(?:#S)?)?".replace(
        "#", r"(\d{1,12}(?:[.,]\d{1,9})?)"
    ),
    re.ASCII | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Duration:
    """An ISO 8601 duration. Its parts are never below zero: `negative` gives the direction."""

    source: str = field(compare=False)
    negative: bool
    months: int
    weeks: Fraction
    days: Fraction
    seconds: Fraction

    @classmethod
    def parse(cls, text: str) -> Duration:
        source = text.strip()
        match = _DURATION.fullmatch(source)
        if not match:
            message = _("%(text)r is not an ISO 8601 duration such as P2D (two days) or PT4H (four hours).")
            raise ValueError(message % {"text": source[:60]})
        sign, *texts = match.groups("0")
        years, months, weeks, days, hours, minutes, seconds = parts = [Fraction(t.replace(",", ".")) for t in texts]
        months += 12 * years
        seconds += 3600 * hours + 60 * minutes
        if months.denominator != 1:
            raise ValueError(_("%(text)r has part of a month, which has no fixed length. Use days.") % {"text": source})
        if months * 366 / 12 + 7 * weeks + days + seconds / 86400 > _MAX_DAYS:
            raise ValueError(_("%(text)r is longer than %(limit)d years.") % {"text": source, "limit": MAX_YEARS})
        return cls(source, sign == "-" and any(parts), int(months), weeks, days, seconds)

    @property
    def zero(self) -> bool:
        return not (self.months or self.weeks or self.days or self.seconds)

    def __str__(self) -> str:
        return self.source


@dataclass(frozen=True, slots=True)
class Calendar:
    """Working time. `hours` maps a weekday (Monday is 0) to its (opens, closes) times; closing at 00:00 is midnight."""

    zone: tzinfo
    hours: Mapping[int, Sequence[tuple[time, time]]]
    holidays: Container[date] = frozenset()
    # For each weekday, its intervals as times since midnight: in order, and with overlaps merged.
    _week: tuple[list[tuple[timedelta, timedelta]], ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_week", tuple(_merged(self.hours.get(weekday, ())) for weekday in range(7)))
        if not any(self._week):
            raise ValueError(_("The calendar has no working hours."))

    def intervals(self, day: date) -> list[tuple[timedelta, timedelta]]:
        intervals = self._week[day.weekday()]
        return [] if intervals and day in self.holidays else intervals

    @property
    def average_day(self) -> timedelta:
        weekly = sum((closes - opens for day in self._week for opens, closes in day), _NO_TIME)
        return weekly / sum(map(bool, self._week))


def _merged(hours: Sequence[tuple[time, time]]) -> list[tuple[timedelta, timedelta]]:
    merged: list[tuple[timedelta, timedelta]] = []
    for start, end in sorted(hours):
        opens, closes = _since_midnight(start), _since_midnight(end) or _DAY
        if closes <= opens:
            message = _("Working hours from %(start)s to %(end)s must end after they start. Split them at midnight.")
            raise ValueError(message % {"start": f"{start:%H:%M}", "end": f"{end:%H:%M}"})
        if merged and opens <= merged[-1][1]:
            opens, earlier_close = merged.pop()
            closes = max(closes, earlier_close)
        merged.append((opens, closes))
    return merged


def _since_midnight(clock: time) -> timedelta:
    return datetime.combine(date.min, clock, None) - datetime.combine(date.min, time())


def instant(wall: datetime, zone: tzinfo) -> datetime:
    """When clocks in `zone` first reach a naive time, in UTC.

    A repeated time is its first occurrence and a skipped one is the end of the gap, so order is always kept.
    """
    while True:
        moment = wall.replace(tzinfo=zone, fold=0).astimezone(UTC)
        if _wall(moment, zone) == wall:
            return moment
        wall = wall.replace(second=0, microsecond=0) + timedelta(minutes=1)


def _wall(moment: datetime, zone: tzinfo) -> datetime:
    if moment.tzinfo is None:
        raise ValueError(_("%(moment)s has no time zone.") % {"moment": moment.isoformat()})
    return moment.astimezone(zone).replace(tzinfo=None)


def add(moment: datetime, duration: Duration, calendar: Calendar | None, zone: tzinfo) -> datetime:
    """`moment` moved by `duration`, in UTC. A calendar's own zone replaces `zone`.

    Years, months and weeks always follow the wall calendar. With a calendar, days and hours count working time only.
    """
    sign = -1 if duration.negative else 1
    zone = calendar.zone if calendar else zone
    wall_days, part = divmod(7 * duration.weeks + (0 if calendar else duration.days), 1)
    try:
        wall = _wall(moment, zone)
        if duration.months or wall_days:
            moment = instant(_add_months(wall, sign * duration.months) + sign * wall_days * _DAY, zone)
        moment = moment.astimezone(UTC) + sign * float(part) * _DAY
        seconds = timedelta(seconds=float(duration.seconds))
        if calendar is None:
            return moment + sign * seconds
        days, part = divmod(duration.days, 1)
        if days:
            moment = _add_working_days(moment, days, sign, calendar)
        if part:
            seconds += float(part) * calendar.average_day
        return _add_working_time(moment, seconds, sign, calendar) if seconds else moment
    except OverflowError:
        message = _("%(duration)s from %(moment)s is outside the range of dates.")
        raise ValueError(message % {"duration": duration, "moment": moment.isoformat()}) from None


def _add_months(wall: datetime, months: int) -> datetime:
    year, month = divmod(wall.year * 12 + wall.month - 1 + months, 12)
    if not date.min.year <= year <= date.max.year:
        raise OverflowError
    return wall.replace(year, month + 1, min(wall.day, monthrange(year, month + 1)[1]))


def _working_days(first: date, sign: int, calendar: Calendar) -> Iterator[list[tuple[datetime, datetime]]]:
    """Each working day's intervals as wall times, from `first` onwards or backwards. It ends only by raising."""
    for offset in range(_MAX_DAYS):
        day = first + sign * offset * _DAY
        if intervals := calendar.intervals(day):
            midnight = datetime.combine(day, time())
            yield [(midnight + opens, midnight + closes) for opens, closes in intervals]
    raise ValueError(_("The calendar has too little working time within %(limit)d years.") % {"limit": MAX_YEARS})


def _add_working_days(moment: datetime, days: int, sign: int, calendar: Calendar) -> datetime:
    wall = _wall(moment, calendar.zone)
    spans = ((day[0][0], day[-1][1]) for day in _working_days(wall.date(), sign, calendar))
    opens, closes = next(spans)
    within = opens <= wall <= closes
    # From outside working hours, days count whole, and the nearest one is the first if it still lies ahead.
    ahead = wall < opens if sign > 0 else wall > closes
    if remaining := days - ahead:
        opens, closes = next(islice(spans, remaining - 1, None))
    if within:
        return instant(min(max(datetime.combine(opens.date(), wall.time()), opens), closes), calendar.zone)
    return instant(closes if sign > 0 else opens, calendar.zone)


def _add_working_time(moment: datetime, left: timedelta, sign: int, calendar: Calendar) -> datetime:
    days = _working_days(_wall(moment, calendar.zone).date(), sign, calendar)
    while True:
        for interval in next(days)[::sign]:
            opens, closes = (instant(wall, calendar.zone) for wall in interval)
            start, end = (max(opens, moment), closes) if sign > 0 else (min(closes, moment), opens)
            available = max(sign * (end - start), _NO_TIME)
            if left <= available:
                return start + sign * left
            left -= available


def check_cron(text: str) -> None:
    """Raises ValueError unless `text` is a five-field schedule that fires at some time."""
    next_cron(text, datetime(2000, 1, 1, tzinfo=UTC), UTC)


def next_cron(text: str, after: datetime, zone: tzinfo) -> datetime:
    """The first time after `after` at which the schedule fires, in UTC."""
    shown = {"text": text[:60]}
    if len(text) > 1000 or len(text.split()) != 5:
        raise ValueError(_("%(text)r needs five fields: minute, hour, day of month, month and day of week.") % shown)
    try:
        # On naive times each wall time comes up once; given a zone, cronsim would run `0 * * * *` twice at a repeat.
        for wall in CronSim(text, _wall(after, zone)):
            if (moment := instant(wall, zone)) > after:
                return moment
    except CronSimError as error:
        raise ValueError(_("%(text)r is not a cron schedule: %(cause)s.") % {**shown, "cause": error}) from None
    except OverflowError:
        pass
    raise ValueError(_("The cron schedule %(text)r never fires.") % shown)
