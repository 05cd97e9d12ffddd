"""What is paid is what was approved, and it is paid, or undone, once."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.invoices import invoices  # noqa: F401
from tests.support.supplier import act
from tests.support.world import approve, current, events, refused
from tests.support.xml import approval, chain, element, gate, node, standard, user
from workflows import engine
from workflows.directory import cover
from workflows.directory.models import Membership
from workflows.jobs.runner import drain
from workflows.runtime import inbox, staffing

BINDING = '<Binding Table="invoice" StatusColumn="status" TenantColumn="company_id" Fields="total"/>'
CANCELLING = BINDING.replace("/>", ' CancelStatus="Void"/>')
TOTAL = '<Field Name="total" Type="Decimal" Required="true" Min="0"/>'
GATE, FILE = approval("gate", user("manager")), standard("file", "Role", "Finance")
PAY = act("pay", "Order", "pay {{total}}")


@pytest.fixture
def rows(office, invoices):  # noqa: F811
    invoices.objects.create(id=7, company_id=office.company.pk, total=900)
    return invoices.objects


def approved(office, *steps, binding=BINDING):
    source = chain(GATE, *steps, fields=TOTAL, start=binding)
    run = office.start(source.replace('Label="Approve"', 'Label="Approve" FlowStatus="Approved"'), entity_id=7)
    return approve(run, "gate", office.manager)


def codes(run):
    return [incident.code for incident in current(run).incidents]


@pytest.mark.parametrize(
    "binding", [BINDING, '<Binding Model="shop.Invoice" StatusField="status" Shared="true" Fields="total"/>']
)
def test_a_record_that_changes_before_the_first_try_goes_round_again_unpaid(office, rows, supplier, binding):
    run = approved(office, PAY, binding=binding)
    rows.update(total=90000)
    drain()
    assert (supplier.calls, current(run).nodes, current(run).flow_status) == ([], ["gate"], "")
    assert rows.get().status == "Draft"
    approve(run, "gate", office.manager)
    drain()
    assert (len(supplier.calls), current(run).status, rows.get().status) == (1, "Completed", "Approved")


@pytest.mark.parametrize("type", ["Order", "Tell"])
def test_a_change_between_two_tries_holds_the_step_until_the_record_is_restored(office, rows, supplier, wait, type):
    supplier.errors = [engine.Passing("down")]
    run = approved(office, act("pay", type))
    drain()
    rows.update(total=90000)
    wait(hours=1)
    staffing.check()
    wait(hours=1)
    assert (len(supplier.calls), codes(run), current(run).context) == (1, ["record_changed"], {"total": 900})
    rows.update(total=900)
    staffing.check()
    drain()
    assert (current(run).status, len(supplier.calls), len(set(supplier.calls))) == ("Completed", 2, 1)


def test_a_hosts_queued_action_does_not_act_on_a_record_that_has_changed(office, rows, supplier):
    run = approved(office, act("pay", "Tell", "pay {{total}}"))
    rows.update(total=90000)
    drain()
    assert (supplier.calls, current(run).nodes, rows.get().status) == ([], ["gate"], "Draft")
    approve(run, "gate", office.manager)
    drain()
    assert ([text.removesuffix(".00") for text in supplier.texts], current(run).status) == (["pay 90000"], "Completed")


def test_a_hosts_queued_action_that_gives_up_fails_a_request_with_bound_fields(office, rows, supplier):
    supplier.errors = [engine.Permanent("no answer")]
    run = approved(office, act("pay", "Tell"))
    drain()
    assert current(run).status == "Failed"
    engine.resume(run.id, user=office.admin)
    drain()
    assert (current(run).status, len(supplier.calls), len(set(supplier.calls))) == ("Completed", 2, 1)


def test_a_message_does_not_hold_up_a_request_with_bound_fields(office, rows):
    payload = "<Payload><To>Initiator</To><Message>Approved</Message></Payload>"
    assert approved(office, node("tell", "Action", payload, ActionType="AppNotification")).status == "Completed"


@pytest.mark.parametrize(
    ("binding", "status"),
    [(BINDING, "Approved"), (CANCELLING, "Void"), (CANCELLING.replace('Fields="total"', ""), "Void")],
)
def test_a_cancel_writes_the_status_that_the_binding_names(office, rows, binding, status):
    source = chain(GATE, FILE, fields=TOTAL, start=binding)
    source = source.replace('Label="Approve"', 'Label="Approve" FlowStatus="Approved"')
    run = approve(office.start(source, {"total": 900}, entity_id=7), "gate", office.manager)
    engine.cancel(run.id, user=office.alice)
    assert rows.get().status == status


def test_a_cancel_does_not_hide_that_the_record_was_paid(office, rows, supplier):
    run = approved(office, PAY, FILE, binding=CANCELLING)
    drain()
    engine.cancel(run.id, user=office.alice)
    assert rows.get().status == "Approved"


def test_cancelling_a_duplicate_leaves_a_paid_record_as_it_is(office, rows, supplier):
    approved(office, PAY, binding=CANCELLING)
    drain()
    duplicate = engine.start("Flow", entity_id=7, user=office.alice)
    engine.cancel(duplicate.id, user=office.alice)
    assert (rows.get().status, len(events(duplicate, "record_missing"))) == ("Approved", 1)


def test_a_cancel_leaves_a_status_that_somebody_else_has_written(office, rows):
    run = approved(office, FILE, binding=CANCELLING)
    rows.update(status="Paid")
    assert (engine.cancel(run.id, user=office.alice).status, rows.get().status) == ("Cancelled", "Paid")


@pytest.mark.only_on("postgresql")
def test_a_record_that_refuses_the_status_does_not_stop_a_cancel(office, rows):
    run = approved(office, FILE, binding=CANCELLING.replace("Void", "Too long " * 20))
    assert (engine.cancel(run.id, user=office.alice).status, rows.get().status) == ("Cancelled", "Approved")
    assert len(events(run, "record_missing")) == 1


@pytest.mark.parametrize("go_on", [engine.resume, engine.retry])
@pytest.mark.parametrize("later", ["completed", "cancelled when paid", "cancelled at its gate"])
def test_a_failed_payment_does_not_go_on_once_a_later_request_has_paid(office, rows, supplier, go_on, later):
    supplier.errors = [engine.Permanent("no answer")]
    failed = approved(office, PAY, FILE)
    drain()
    again = engine.start("Flow", entity_id=7, user=office.alice)
    if later != "cancelled at its gate":
        approve(again, "gate", office.manager)
        drain()
    if later == "completed":
        engine.transition(again.id, "Done", user=office.finance)
    else:
        engine.cancel(again.id, user=office.alice)
    if later == "cancelled at its gate":
        assert go_on(failed.id, user=office.admin).status == "Active"
    else:
        with refused("conflict", again.id):
            go_on(failed.id, user=office.admin)
        assert (current(failed).status, current(failed).retried_as) == ("Failed", None)


@pytest.mark.parametrize("go_on", [engine.resume, engine.retry])
def test_the_live_version_too_says_whether_an_entity_is_for_one_request(office, supplier, go_on):
    supplier.errors = [engine.Permanent("no answer")]
    failed = office.start(chain(act("pay", "Order"), AllowConcurrent="true"), entity_id=7)
    drain()
    office.start(chain(act("pay", "Order")), entity_id=7)
    drain()
    with refused("conflict", "requested again"):
        go_on(failed.id, user=office.admin)


def test_a_retry_does_not_repeat_a_payment_that_succeeded(office, rows, supplier):
    supplier.meanwhile = lambda: len(supplier.calls) == 2 and supplier.errors.append(engine.Permanent("no answer"))
    run = approved(office, PAY, act("tell", "Order"))
    drain()
    with refused("conflict", "“pay” has already acted"):
        engine.retry(run.id, user=office.admin)
    engine.resume(run.id, user=office.admin)
    drain()
    assert (current(run).status, sum("pay" in text for text in supplier.texts)) == ("Completed", 1)


def test_a_retried_request_leaves_its_queued_steps_to_its_successor(office, supplier, wait):
    errors = {"pay": engine.Passing("later"), "tell": engine.Permanent("no answer")}
    supplier.meanwhile = lambda: supplier.errors.extend(filter(None, [errors.pop(supplier.texts[-1], None)]))
    run = office.start(chain(act("pay", "Tell"), act("tell", "Order")))
    drain()
    engine.retry(run.id, user=office.admin)
    wait(hours=1)
    assert (supplier.texts.count("pay"), len(events(run, "action_skipped"))) == (2, 1)


def test_a_paid_record_is_not_voided_after_going_round_again(office, rows, supplier):
    source = chain(GATE, PAY, FILE, fields=TOTAL, start=CANCELLING).replace(
        'From="start"', 'From="start" FlowStatus="Sent"'
    )
    run = approve(office.start(source, entity_id=7), "gate", office.manager)
    drain()
    rows.update(total=901)
    with refused("stale"):
        engine.transition(run.id, "Done", user=office.finance)
    engine.resume(run.id, user=office.admin)
    assert (engine.cancel(run.id, user=office.alice).status, rows.get().status) == ("Cancelled", "Sent")


def test_cancelling_a_failed_request_leaves_the_record_to_the_one_after_it(office, rows, supplier):
    supplier.errors = [engine.Permanent("no answer")]
    source = chain(act("ask", "Order"), GATE, fields=TOTAL, start=CANCELLING)
    failed = office.start(source, entity_id=7)
    drain()
    engine.cancel(failed.id, user=office.admin)
    assert rows.get().status == "Draft"


def test_a_request_whose_record_is_gone_can_be_cancelled(office, rows):
    run = approved(office, FILE, binding=CANCELLING)
    rows.all().delete()
    assert engine.cancel(run.id, user=office.alice).status == "Cancelled"
    assert [event.data["status"] for event in events(run, "record_missing")] == ["Void"]


def test_a_change_while_the_step_runs_does_not_repeat_it(office, rows, supplier):
    supplier.meanwhile = lambda: rows.update(total=90000)
    run = approved(office, PAY)
    drain()
    assert (current(run).nodes, codes(run)) == (["pay"], ["record_changed"])
    rows.update(total=900)
    engine.resume(run.id, user=office.admin)
    drain()
    assert (current(run).status, len(supplier.calls)) == ("Completed", 1)


def test_after_a_payment_only_resume_sends_a_changed_record_round_again(office, rows, supplier):
    run = approved(office, PAY, FILE)
    drain()
    rows.update(total=90000)
    for _ in range(2):
        with refused("stale"):
            engine.transition(run.id, "Done", user=office.finance)
    (raised,) = events(run, "incident_raised")
    assert raised.data["changes"] == {"total": {"old": 900, "new": 90000}}
    assert "“pay”" in raised.data["message"]
    run = engine.resume(run.id, user=office.admin)
    assert (run.nodes, run.incidents, run.context, rows.get().status) == (["gate"], [], {"total": 90000}, "Draft")


def test_resuming_a_failure_does_not_pass_for_knowing_of_a_change(office, rows, supplier):
    supplier.errors = [engine.Permanent("no answer")]
    run = approved(office, PAY)
    drain()
    rows.update(total=90000)
    engine.resume(run.id, user=office.admin)
    drain()
    assert (len(supplier.calls), current(run).nodes, codes(run)) == (1, ["pay"], ["record_changed"])


@pytest.mark.parametrize("spoil", [{"total": -1}, {"company_id": None}])
def test_a_record_that_is_invalid_or_gone_is_an_incident(office, rows, spoil):
    run = approved(office, FILE)
    rows.update(**spoil)
    with refused("stale"):
        engine.transition(run.id, "Done", user=office.finance)
    assert codes(run) == ["record_unusable"]
    with refused("stale"):
        engine.resume(run.id, user=office.admin)
    rows.update(total=900, company_id=office.company.pk)
    assert engine.transition(run.id, "Done", user=office.finance).status == "Completed"


@pytest.mark.parametrize("type", ["Order", "Tell", "Book"])
def test_a_hosts_action_rules_out_starting_again(office, supplier, type):
    source = chain(GATE, act("pay", type), FILE)
    run = approve(office.start(source), "gate", office.manager)
    with refused("conflict"):
        engine.update(run.id, {"title": "Desk"}, user=office.admin)
    drain()
    office.publish(source + "\n<!-- 2 -->")
    with refused("conflict") as caught:
        engine.migrate(run.id, mapping={"file": "start"}, user=office.admin)
    assert "“pay”" in caught.value.detail


def test_a_trigger_tests_the_record_and_not_the_sender(office, rows):
    office.publish(chain(GATE, fields=TOTAL, start=BINDING + '<Trigger Event="Saved" When="@total > 1000"/>'))

    def emit(total):
        return engine.emit("Saved", data={"total": total}, entity_id=7, company=office.company, user=engine.SYSTEM)

    assert emit(5000) == []
    rows.update(total=90000)
    assert [run.context for run in emit(5)] == [{"total": 90000}]


def test_a_stand_in_is_told_that_their_own_limit_falls_short(office):
    Membership.objects.filter(user=office.manager).update(approval_limit=100000)
    run = office.start(gate(element("Approver", Type="Manager", UpTo="@total")), {"total": 90000})
    intern, today = office.hire("intern"), timezone.now().date()
    days = {"starts_on": today - timedelta(1), "ends_on": today + timedelta(1)}
    cover.arrange(company=office.company, user=office.manager, stand_in=intern, by=office.manager, **days)
    assert "approval limit" in inbox.over_limit(inbox.tasks(intern).get(), intern)
    Membership.objects.filter(user=intern).update(approval_limit=90000)
    assert approve(run, "gate", intern).status == "Completed"


def test_a_step_that_finishes_after_the_cancel_sets_no_second_worker_undoing(office, supplier):
    run = office.start(chain(act("a", "Order", undo="undo a"), act("b", "Order", undo="undo b"), standard("wait")))
    meanwhile = {"b": lambda: engine.cancel(run.id, user=office.alice), "undo b": drain}
    supplier.meanwhile = lambda: meanwhile.pop(supplier.texts[-1], list)()
    drain()
    assert supplier.texts == ["a", "b", "undo b", "undo a"]


def test_a_step_that_finishes_after_the_undoing_is_undone_too(office, supplier):
    run = office.start(chain(act("a", "Order", undo="undo a"), act("b", "Order", undo="undo b"), standard("wait")))
    meanwhile = {"b": lambda: (engine.cancel(run.id, user=office.alice), drain())}
    supplier.meanwhile = lambda: meanwhile.pop(supplier.texts[-1], list)()
    drain()
    assert supplier.texts == ["a", "b", "undo a", "undo b"]
