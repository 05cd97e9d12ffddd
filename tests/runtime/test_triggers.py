from datetime import UTC, datetime

from tests.support import xml
from tests.support.world import refused
from workflows import engine
from workflows.audit.models import Change
from workflows.jobs.runner import run_service
from workflows.runtime.models import FailedStart, Instance


def listener(name="Flow", fields="", **trigger):
    return xml.chain(
        xml.standard("work", "Role", "Finance"), name=name, fields=fields, start=xml.element("Trigger", **trigger)
    )


def test_an_event_starts_the_companys_workflows_whose_trigger_applies(office, rival):
    office.publish(listener("All", Event="Hired"))
    office.publish(listener("Staff", Event="hired", When="@type != 'Contractor'"))
    office.publish(listener("Other", Event="Left"))
    rival.publish(listener("Theirs", Event="Hired"))

    def emit(kind):
        runs = engine.emit("Hired", data={"type": kind}, entity_id=kind, company=office.company, user=engine.SYSTEM)
        return [run.workflow for run in runs]

    assert (emit("Employee"), emit("Contractor")) == (["All", "Staff"], ["All"])
    assert Instance.objects.count() == 3


def test_a_repeated_event_starts_nothing_more(office):
    office.publish(listener(Event="Hired"))
    engine.emit("Hired", entity_id=1, user=engine.SYSTEM)
    again = engine.emit("Hired", entity_id=1, user=engine.SYSTEM)
    assert (again, again.refused["Flow"].code) == ([], "already_running")


def test_an_update_event_carries_its_changes(office):
    office.publish(listener(Event="Updated", When="@Changes.salary IS NOT NULL"))
    assert not engine.emit("Updated", changes={"name": {"new": "B"}}, user=engine.SYSTEM)
    assert engine.emit("Updated", changes={"salary": {"new": 2}}, user=engine.SYSTEM)


def test_an_event_needs_the_right_to_start_all_that_listen(office):
    office.publish(listener("Open", Event="Hired"))
    office.publish(listener("Closed", Event="Hired").replace(' StartableBy="Everyone"', ""))
    with refused("forbidden"):
        engine.emit("Hired", user=office.alice)
    assert not Instance.objects.exists()


def test_a_start_that_fails_is_kept_and_can_be_tried_again_once(office):
    office.publish(listener(Event="Hired", fields='<Field Name="name"/>'))
    emitted = engine.emit("Hired", data={"name": "Kim", "desk": 4}, entity_id="e-1", user=engine.SYSTEM)
    key = emitted.refused["Flow"].extra["failed_start"]
    assert "desk" in FailedStart.objects.get(pk=key).error

    with refused("not_found"):
        engine.retry_start(key, user=office.alice)
    with refused("invalid"):
        engine.retry_start(key, user=office.admin)
    office.publish(listener(Event="Hired", fields='<Field Name="name"/><Field Name="desk" Type="Integer"/>'))
    run = engine.retry_start(key, user=office.admin, reason="Desk is a field now")
    why = engine.audit(run.id, user=office.admin)[-1]
    assert (why.actor, why.comment) == ("admin", "Desk is a field now")
    assert (run.entity_id, run.context, run.retry_of) == ("e-1", {"name": "Kim", "desk": 4}, key)
    with refused("already_retried"):
        engine.retry_start(key, user=office.admin)


def test_the_reason_is_kept_when_a_retried_event_starts_nothing(office):
    office.publish(listener(Event="Hired", fields='<Field Name="name"/>'))
    key = engine.emit("Hired", data={"desk": 4}, user=engine.SYSTEM).refused["Flow"].extra["failed_start"]
    office.publish(listener(Event="Left"))
    assert engine.retry_start(key, user=office.admin, reason="Clearing up") is None
    change = Change.objects.get(type="start_retried")
    assert (change.actor, "Clearing up" in change.detail) == ("admin", True)


def test_a_schedule_starts_once_in_the_companys_time(office, time_machine):
    office.company.time_zone = "Europe/Amsterdam"
    office.company.save()
    time_machine.move_to(datetime(2027, 1, 4, 7, tzinfo=UTC))
    office.publish(listener(Cron="0 9 * * *"))

    def count_at(day, hour):
        time_machine.move_to(datetime(2027, 1, day, hour, 1, tzinfo=UTC))
        run_service("signoff.cron")
        return Instance.objects.count()

    # Three days without a worker make one start.
    assert [count_at(4, 7), count_at(4, 8), count_at(4, 9), count_at(7, 12), count_at(7, 13)] == [0, 1, 1, 2, 2]
