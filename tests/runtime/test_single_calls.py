"""On PostgreSQL a single call reads without its lock, and asks about people ahead. Neither may show in a result."""

from contextlib import nullcontext

import pytest
from django.db import connection, transaction

from tests.support import xml
from tests.support.races import together
from tests.support.world import approve, current, events
from workflows import engine
from workflows.audit import journal
from workflows.core import machine
from workflows.directory.models import Membership
from workflows.jobs.models import Job
from workflows.runtime import actions
from workflows.runtime.models import Instance, Task

pytestmark = [pytest.mark.only_on("postgresql"), pytest.mark.usefixtures("transactional_db")]

GATE = xml.approval("gate", xml.role("Finance"))


def sql(text):
    return xml.node("sql", "Action", xml.element("Payload", text), ActionType="ExecuteSql")


PAY = sql("INSERT INTO payment VALUES (1)")
BOOK = xml.node("book", "Action", xml.element("Payload", "it"), ActionType="Book")


@pytest.fixture
def payments():
    def count():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM payment")
            return cursor.fetchone()[0]

    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE payment (amount int CHECK (amount > 0))")
    yield count
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE payment")


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs a call on another connection, between the next call's read and its step."""
    step, rivals = machine.step, []

    def late(turn, command):
        if rivals:
            together(rivals.pop())
        return step(turn, command)

    monkeypatch.setattr(machine, "step", late)
    return rivals.append


@pytest.mark.parametrize("after", [[], [xml.standard("file")], [PAY], [BOOK], [PAY, BOOK]])
def test_the_loser_of_a_race_leaves_nothing(office, supplier, payments, meanwhile, after):
    run, left = office.start(xml.chain(GATE, *after)), []

    def rows():
        return Task.objects.count(), Job.objects.count(), len(journal.read(run.id))

    meanwhile(lambda: (engine.cancel(run.id, user=office.alice), left.append(rows())))
    with pytest.raises(engine.Refused) as refusal:
        approve(run, "gate", office.finance)
    assert (refusal.value.code, current(run).status) == ("not_active", "Cancelled")
    assert (left, payments(), supplier.calls) == ([rows()], 0, [])


def test_a_call_that_a_comment_overtakes_is_done_once(office, payments, meanwhile):
    run = office.start(xml.chain(GATE, PAY))
    meanwhile(lambda: engine.comment(run.id, "Soon, please", user=office.alice))
    assert approve(run, "gate", office.finance).status == "Completed"
    assert [event.type for event in events(run, "commented", "decided")] == ["commented", "decided"]
    assert (payments(), journal.verify(run.id, Instance.objects.get().head)) == (1, None)


def test_a_write_without_an_entry_is_not_overwritten(office, meanwhile):
    """As erasure makes."""
    run = office.start(xml.chain(GATE))
    state = Instance.objects.get().state
    meanwhile(lambda: Instance.objects.update(state=state.replace("alice", "erased")))
    assert approve(run, "gate", office.finance).initiator == current(run).initiator == "erased"


def test_a_refusal_is_about_the_request_as_it_is_by_then(office, meanwhile):
    run = office.purchase()
    meanwhile(lambda: approve(run, "manager", office.manager))
    assert approve(run, "finance", office.finance).status == "Completed"


def test_sql_that_fails_undoes_the_decision_and_names_its_step(office, payments):
    run = office.start(xml.chain(GATE, sql("INSERT INTO payment VALUES (1); INSERT INTO payment VALUES (0)")))
    with pytest.raises(engine.Refused, match="sql") as refusal:
        approve(run, "gate", office.finance)
    assert (refusal.value.code, current(run).nodes, payments()) == ("step_failed", ["gate"], 0)


def test_sql_is_dropped_with_a_decision_that_is_refused_further_on(office, payments):
    broken = xml.node(
        "set", "Action", "<Payload><Set Name='x' Value='{{divide 1 parts}}'/></Payload>", ActionType="SetVariables"
    )
    run = office.start(xml.chain(GATE, PAY, broken), {"parts": 0})
    with pytest.raises(engine.Refused):
        approve(run, "gate", office.finance)
    assert (current(run).nodes, payments()) == (["gate"], 0)


def test_the_time_limit_ends_with_the_call(office, payments):
    for within in (transaction.atomic, nullcontext):
        run = office.start(xml.chain(GATE, PAY))
        with within(), connection.cursor() as cursor:
            approve(run, "gate", office.finance)
            cursor.execute("SHOW statement_timeout")
            assert cursor.fetchone() == ("0",)


def test_people_are_as_the_directory_has_them_at_each_call(office, rival):
    source = xml.chain(xml.approval("first", xml.user("manager")), GATE)
    runs = [office.start(source) for _ in range(3)]
    assert [approve(run, "first", office.manager).incidents for run in runs[:2]] == [[], []]

    Membership.objects.get(user=office.finance).roles.clear()
    rival.hire("theirs", "Finance")
    assert [each.code for each in approve(runs[2], "first", office.manager).incidents] == ["nobody_eligible"]

    Membership.objects.filter(user=office.manager).update(company=rival.company)
    assert [each.code for each in office.start(source).incidents] == ["nobody_eligible"]


def test_a_gate_sees_what_an_action_of_the_same_call_did_to_the_directory(office, supplier, monkeypatch):
    source = xml.chain(xml.approval("first", xml.user("manager")), BOOK, GATE)
    assert not approve(office.start(source), "first", office.manager).incidents
    monkeypatch.setitem(
        actions.functions, "Book", lambda call: Membership.objects.get(user=office.finance).roles.clear()
    )
    assert approve(office.start(source), "first", office.manager).incidents
