from datetime import UTC, date, datetime, time

import pytest

from workflows.core.calendars import Duration, add
from workflows.directory import calendars
from workflows.directory.models import Calendar


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("9-17", "09:00-17:00"),
        ("9.30 \u2013 17.45", "09:30-17:45"),
        ("0900-1730", "09:00-17:30"),
        ("830-1700", "08:30-17:00"),
        ("9 AM to 5:30 p.m.", "09:00-17:30"),
        ("9-5pm", "09:00-17:00"),
        ("1pm-5pm; 8h-12h", "08:00-12:00 13:00-17:00"),
        ("12am-12pm", "00:00-12:00"),
        ("00:00-06:00 and 22:00-24:00", "00:00-06:00 22:00-00:00"),
        ("Closed", ""),
    ],
)
def test_hours_as_people_type_them(typed, meant):
    assert calendars.hours(typed) == [tuple(map(time.fromisoformat, span.split("-"))) for span in meant.split()]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("9-5", "ends before it starts"),
        ("22:00-06:00", "split a night shift"),
        ("9-12, 1-5", "before or after noon"),
        ("7-11pm", "before or after noon"),
        *((typed, "not a span") for typed in ("9", "9-25", "9:60-17", "13pm-14pm", "24-24", "all day")),
    ],
)
def test_doubtful_hours_are_refused(typed, cause):
    with pytest.raises(ValueError, match=cause):
        calendars.hours(typed)


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("2027-12-24 Christmas Eve", 24, 24),
        ("\n 24.12.2027\n", 24, 24),
        ("December 24th, 2027: 100th birthday", 24, 24),
        ("2027-12-27 to 2027-12-31 closed", 27, 31),
        ("10/12/2027 - 13/12/2027", 10, 13),
        ("27 Dec 2027\u201331 Dec 2027", 27, 31),
    ],
)
def test_days_off_as_people_type_them(typed, first, last):
    assert calendars.days_off(typed) == [(date(2027, 12, first), date(2027, 12, last))]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("2027-01-04\n01/02/2027", "Line 2: .* two ways"),
        ("2027-12-31 to 2027-12-27", "ends before"),
        *(
            (typed, "not one date")
            for typed in (
                "Christmas",
                "2027-02-30",
                "2027-12-24, 2027-12-31",
                "2027-12-27 to 31",
                "2027-12-27 to Dec 31",
            )
        ),
    ],
)
def test_doubtful_days_off_are_refused(typed, cause):
    with pytest.raises(ValueError, match=cause):
        calendars.days_off(typed)


def test_a_deadline_skips_the_weekend_public_holidays_and_days_off(office, rival):
    office.company.time_zone = "Europe/Amsterdam"
    office.company.save()
    Calendar.objects.create(company=office.company, name="Head Office", country="NL", days_off="2027-04-26 Bridge day")
    calendar = calendars.find(office.company.pk, " head OFFICE")
    friday = datetime(2027, 4, 23, 14, tzinfo=UTC)
    # Tuesday is King's Day.
    assert add(friday, Duration.parse("PT2H"), calendar, UTC) == datetime(2027, 4, 28, 8, tzinfo=UTC)
    assert calendars.find(rival.company.pk, "Head Office") is None
    assert calendars.find(office.company.pk, "\x00") is None
