from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflows.core.calendars import Calendar, Duration, add, check_cron, next_cron

# In 2027 its clocks skip 02:00-03:00 on 28 March and repeat that hour on 31 October. 4 January is a Monday.
BERLIN = ZoneInfo("Europe/Berlin")
OFFICE = Calendar(BERLIN, dict.fromkeys(range(5), ((time(8), time(18)),)), {date(2027, 1, 13)})
SPLIT = Calendar(BERLIN, {0: [(time(13), time(17)), (time(8), time(12))], 4: [(time(8), time(12))]})
ALWAYS = Calendar(BERLIN, dict.fromkeys(range(7), ((time(0), time(0)),)))


def at(text):
    moment = datetime.fromisoformat(f"2027-{text}")
    return (moment if moment.tzinfo else moment.replace(tzinfo=BERLIN)).astimezone(UTC)


@pytest.mark.parametrize(
    ("start", "duration", "calendar", "due"),
    [
        ("01-04 17:00", "PT4H", None, "01-04 21:00"),
        ("01-04 17:00", "-P3D", None, "01-01 17:00"),
        ("01-04 17:00", "p1w", None, "01-11 17:00"),
        ("01-31 09:00", "P1M", None, "02-28 09:00"),
        ("01-04 09:00", "P0.5Y1DT1M1,5S", None, "07-05 09:01:01.5"),
        ("01-04 09:00", "P1.5D", None, "01-05 21:00"),
        ("03-27 12:00", "P1D", None, "03-28 12:00"),
        ("03-27 12:00", "PT24H", None, "03-28 13:00"),
        ("03-27 02:30", "P1D", None, "03-28 03:00"),
        ("10-30 02:30", "P1D", None, "10-31 02:30+02:00"),
        ("10-31 02:30+01:00", "PT10M", None, "10-31 02:40+01:00"),
        ("01-04 17:00", "PT4H", OFFICE, "01-05 11:00"),
        ("01-05 11:00", "-PT4H", OFFICE, "01-04 17:00"),
        ("01-04 17:00", "PT1H", OFFICE, "01-04 18:00"),
        ("01-09 12:00", "PT1H", OFFICE, "01-11 09:00"),
        ("01-09 12:00", "PT0S", OFFICE, "01-09 12:00"),
        ("01-08 17:00", "P1D", OFFICE, "01-11 17:00"),
        ("01-12 10:00", "P2D", OFFICE, "01-15 10:00"),
        ("01-15 10:00", "-P2D", OFFICE, "01-12 10:00"),
        ("01-09 12:00", "P1D", OFFICE, "01-11 18:00"),
        ("01-04 19:00", "P2D", OFFICE, "01-06 18:00"),
        ("01-04 07:00", "P1D", OFFICE, "01-04 18:00"),
        ("01-11 00:00", "-P3D", OFFICE, "01-06 08:00"),
        ("01-04 16:00", "P1.5DT1H", OFFICE, "01-06 12:00"),
        ("01-04 10:00", "P1W", OFFICE, "01-11 10:00"),
        ("01-04 11:00", "PT2H", SPLIT, "01-04 14:00"),
        ("01-04 14:00", "-PT2H", SPLIT, "01-04 11:00"),
        ("01-04 16:00", "P1D", SPLIT, "01-08 12:00"),
        ("03-27 12:00", "PT24H", ALWAYS, "03-28 13:00"),
        ("10-30 12:00", "PT24H", ALWAYS, "10-31 11:00"),
        ("01-11 00:00", "-P3D", ALWAYS, "01-08 00:00"),
    ],
)
def test_when_a_timer_is_due(start, duration, calendar, due):
    found = add(at(start), Duration.parse(duration), calendar, UTC if calendar else BERLIN)
    assert (found, found.tzinfo) == (at(due), UTC)


