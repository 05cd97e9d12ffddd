import pytest

from tests.backoffice.staff import ACT, act, confirm, errors, preview, staff, url
from tests.support import supplier as steps
from tests.support import xml
from tests.support.world import approve, current, events, holders, refused
from workflows import engine
from workflows.jobs.models import Job
from workflows.jobs.runner import drain
from workflows.runtime.models import FailedStart, Instance


@pytest.fixture
def erin(office):
    return staff(office, "erin", "manage")


def last(run, type):
    event = events(run, type)[-1]
    return event.actor, event.comment


def test_a_preview_changes_nothing_and_one_refusal_leaves_the_others(office, erin):
    office.hire("bob", manager=office.manager)
    first, own = office.purchase(), office.purchase(user=office.bob)
    before = events(first), Job.objects.count()
    shown = preview(erin, "reassign", first, own, person="bob")
    assert "erin reassigned the task at “Manager” to bob" in shown.text
    assert errors(shown) == ["bob made or changed this request, and so cannot approve it."]
    assert (events(first), Job.objects.count()) == before
    confirm(erin, shown)
    assert [holders(current(run)) for run in (first, own)] == [["bob"], ["manager"]]
    assert last(first, "reassigned") == ("erin", "Agreed")


def test_nothing_is_done_without_a_reason_or_from_bad_input(office, erin):
    run = office.purchase()
    for bad in ({"reason": " "}, {"reason": "\x00"}, {"reason": "x" * 10_001}, {"target": ["\x00", "x:y"]}):
        assert preview(erin, "cancel", run, step="do", **bad).context["form"].errors
    for data in ({"action": "cancel", "id": "\x00"}, {"action": "delete", "id": run.id}, {}):
        assert erin.post(ACT, data).url.startswith(url("runtime_instance"))
    assert erin.get(ACT, preview(erin, "cancel", run).data | {"step": "do"}).status_code == 200
    assert current(run).status == "Active"


def test_an_override_is_recorded_as_one(office, erin):
    runs = [office.purchase() for _ in range(3)]
    for run, outcome in zip(runs, ("decide:Approve", "decide:Reject", "take:Send back"), strict=True):
        act(erin, "override", run, outcome=outcome)
        (event,) = events(run, "decided", "transitioned")
        assert (event.actor, event.data["override_reason"]) == ("erin", "Agreed")
    assert [current(run).flow_status for run in runs] == ["Submitted", "Rejected", "Returned"]
    theirs = office.start(xml.gate(xml.user("erin")))
    act(erin, "override", theirs, outcome="decide:Approve")
    assert last(theirs, "decided") == ("erin", "Agreed")
    own = office.start(xml.gate(xml.user("manager")), user=office.erin)
    assert "somebody else must decide" in errors(preview(erin, "override", own, outcome="decide:Approve"))[0]


@pytest.mark.parametrize("meanwhile", ["decided", "start field", "later field"])
def test_an_override_is_for_the_task_and_values_previewed(office, erin, meanwhile):
    fields = '<Field Name="amount" Type="Decimal"/><Field Name="account" AtStart="false"/>'
    gate = xml.gate(xml.user("manager", Order=1), xml.user("director", Order=2), fields=fields)
    run = office.start(gate, {"amount": 5})
    shown = preview(erin, "override", run, outcome="decide:Approve")
    if meanwhile == "decided":
        approve(run, "gate", office.manager)
    else:
        engine.update(run.id, {"amount": 9} if meanwhile == "start field" else {"account": "X"}, user=office.admin)
    assert "changed since you saw it" in errors(confirm(erin, shown))[0]
    assert "erin" not in [event.actor for event in events(run)]


def test_correcting_an_approved_value_reopens_the_approval(office, erin):
    run = approve(office.purchase(), "manager", office.manager)
    assert "ambiguous" in errors(preview(erin, "correct", run, key="amount", value="1,500"))[0]
    shown = preview(erin, "correct", run, key="amount", value="6000.50")
    assert "<del>5,000</del> → <ins>6,000.50</ins>" in shown.text
    confirm(erin, shown)
    assert (str(current(run).context["amount"]), holders(current(run))) == ("6000.50", ["manager"])
    assert last(run, "values_changed") == ("erin", "Agreed")


