from datetime import UTC, datetime, time

from tests.support.world import refused
from tests.support.xml import approval, edge, element, gate, user, workflow
from workflows.core import commands
from workflows.core.calendars import Calendar


def sla(**attributes):
    return element("Sla", **{"Duration": "P2D"} | attributes)


def test_each_timer_fires_once(start):
    run = start(gate(user("a"), sla=sla(RemindAfter="P1D")))
    counts = [(run.wait(hours=16).count("reminded"), run.count("breached")) for _ in range(5)]
    assert counts == [(0, 0), (1, 0), (1, 1), (1, 1), (1, 1)]
    assert run.state.sla_at is None


def test_missed_reminders_come_as_one(start):
    run = start(gate(user("a"), sla=sla(RemindEvery="PT1H")))
    assert run.wait(hours=10).wait(minutes=59).count("reminded") == 1
    assert run.wait(minutes=1).count("reminded") == 2


def test_no_reminder_after_the_decision(start):
    run = start(gate(user("a"), sla=sla(RemindAfter="P1D"))).approve("a")
    assert run.wait(days=9).last.events == []


def test_escalation_adds_people_and_the_holder_may_still_decide(start):
    flow = gate(user("manager"), sla=sla(EscalateTo="AssigneeManager"))
    run = start(flow)
    with refused("forbidden"):
        run.approve("director")
    assert run.wait(days=2).approve("director").at == "approved"
    assert start(flow).wait(days=2).approve("manager").at == "approved"


def test_on_breach_is_for_the_sla_alone(start):
    edges = [edge("start", "gate"), edge("gate", "approved", "Approve"), edge("gate", "rejected", "Reject")]
    edges.append(edge("gate", "rejected", "Expire", By="System", FlowStatus="Expired"))
    run = start(workflow([approval("gate", user("a"), sla=sla(OnBreach="Expire"))], edges))
    with refused("forbidden"):
        run.take(None, "Expire")
    (job,) = run.wait(days=2).last.jobs
    assert run.do(None, commands.Report(job=job.number, node="gate", proceed=True)).state.flow_status == "Expired"


def test_four_working_hours_from_monday_five_are_due_on_tuesday_at_eleven(start, world):
    run = start(gate(user("a"), sla=sla(Duration="PT4H", Calendar="Office")))
    assert "no calendar 'Office'" in run.incidents[0]
    world.calendars["Office"] = Calendar(UTC, {day: [(time(8), time(18))] for day in range(5)}, ())
    run.wait(hours=8).do("admin", commands.Resume())
    assert (run.state.sla_at, run.incidents) == (datetime(2027, 1, 5, 11, tzinfo=UTC), [])
