"""What shows only in a transaction that really commits."""

from contextlib import nullcontext
from decimal import Decimal
from functools import partial

import pytest
from django.db import connection, transaction
from django.utils import timezone

from tests.support import xml
from tests.support.races import together
from tests.support.supplier import act
from tests.support.world import approve, current, events, refused
from workflows import engine
from workflows.definitions.models import Trigger
from workflows.jobs.runner import drain
from workflows.runtime import actions, staffing, transactions, triggers
from workflows.runtime.models import FailedStart, Instance

pytestmark = pytest.mark.usefixtures("transactional_db")

GATE = xml.approval("gate", xml.user("manager"))


def sql(text, **attributes):
    return xml.node("sql", "Action", xml.element("Payload", text), ActionType="ExecuteSql", **attributes)


PAY = sql("INSERT INTO payment (vendor) VALUES (@vendor)")


def query(text):
    with connection.cursor() as cursor:
        cursor.execute(text)
        return [value for (value,) in cursor.fetchall()] if cursor.description else None


@pytest.fixture
def payments():
    query("CREATE TABLE vendor (id int PRIMARY KEY)")
    query("INSERT INTO vendor VALUES (1)")
    query("CREATE TABLE payment (vendor int REFERENCES vendor DEFERRABLE INITIALLY DEFERRED, note text)")
    yield lambda: query("SELECT vendor FROM payment")
    query("DROP TABLE payment")
    query("DROP TABLE vendor")


def outcomes(results):
    return [getattr(each, "code", None) or each.status for each in results]


def test_a_broken_foreign_key_refuses_only_its_own_decision(office, payments):
    runs = [office.start(xml.chain(GATE, PAY), {"vendor": vendor}) for vendor in (1, 1, 99, 1)]
    with refused("step_failed", "(?i)foreign key"):
        approve(runs[2], "gate", office.manager)
    items = [{"instance": run.id, "node": "gate", "decision": "Approve"} for run in runs]
    assert outcomes(engine.decide_many(items, user=office.manager)) == ["Completed"] * 2 + ["step_failed", "Completed"]
    assert (payments(), current(runs[2]).nodes) == ([1, 1, 1], ["gate"])


def test_a_start_that_breaks_a_foreign_key_is_kept(office, payments):
    office.publish(xml.chain(PAY))
    results = engine.start_many("Flow", [{"context": {"vendor": vendor}} for vendor in (1, 99)], user=office.alice)
    assert (outcomes(results), payments(), FailedStart.objects.count()) == (["Completed", "step_failed"], [1], 1)


@pytest.mark.parametrize("headers", [{}, {"Idempotency-Key": "k"}])
@pytest.mark.parametrize("step", [PAY, sql("INSERT INTO vendor VALUES (1)")])
def test_a_broken_key_is_no_server_error(office, payments, client, headers, step):
    run = office.start(xml.chain(GATE, step), {"vendor": 99})
    client.force_login(office.manager)
    body = {"node": "gate", "decision": "Approve"}
    answer = client.post(f"/api/v1/workflow/instances/{run.id}/approve", body, "application/json", headers=headers)
    assert (answer.status_code, answer.json()["code"], current(run).nodes) == (422, "step_failed", ["gate"])


@pytest.mark.only_on("postgresql")
@pytest.mark.parametrize("within", [nullcontext, transaction.atomic])
def test_sql_runs_before_its_request_is_written(office, payments, within):
    query("CREATE TEMPORARY VIEW approval AS SELECT status FROM signoff_runtime_instance")
    run = office.start(xml.chain(GATE, sql("INSERT INTO payment (note) SELECT status FROM approval")))
    with within():
        approve(run, "gate", office.manager)
    query("DROP VIEW approval")
    assert query("SELECT note FROM payment") == ["Active"]


@pytest.mark.only_on("postgresql")
@pytest.mark.parametrize("kind", ["json", "jsonb"])
def test_numbers_in_a_json_result_stay_exact(office, kind):
    run = office.start(xml.chain(sql(f"SELECT '[12345678901234567.89]'::{kind} AS totals", SaveAs="found")))
    assert run.context["found"] == {"totals": [Decimal("12345678901234567.89")]}


@pytest.mark.only_on("postgresql")
def test_a_start_joins_a_transaction_without_autocommit(office):
    office.publish(xml.chain(GATE))
    transaction.set_autocommit(False)
    try:
        assert engine.start("Flow", user=office.alice).nodes == ["gate"]
    finally:
        transaction.rollback()
        transaction.set_autocommit(True)
    assert not Instance.objects.exists()


def test_an_action_may_deactivate_whoever_has_just_approved(office, supplier, monkeypatch):
    def offboard(call):
        office.manager.is_active = False
        office.manager.save()

    monkeypatch.setitem(actions.functions, "Book", offboard)
    source = xml.chain(GATE, act("offboard", "Book"))
    run, other = office.start(source), office.start(source)
    assert approve(run, "gate", office.manager).status == "Completed"
    assert [incident.code for incident in current(other).incidents] == ["nobody_eligible"]
    staffing.check()
    assert current(run).incidents == []


