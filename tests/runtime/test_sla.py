from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from tests.support import xml
from tests.support.world import approve, current, events, refused
from workflows.directory.models import Calendar
from workflows.jobs.runner import drain, run_service
from workflows.runtime import inbox, sla


@pytest.fixture
def wait(time_machine):
    def wait(**time):
        time_machine.move_to(timezone.now() + timedelta(**time))
        assert run_service("signoff.sla")

    return wait


def timers(run):
    return [event.type for event in events(run, "reminded", "breached", "escalated")]


def test_an_overdue_approval_reminds_and_then_escalates(office, wait):
    run = office.purchase()
    wait(hours=23)
    assert timers(run) == []
    wait(hours=2)
    wait(hours=2)
    assert timers(run) == ["reminded"]
    with refused("not_found"):
        approve(run, "manager", office.director)

    wait(days=1)
    wait(days=1)
    assert timers(run) == ["reminded", "breached", "escalated"]
    assert inbox.tasks(office.director).count() == inbox.tasks(office.manager).count() == 1
    assert approve(run, "manager", office.director).nodes == ["finance"]
    assert not inbox.tasks(office.director)


def test_a_step_that_is_approved_in_time_has_no_reminder(office, wait):
    run = approve(office.purchase(), "manager", office.manager)
    wait(days=3)
    assert (timers(run), sla.due().count()) == ([], 0)


def test_on_breach_takes_its_transition(office, wait):
    source = xml.gate(xml.user("manager"), sla='<Sla Duration="PT1H" OnBreach="Reject"/>')
    run = office.start(source)
    wait(hours=1, seconds=1)
    drain()
    assert (current(run).status, current(run).flow_status, events(run, "decided")) == ("Completed", "Rejected", [])


def test_working_hours_carry_over_to_the_next_day(office, time_machine):
    Calendar.objects.create(company=office.company, name="Office", monday="08:00-18:00", tuesday="08:00-18:00")
    time_machine.move_to(datetime(2027, 1, 4, 17, tzinfo=UTC), tick=False)
    run = office.start(xml.gate(xml.user("manager"), sla='<Sla Duration="PT4H" Calendar="office"/>'))
    assert current(run).tasks[0].due_at == datetime(2027, 1, 5, 11, tzinfo=UTC)


@pytest.mark.parametrize("start", [datetime(2027, 3, 27, 1, 30, tzinfo=UTC), datetime(2027, 10, 30, 0, 30, tzinfo=UTC)])
def test_a_timer_in_the_hour_that_is_skipped_or_repeated_fires_once(office, time_machine, wait, start):
    office.company.time_zone = "Europe/Amsterdam"
    office.company.save()
    time_machine.move_to(start)  # Half past two there, a day before the clocks change.
    run = office.start(xml.gate(xml.user("manager"), sla='<Sla Duration="P1D"/>'))
    wait(hours=22)
    assert timers(run) == []
    for _ in range(8):
        wait(minutes=30)
    assert timers(run) == ["breached"]


def only_large():
    sla.sweep(sla.due().filter(entity_id="large"))


def test_a_host_replaces_the_policy(office, wait, settings):
    settings.SIGNOFF_SLA_POLICY = f"{__name__}.only_large"
    small, large = office.purchase(entity_id="small"), office.purchase(entity_id="large")
    wait(hours=25)
    assert (timers(small), timers(large)) == ([], ["reminded"])