def test_without_fields_text_stays_text_and_the_rest_is_json(office, erin):
    run = office.start(xml.gate(xml.user("manager")), {"code": "007", "total": 5})
    for value in ("five", "[" * 5000, "1e999999999999999999999", '"\\ud800"'):
        assert errors(preview(erin, "correct", run, key="total", value=value))
    act(erin, "correct", run, key="code", value="8")
    act(erin, "correct", run, key="total", value="8")
    assert current(run).context == {"code": "8", "total": 8}


def test_failed_requests_are_resumed_retried_or_cancelled(office, erin, supplier):
    supplier.errors = [engine.Permanent("Out of stock")] * 3
    runs = [office.start(xml.chain(steps.act("order", "Order"))) for _ in range(3)]
    drain()
    assert "Out of stock" in erin.get(url("runtime_instance", "change", runs[0].id)).text
    assert preview(erin, "retry", runs[1]).context["done"]
    assert Instance.objects.count() == 3
    for run, action, event in zip(
        runs, ("resume", "retry", "cancel"), ("resumed", "retried", "cancelled"), strict=True
    ):
        act(erin, action, run)
        assert last(run, event) == ("erin", "Agreed")
    drain()
    successor = engine.get(current(runs[1]).retried_as, user=office.erin)
    assert [current(run).status for run in (*runs, successor)] == ["Completed", "Failed", "Cancelled", "Completed"]
    assert runs[1].id in erin.get(url("runtime_instance", "change", successor.id)).context["retry_of_url"]
    assert erin.get(ACT, {"action": "retry", "id": [run.id for run in runs]}).context["targets"] == []


def test_a_gate_without_approvers_is_given_one(office, erin):
    run = office.start(xml.gate(xml.user("manager", When="@amount > 9")), {"amount": 1})
    act(erin, "add", run, person="director")
    assert (holders(current(run)), current(run).incidents) == (["director"], [])


def test_migration_maps_steps_and_goes_to_the_version_previewed(office, erin):
    def version(key, approver):
        return xml.chain(xml.approval(key, xml.user(approver)))

    office.grant(office.erin, "publish")
    run = office.start(version("gate", "manager"))
    second = office.publish(version("review", "director")).versions.get(number=2)
    shown = preview(erin, "migrate", run, version=second.pk, **{"at:gate": "review"})
    assert current(run).version_hash == run.version_hash
    office.publish(version("review", "finance"))
    confirm(erin, shown)
    assert (current(run).version_hash, holders(current(run))) == (second.hash, ["director"])
    assert last(run, "migrated") == ("erin", "Agreed")


def test_an_action_can_take_all_that_match_the_list(office, erin):
    small, _large = office.purchase(10), office.purchase()
    form = erin.post(f"{ACT}?holder=Finance", {"action": "cancel", "all": "1"})
    assert [target.id for target, _ticked in form.context["targets"]] == [small.id]


def test_failed_starts_are_listed_and_retried_by_who_manages_them(office, rival, erin, supplier):
    supplier.errors = [RuntimeError("Ledger closed")] * 3
    for entity in "12":
        with refused("step_failed"):
            office.start(xml.chain(steps.act("book", "Book")), {"total": 3}, entity_id=entity)
    keys, address = list(FailedStart.objects.values_list("pk", flat=True)), url("runtime_failedstart")
    retry, page = {"action": "retry", "_selected_action": keys}, url("runtime_failedstart", "change", keys[0])
    rival.publish(xml.gate(xml.role("Finance")))
    gus = staff(rival, "gus", "manage")
    assert "Flow" not in gus.post(address, retry, follow=True).text
    assert (gus.post(page).status_code, staff(office, "vera", "view").post(page).status_code) == (404, 403)
    assert "&quot;total&quot;: 3" in erin.get(page).text
    assert "Give a reason" in erin.post(address, retry, follow=True).text
    answer = erin.post(address, retry | {"reason": "Ledger open"}, follow=True)
    assert [message.level_tag for message in answer.context["messages"]] == ["success", "error"]
    (left,) = erin.get(address, {"retried": "no"}).context["cl"].result_list
    erin.post(url("runtime_failedstart", "change", left.pk), {"reason": "Ledger open"})
    assert {engine.audit(each.pk, user=engine.SYSTEM)[-1].comment for each in Instance.objects.all()} == {"Ledger open"}
    assert (Instance.objects.count(), FailedStart.objects.filter(retried_at=None).count()) == (2, 0)
