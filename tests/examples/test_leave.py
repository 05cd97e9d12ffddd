from datetime import UTC, datetime

import pytest

from tests.support import xml
from tests.support.world import approve, events, refused
from workflows.directory.models import Calendar
from workflows.jobs.runner import run_service
from workflows.runtime import inbox


@pytest.fixture
def ask(office):
    Calendar.objects.create(company=office.company, name="Office")
    return lambda first, last: office.start(xml.example("leave.xml"), {"kind": "Holiday", "first": first, "last": last})


def test_the_end_must_follow_the_start(ask):
    with refused("invalid") as caught:
        ask("2027-03-08", "2027-03-05")
    assert caught.value.extra["errors"] == {"last": "The last day cannot come before the first."}
    assert ask("2027-03-08", "2027-03-08").nodes == ["manager"]


def test_after_two_working_days_the_managers_manager_may_decide(office, ask, time_machine):
    time_machine.move_to(datetime(2027, 1, 8, 10, tzinfo=UTC), tick=False)  # A Friday.
    run = ask("2027-03-08", "2027-03-12")

    def escalated_at(day, hour):
        time_machine.move_to(datetime(2027, 1, day, hour, tzinfo=UTC), tick=False)
        run_service("signoff.sla")
        return inbox.tasks(office.director).exists()

    assert [escalated_at(10, 12), escalated_at(12, 9), escalated_at(12, 10)] == [False, False, True]
    assert approve(run, "manager", office.director).flow_status == "Approved"
    assert events(run, "decided")[0].data["escalated"]
