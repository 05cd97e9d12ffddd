import pytest

from tests.support import xml
from tests.support.world import approve, holders, refused
from workflows import engine
from workflows.runtime import inbox

EITHER = pytest.mark.parametrize(("one", "other"), [("legal", "security"), ("security", "legal")])


@pytest.fixture
def run(office):
    office.hire("legal", "Legal"), office.hire("security", "Security")
    return office.start(xml.example("contract.xml"), {"party": "Initech", "value": 12_000})


def test_it_takes_both(office, run):
    assert holders(run) == ["Legal", "Security"]
    assert approve(run, "security", office.security).nodes == ["legal"]
    assert approve(run, "legal", office.legal).flow_status == "Approved"


@EITHER
def test_a_rejection_closes_the_other_task(office, run, one, other):
    run = engine.decide(run.id, one, decision="Reject", comment="No", user=getattr(office, one))
    assert (run.status, run.flow_status) == ("Completed", "Rejected")
    assert {task.node: task.status for task in run.tasks} == {one: "Rejected", other: "Cancelled"}
    assert not inbox.tasks(getattr(office, other))


@EITHER
def test_sending_back_closes_the_other_task(office, run, one, other):
    old = next(task.id for task in run.open_tasks if task.node == other)
    run = engine.transition(run.id, "Send back", node=one, comment="Clause 4", user=getattr(office, one))
    assert holders(run) == ["alice"]
    assert holders(engine.transition(run.id, "Resubmit", user=office.alice)) == ["Legal", "Security"]
    with refused("stale"):
        engine.decide(task=old, decision="Approve", user=getattr(office, other))


def test_an_approval_does_not_outlast_a_revision(office, run):
    approve(run, "legal", office.legal)
    engine.transition(run.id, "Send back", comment="Clause 4", user=office.security)
    engine.transition(run.id, "Resubmit", data={"value": 90_000}, user=office.alice)
    assert approve(run, "security", office.security).nodes == ["legal"]
