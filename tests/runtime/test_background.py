"""Delays, a host's actions, failure and what comes after it."""

from django.contrib.auth.models import Group

from tests.support import xml
from tests.support.supplier import act
from tests.support.world import approve, current, events, refused
from workflows import engine
from workflows.definitions import publishing
from workflows.jobs.models import Job
from workflows.jobs.runner import drain
from workflows.runtime.models import Instance


def failed(office, supplier):
    supplier.errors = [engine.Permanent("No stock")]
    run = office.start(xml.chain(act("order", "Order", "{{what}} {{IsRetry}} {{RetriedBy}}")), {"what": "desk"})
    drain()
    return current(run)


def test_a_delay_waits_and_then_goes_on(office, wait):
    run = office.start(xml.chain(xml.node("pause", "Delay", Duration="PT2H")))
    wait(hours=1)
    assert current(run).nodes == ["pause"]
    wait(hours=1, seconds=1)
    assert (current(run).status, Job.objects.count()) == ("Completed", 0)


def test_an_awaited_action_is_tried_again_under_one_id_and_saves_its_result(office, supplier, wait):
    supplier.errors = [engine.Passing("Busy")]
    run = office.start(xml.chain(act("order", "Order", SaveAs="order")))
    assert (run.nodes, supplier.calls) == (["order"], [])
    drain()
    assert current(run).nodes == ["order"]
    wait(minutes=1)
    assert (current(run).status, current(run).context) == ("Completed", {"order": {"number": 2}})
    assert supplier.calls[0] == supplier.calls[1]


def test_a_caller_cannot_supply_a_saved_result(office, supplier):
    with refused("invalid"):
        office.start(xml.chain(act("order", "Order", SaveAs="order")), {"order": {"number": 1}})


def test_an_inline_action_that_fails_undoes_the_whole_call(office, supplier):
    run = office.start(xml.chain(xml.approval("gate", xml.user("manager")), act("book", "Book")))
    supplier.meanwhile, supplier.errors = lambda: Group.objects.create(name="Written"), [ValueError("Ledger closed")]
    with refused("step_failed", "Ledger closed"):
        approve(run, "gate", office.manager)
    assert (current(run).nodes, events(run, "decided")) == (["gate"], [])
    assert approve(run, "gate", office.manager).status == "Completed"
    assert Group.objects.filter(name="Written").count() == 1


def test_in_a_batch_it_undoes_only_its_own_item(office, supplier):
    source = xml.chain(xml.approval("gate", xml.user("manager")), act("book", "Book", "{{name}}"))
    runs = [office.start(source, {"name": name}) for name in ("one", "bad", "two")]

    def book():
        Group.objects.create(name=f"Written {supplier.texts[-1]}")
        if supplier.texts[-1] == "bad":
            raise ValueError("Ledger closed")

    supplier.meanwhile = book
    engine.decide_many([{"task": run.open_tasks[0].id, "decision": "Approve"} for run in runs], user=office.manager)
    assert [current(run).status for run in runs] == ["Completed", "Active", "Completed"]
    assert {group.name for group in Group.objects.filter(name__startswith="Written")} == {"Written one", "Written two"}


def test_a_step_that_runs_out_of_tries_fails_the_instance_until_it_is_resumed(office, supplier, wait):
    supplier.errors = [OSError("Down"), OSError("Still down")]
    run = office.start(xml.chain(act("order", "Order")))
    drain()
    wait(minutes=1)
    assert (current(run).status, current(run).error) == ("Failed", "OSError: Still down")

    with refused("forbidden"):
        engine.resume(run.id, user=office.alice)
    assert engine.resume(run.id, user=office.admin).status == "Active"
    drain()
    assert current(run).status == "Completed"
    assert len(set(supplier.calls)) == 1


def test_a_retry_is_a_new_instance_and_happens_once(office, supplier):
    run = failed(office, supplier)
    again = engine.retry(run.id, user=office.admin)
    drain()

    assert (again.initiator, again.retry_of, current(run).retried_as) == ("alice", run.id, again.id)
    assert (current(run).status, current(again).status) == ("Failed", "Completed")
    assert supplier.texts[-1] == "desk true admin"
    for call in (engine.retry, engine.resume):
        with refused("already_retried"):
            call(run.id, user=office.admin)
    with refused("not_failed"):
        engine.retry(again.id, user=office.admin)