def test_an_action_that_calls_the_engine_on_its_own_request_is_told_so(office, supplier, monkeypatch):
    run = office.start(xml.chain(GATE, act("note", "Book")))
    monkeypatch.setitem(actions.functions, "Book", lambda call: engine.comment(run.id, "Booked", user=engine.SYSTEM))
    with refused("step_failed", "its own call"):
        approve(run, "gate", office.manager)
    assert engine.cancel(run.id, user=office.alice).status == "Cancelled"


def test_what_an_action_puts_off_until_the_commit_may_call_the_engine(office, supplier, monkeypatch):
    run = office.start(xml.chain(GATE, act("note", "Book")))
    later = partial(engine.comment, run.id, "Booked", user=engine.SYSTEM)
    monkeypatch.setitem(actions.functions, "Book", lambda call: transaction.on_commit(later))
    assert approve(run, "gate", office.manager).status == "Completed"
    assert len(events(run, "commented")) == 1


@pytest.mark.parametrize("within", [nullcontext, transactions.around_calls])
def test_a_callback_that_fails_after_the_commit_refuses_and_repeats_nothing(
    office, payments, supplier, monkeypatch, caplog, within
):
    broken = partial(query, "INSERT INTO vendor VALUES (1)")
    monkeypatch.setitem(actions.functions, "Book", lambda call: transaction.on_commit(broken))
    office.publish(xml.chain(PAY, act("note", "Book")))
    with within():
        results = engine.start_many("Flow", [{"context": {"vendor": 1}}] * 2, user=office.alice)
    assert (outcomes(results), payments(), FailedStart.objects.count()) == (["Completed"] * 2, [1, 1], 0)
    assert "failed after the commit" in caplog.text


def test_a_scheduled_start_that_breaks_a_foreign_key_takes_its_turn_and_is_kept(office, payments):
    office.publish(xml.chain(sql("INSERT INTO payment (vendor) VALUES (99)"), start='<Trigger Cron="0 0 1 * *"/>'))
    Trigger.objects.update(next_at=timezone.now())
    triggers.fire_due(), triggers.fire_due()
    assert (FailedStart.objects.count(), Instance.objects.count()) == (1, 0)


@pytest.mark.only_on("postgresql")
def test_in_a_transaction_of_signoffs_own_a_broken_key_still_refuses_one_item(office, payments, client):
    runs = [office.start(xml.chain(GATE, PAY), {"vendor": vendor}) for vendor in (1, 99, 1)]
    client.force_login(office.manager)
    body = {"items": [{"task": run.tasks[0].id, "decision": "Approve"} for run in runs]}
    answer = client.post("/api/v1/workflow/tasks/decide", body, "application/json", headers={"Idempotency-Key": "k"})
    assert ([bool(item["problem"]) for item in answer.json()["results"]], payments()) == ([False, True, False], [1, 1])


def test_a_start_that_failed_three_times_is_retried_once(office, payments):
    office.publish(xml.chain(PAY))
    for _ in range(3):
        with refused("step_failed"):
            engine.start("Flow", entity_id=7, context={"vendor": 2}, user=office.alice)
    query("INSERT INTO vendor VALUES (2)")
    first, *others = FailedStart.objects.order_by("failed_at")
    run = engine.retry_start(first.pk, user=office.admin)
    for other in others:
        with refused("already_retried", run.id):
            engine.retry_start(other.pk, user=office.admin)
    assert (payments(), {str(each.retried_as) for each in FailedStart.objects.all()}) == ([2], {run.id})


def test_two_failed_starts_that_are_retried_in_the_same_instant_pay_once(office, payments, slow_step):
    office.publish(xml.chain(PAY))
    engine.start_many("Flow", [{"entity_id": 7, "context": {"vendor": 2}}] * 2, user=office.alice)
    query("INSERT INTO vendor VALUES (2)")
    results = together(*(partial(engine.retry_start, each.pk, user=office.admin) for each in FailedStart.objects.all()))
    assert (results.count("already_retried"), payments()) == (1, [2])


def test_a_rival_that_paid_by_sql_counts_even_when_cancelled_at_a_later_gate(office, payments, supplier):
    source = xml.chain(act("ask", "Order"), GATE, PAY, xml.approval("receipt", xml.user("finance")))
    supplier.errors = [engine.Permanent("no answer")]
    failed = office.start(source, {"vendor": 1}, entity_id=7)
    drain()
    rival = office.start(source, {"vendor": 1}, entity_id=7)
    drain()
    engine.cancel(approve(rival, "gate", office.manager).id, user=office.alice)
    with refused("conflict", rival.id):
        engine.resume(failed.id, user=office.admin)