@settings(max_examples=60)
@given(st.integers(0, 7 * 48), st.integers(1, 40), st.sampled_from([1, -1]), st.sampled_from([OFFICE, SPLIT, ALWAYS]))
def test_working_hours_agree_with_counting_half_hours(offset, halves, sign, calendar):
    half = timedelta(minutes=30)
    start = moment = at("03-24 00:00") + offset * half
    counted = 0
    while counted < halves:
        middle = (moment + sign * half / 2).astimezone(BERLIN)
        hours = calendar.hours.get(middle.weekday(), ())
        counted += any(opens <= middle.time() and (middle.time() < end or end == time(0)) for opens, end in hours)
        moment += sign * half
    assert add(start, Duration.parse(f"{'-' if sign < 0 else ''}PT{halves * 30}M"), calendar, UTC) == moment


def test_a_duration_knows_its_sign_and_source():
    assert (Duration.parse(" -P3D ").source, Duration.parse("-P3D").negative) == ("-P3D", True)
    assert (Duration.parse("-PT0S").zero, Duration.parse("-PT0S").negative) == (True, False)
    assert not Duration.parse("PT0.001S").zero


@pytest.mark.parametrize("text", ["", "P", "PT", "P1DT", "2 days", "P4H", "P-1D", "P0.5M", "P101Y", f"P{'9' * 5000}D"])
def test_a_bad_duration_is_refused(text):
    with pytest.raises(ValueError, match=r"ISO 8601|part of a month|100 years"):
        Duration.parse(text)


def test_overlapping_hours_count_once_and_backward_ones_are_refused():
    calendar = Calendar(BERLIN, {0: [(time(8), time(12)), (time(9), time(10)), (time(11), time(13))]})
    assert add(at("01-04 08:00"), Duration.parse("PT6H"), calendar, UTC) == at("01-11 09:00")
    with pytest.raises(ValueError, match="22:00 to 06:00"):
        Calendar(BERLIN, {0: [(time(22), time(6))]})


@pytest.mark.parametrize("duration", ["P1D", "-PT1H"])
def test_a_calendar_without_working_time_is_an_error_not_a_hang(duration):
    class EveryDay:
        def __contains__(self, day):
            return True

    with pytest.raises(ValueError, match="no working hours"):
        Calendar(BERLIN, {0: []})
    with pytest.raises(ValueError, match="too little working time"):
        add(at("01-04 08:00"), Duration.parse(duration), Calendar(BERLIN, OFFICE.hours, EveryDay()), UTC)


@pytest.mark.parametrize("calendar", [None, OFFICE])
@pytest.mark.parametrize(("year", "duration"), [(9999, "P1Y"), (9999, "P400D"), (1, "-PT9000H")])
def test_a_result_out_of_range_is_an_error(year, duration, calendar):
    with pytest.raises(ValueError, match="range of dates"):
        add(datetime(year, 6, 1, tzinfo=UTC), Duration.parse(duration), calendar, BERLIN)


@pytest.mark.parametrize(
    ("cron", "after", "times"),
    [
        ("0 9 * * mon", "01-04 09:00", ["01-11 09:00", "01-18 09:00"]),
        ("0 0 L * *", "01-04 09:00", ["01-31 00:00", "02-28 00:00"]),
        ("30 2 * * *", "03-27 12:00", ["03-28 03:00", "03-29 02:30"]),
        ("*/30 * * * *", "03-28 01:00", ["03-28 01:30", "03-28 03:00", "03-28 03:30"]),
        ("30 2 * * *", "10-30 12:00", ["10-31 02:30+02:00", "11-01 02:30"]),
        ("30 2 * * *", "10-31 02:10+01:00", ["11-01 02:30"]),
        ("30 * * * *", "10-31 01:45", ["10-31 02:30+02:00", "10-31 03:30"]),
    ],
)
def test_a_cron_time_fires_exactly_once(cron, after, times):
    check_cron(cron)
    moment = at(after)
    for expected in times:
        moment = next_cron(cron, moment, BERLIN)
        assert (moment, moment.tzinfo) == (at(expected), UTC)


@pytest.mark.parametrize(
    "text", ["", "@daily", "* * * * * *", "61 * * * *", "*/0 * * * *", "0 0 30 2 *", "0 0 */31 * 1#2"]
)
def test_a_bad_cron_schedule_is_refused(text):
    with pytest.raises(ValueError, match=r"five fields|not a cron schedule|never fires"):
        check_cron(text)