def test_a_retry_needs_an_active_workflow_and_a_recent_failure(office, supplier, wait):
    run, definition = failed(office, supplier), office.company.definitions.get()
    publishing.update(definition=definition, user=None, is_active=False)
    with refused("not_active"):
        engine.retry(run.id, user=office.admin)
    publishing.update(definition=definition, user=None, is_active=True)
    wait(days=7, minutes=1)
    with refused("conflict", "7 days"):
        engine.retry(run.id, user=office.admin)
    assert (current(run).retried_as, Instance.objects.count()) == (None, 1)


def test_a_queued_action_that_dies_leaves_the_flow_alone(office, supplier):
    supplier.errors = [engine.Permanent("No such address")]
    run = office.start(xml.chain(act("tell", "Tell")))
    drain()
    assert current(run).status == "Completed"
    assert events(run, "action_failed")[0].data["error"] == "No such address"
    assert Job.objects.get().died_at


def test_cancel_stops_waiting_jobs(office, supplier, wait):
    run = office.start(
        xml.chain(act("tell", "Tell"), xml.node("pause", "Delay", Duration="PT1H"), act("order", "Order"))
    )
    engine.cancel(run.id, user=office.alice)
    wait(hours=2)
    assert (supplier.calls, Job.objects.count(), current(run).status) == ([], 0, "Cancelled")


def test_cancel_undoes_finished_steps_last_first(office, supplier):
    steps = act("a", "Book", undo="undo a"), act("b", "Order", undo="undo {{b.number}}", SaveAs="b"), xml.standard("w")
    run = office.start(xml.chain(*steps, act("c", "Order", undo="undo c")))
    drain()
    engine.cancel(run.id, user=office.alice)
    drain()
    assert supplier.texts == ["a", "b", "undo 2", "undo a"]
    assert [event.node for event in events(run, "compensated")] == ["b", "a"]


def test_a_step_in_flight_at_the_cancel_moves_nothing_and_is_undone(office, supplier):
    run = office.start(xml.chain(act("a", "Order", undo="undo {{a.number}}", SaveAs="a"), act("b", "Order")))
    supplier.meanwhile = lambda: len(supplier.calls) == 1 and engine.cancel(run.id, user=office.alice)
    drain()
    assert (supplier.texts, current(run).status) == (["a", "undo 1"], "Cancelled")


def test_a_failed_request_cannot_be_resumed_once_its_entity_has_been_requested_again(office, supplier):
    source, supplier.errors = xml.chain(act("pay", "Order")), [engine.Permanent("Bank closed")]
    first = office.start(source, entity_id=7)
    drain()
    second = office.start(source, entity_id=7)
    with refused("already_running"):
        engine.resume(first.id, user=office.admin)
    drain()
    with refused("conflict", second.id):
        engine.resume(first.id, user=office.admin)
    drain()
    assert (current(first).status, current(second).status, len(supplier.calls)) == ("Failed", "Completed", 2)


def test_a_message_on_the_way_to_an_end_still_knows_the_assignee(office, supplier):
    told = []
    engine.action("Tell", mode=engine.Mode.QUEUED)(lambda call: told.extend(call.audience("Assignee")[0].roles))
    run = office.start(xml.chain(xml.standard("work", "Role", "Finance"), act("tell", "Tell")))
    engine.transition(run.id, "Done", user=office.finance)
    drain()
    assert told == ["Finance"]


def test_a_payment_that_needed_no_approval_is_not_repeated_by_a_correction(office, supplier):
    run = office.start(xml.chain(act("pay", "Order"), xml.standard("file")), {"amount": 9})
    drain()
    with refused("conflict", "already acted"):
        engine.update(run.id, {"amount": 8}, user=office.admin)


def test_a_batch_of_delays_takes_any_offset(office):
    office.publish(xml.chain(xml.node("pause", "Delay", Until="@at")))
    runs = engine.start_many("Flow", [{"context": {"at": "2999-01-01T00:00:00+22:00"}}] * 8, user=office.alice)
    assert [run.nodes for run in runs] == [["pause"]] * 8
