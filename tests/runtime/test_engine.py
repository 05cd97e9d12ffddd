"""The Python API, through the database."""

from decimal import Decimal

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.utils import translation

from tests.support import xml
from tests.support.world import approve, current, events, holders, refused
from workflows import engine
from workflows.definitions import publishing
from workflows.jobs.models import Job
from workflows.runtime import inbox
from workflows.runtime.models import Instance, Task


def test_a_purchase_goes_past_the_manager_and_finance(office):
    run = office.purchase(entity_id=7)
    assert (run.workflow, run.company, run.initiator) == ("PurchaseApproval", "acme", "alice")
    assert (run.entity_type, run.entity_id, run.flow_status, run.nodes) == ("Purchase", "7", "Submitted", ["manager"])
    assert run.context == {"title": "Desk", "amount": 5000, "department": None}

    assert holders(approve(run, "manager", office.manager, comment="Fine")) == ["Finance"]
    run = approve(run, "finance", office.finance)

    assert (run.status, run.flow_status, run.nodes, run.incidents) == ("Completed", "Approved", [], [])
    assert [(t.node, t.status, t.user, t.role) for t in run.tasks] == [
        ("manager", "Approved", "manager", None),
        ("finance", "Approved", "finance", "Finance"),
    ]
    assert [(e.actor, e.node, e.decision, e.comment) for e in events(run, "decided")] == [
        ("manager", "manager", "Approve", "Fine"),
        ("finance", "finance", "Approve", ""),
    ]
    assert [event.seq for event in events(run)] == list(range(1, len(events(run)) + 1))
    assert vars(current(run)).items() >= {k: v for k, v in vars(run).items() if k != "tasks"}.items()


def test_amounts_stay_exact(office):
    run = office.purchase(amount="1000.0000000000000001")
    assert run.nodes == ["manager"]
    assert current(run).context["amount"] == Decimal("1000.0000000000000001")
    assert current(office.purchase(amount=0.1)).context["amount"] == Decimal("0.1")


@pytest.mark.parametrize("by_task", [False, True])
def test_a_second_click_is_already_decided(office, by_task):
    run = office.purchase()
    for user in (office.manager, office.finance):
        task = current(run).open_tasks[0]
        where = {"task": task.id} if by_task else {"instance": run.id, "node": task.node}
        engine.decide(decision="Approve", user=user, **where)
        with refused("already_decided"):
            engine.decide(decision="Approve", user=user, **where)
    assert len(events(run, "decided")) == 2


def test_a_requester_who_holds_the_role_neither_sees_nor_decides_the_task(office):
    run = office.purchase(500, user=office.hire("clerk", "Finance"))
    assert not inbox.tasks(office.clerk)
    assert [str(task.pk) for task in inbox.tasks(office.finance)] == [run.open_tasks[0].id]
    with refused("self_approval"):
        approve(run, "finance", office.clerk)
    with refused("self_approval"):
        approve(run, "finance", office.grant(office.clerk, "manage"), override_reason="Urgent")


def test_one_click_covers_neighbouring_steps_only(office):
    people = ["manager", "manager", "finance", "manager"]
    steps = [xml.approval(f"n{i}", xml.user(name), SkipIfApproved="true") for i, name in enumerate(people)]
    run = approve(office.start(xml.chain(*steps)), "n0", office.manager)
    assert run.nodes == ["n2"]
    assert approve(run, "n2", office.finance).nodes == ["n3"]


def test_a_resubmitted_request_is_a_fresh_round(office):
    run = office.purchase()
    old = run.open_tasks[0].id
    engine.transition(run.id, "Send back", comment="Cheaper, please", user=office.manager)
    run = engine.transition(run.id, "Resubmit", data={"amount": 4000}, user=office.alice)

    with refused("stale"):
        engine.decide(task=old, decision="Approve", user=office.manager)
    assert run.open_tasks[0].id != old
    assert events(run, "values_changed")[0].data["changes"] == {"amount": {"old": 5000, "new": 4000}}
    assert engine.decide(task=run.open_tasks[0].id, decision="Approve", user=office.manager).nodes == ["finance"]


def test_a_deleted_approver_keeps_their_decisions_and_leaves_an_incident(office):
    decided, waiting = office.purchase(), office.purchase()
    approve(decided, "manager", office.manager)
    office.manager.delete()

    assert [event.actor for event in events(decided, "decided")] == ["manager"]
    assert current(decided).tasks[0].user == "manager"
    (incident,) = current(waiting).incidents
    assert "manager" in incident.message

    waiting = engine.reassign(incident.task, "director", user=office.admin, reason="Left")
    assert (waiting.incidents, holders(waiting)) == ([], ["director"])
    assert approve(waiting, "manager", office.director).nodes == ["finance"]


def test_no_approver_is_an_incident(office):
    run = office.purchase(user=office.director)
    assert (run.status, run.nodes) == ("Active", ["manager"])
    assert [incident.message for incident in run.incidents] == ["director has no manager."]
    assert Instance.objects.get().has_incident


def test_cancelling_empties_the_inboxes_and_keeps_the_record(office):
    run = office.purchase()
    with refused("forbidden"):
        engine.cancel(run.id, user=office.manager)
    run = engine.cancel(run.id, reason="Duplicate", user=office.alice)

    assert (run.status, [task.status for task in run.tasks]) == ("Cancelled", ["Cancelled"])
    assert not inbox.tasks(office.manager)
    assert engine.audit(run.id, user=office.manager)[-1].comment == "Duplicate"
    with refused("not_active"):
        approve(run, "manager", office.manager)


@pytest.mark.parametrize(("amount", "roles"), [("24999.99", ["Finance"]), ("25000.00", ["Finance", "Directors"])])
def test_an_amount_on_the_threshold_takes_the_stage(office, amount, roles):
    assert holders(approve(office.purchase(amount), "manager", office.manager)) == roles


def test_companies_with_the_same_names_keep_to_their_own(office, rival):
    rival.hire("greg")
    ours = office.purchase(500)
    rival.publish(xml.gate(xml.role("Finance")).replace('Name="Flow"', 'Name="PurchaseApproval"'))
    theirs = engine.start("PurchaseApproval", user=rival.greg)

    assert (ours.company, ours.nodes, theirs.company, theirs.nodes) == ("acme", ["finance"], "globex", ["gate"])
    assert [str(task.instance_id) for task in inbox.tasks(rival.gloria)] == [theirs.id]
    with refused("not_found"):
        approve(ours, "finance", rival.gloria)
    with refused("not_found"):
        engine.start("PurchaseApproval", user=rival.greg, company="acme")
    with refused("ambiguous"):
        engine.start("PurchaseApproval", user=engine.SYSTEM)
    assert office.start(xml.gate(xml.user("gloria"))).incidents


def test_an_instance_stays_on_its_version(office):
    old = office.start(xml.gate(xml.user("manager")))
    new = office.start(xml.gate(xml.user("finance")))
    assert old.version_hash != new.version_hash
    publishing.update(definition=office.company.definitions.get(), user=None, is_active=False)

    with refused("not_active"):
        engine.start("Flow", user=office.alice)
    assert approve(old, "gate", office.manager).status == "Completed"


def test_an_entity_has_one_active_instance(office):
    first = office.purchase(entity_id=7)
    with refused("already_running"):
        office.purchase(entity_id="7", entity_type="purchase")
    assert engine.transition_entity("Purchase", 7, "Recall", user=office.alice).nodes == ["rework"]
    assert [run.id for run in engine.find("Purchase", 7, user=office.alice)] == [first.id]
    assert engine.find("Purchase", 7, user=office.finance) == []

    engine.cancel(first.id, user=office.alice)
    assert office.purchase(entity_id=7).status == "Active"


def test_allow_concurrent_lifts_that(office):
    source = xml.chain(xml.standard("work"), AllowConcurrent="true")
    office.start(source, entity_type="Order", entity_id=1), office.start(source, entity_type="Order", entity_id=1)
    with refused("ambiguous"):
        engine.transition_entity("Order", 1, "Done", user=office.alice)


def test_a_call_rolls_back_with_its_callers_transaction(office):
    run = office.purchase()
    jobs = Job.objects.count()
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        approve(run, "manager", office.manager)
        office.purchase()
        raise ZeroDivisionError
    assert (Instance.objects.count(), Task.objects.count(), Job.objects.count()) == (1, 1, jobs)
    assert (current(run).nodes, events(run, "decided")) == (["manager"], [])


def test_system_starts_for_others_and_never_votes(office):
    run = office.purchase(user=engine.SYSTEM, initiator="alice")
    assert (run.initiator, holders(run)) == ("alice", ["manager"])
    with refused("forbidden"):
        approve(run, "manager", engine.SYSTEM, override_reason="Trust me")


def test_whoever_starts_for_another_needs_the_right_and_cannot_approve(office):
    with refused("forbidden"):
        office.purchase(500, user=office.finance, initiator=office.alice)
    run = office.purchase(500, user=office.grant(office.finance, "manage"), initiator=office.alice)
    with refused("self_approval"):
        approve(run, "finance", office.finance)


def test_starting_without_startable_by_needs_the_permission(office):
    source = xml.gate(xml.user("manager")).replace(' StartableBy="Everyone"', "")
    with refused("forbidden"):
        office.start(source)
    assert office.start(source, user=office.grant(office.alice, "start")).status == "Active"


def test_an_override_needs_a_reason_and_is_recorded(office):
    run = office.purchase()
    with refused("forbidden"):
        approve(run, "manager", office.admin)
    approve(run, "manager", office.admin, override_reason="On leave")
    (decided,) = events(run, "decided")
    assert (decided.actor, decided.data["override"], decided.data["user"]) == ("admin", True, "manager")
    assert decided.data["override_reason"] == "On leave"


def test_a_claim_takes_a_task_out_of_the_queue_until_it_is_released(office):
    colleague, task = office.hire("colleague", "Finance"), office.purchase(500).open_tasks[0].id
    assert holders(engine.claim(task, user=office.finance)) == ["finance"]
    assert not inbox.tasks(colleague)
    with refused("already_claimed"):
        engine.decide(task=task, decision="Approve", user=colleague)
    engine.release(task, user=office.finance)
    assert engine.decide(task=task, decision="Approve", user=colleague).status == "Completed"


def test_an_added_approver_is_waited_for(office):
    run = office.purchase()
    engine.add_approver(run.id, "manager", approver=office.director, user=office.manager)
    assert approve(run, "manager", office.manager).nodes == ["manager"]
    assert approve(run, "manager", office.director).nodes == ["finance"]


def test_a_corrected_value_goes_round_again(office):
    run = approve(office.purchase(), "manager", office.manager)
    with refused("forbidden"):
        engine.update(run.id, {"amount": 90_000}, user=office.alice)
    assert engine.update(run.id, {"amount": "5000.00"}, user=engine.SYSTEM).nodes == ["finance"]
    run = engine.update(run.id, {"amount": 90_000}, reason="Typo", user=office.admin)
    assert (run.nodes, run.context["amount"]) == (["manager"], 90_000)


def test_choices_are_what_each_person_can_do(office):
    run = office.purchase()

    def labels(user, **options):
        return [choice.label for choice in engine.choices(run.id, user=user, **options)]

    assert labels(office.manager) == ["Approve", "Reject", "Send back"]
    assert labels(office.alice) == ["Recall"]
    assert labels(office.admin) == []
    assert labels(office.admin, override=True) == ["Approve", "Reject", "Send back", "Recall"]


def test_a_batch_gives_a_result_for_each_item(office):
    office.publish(xml.example("purchase.xml"))
    good = {"title": "Desk", "amount": 5000}
    items = [
        {"context": good, "entity_id": 1},
        {"context": {}},
        {"context": good, "entity_id": 1},
        5,
        {"context": good},
    ]
    first, invalid, twin, junk, last = engine.start_many("PurchaseApproval", items, user=office.alice)
    assert [invalid.code, twin.code, junk.code] == ["invalid", "already_running", "invalid"]

    decision = {"node": "manager", "decision": "Approve"}
    items = [{"instance": key, **decision} for key in (last.id, first.id, last.id, "nonsense")]
    results = engine.decide_many(items, user=office.manager)
    assert [getattr(result, "code", None) for result in results] == [None, None, "already_decided", "not_found"]
    assert current(first).nodes == current(last).nodes == ["finance"]
    with refused("too_large", "1000"):
        engine.decide_many([decision] * 1001, user=office.manager)


def test_nobody_is_not_a_user(office):
    run = office.purchase()
    for user in (None, AnonymousUser(), "manager", office.manager.pk):
        with refused("unauthenticated"):
            approve(run, "manager", user)
    office.manager.is_active = False
    office.manager.save()
    with refused("not_found"):
        approve(run, "manager", office.manager)


def test_arguments_of_any_kind_get_a_refusal(office):
    run = office.purchase()
    junk = ["\0", "\ud800", "x" * 20_000, 10**5000, float("nan"), [1], {"\0": 1}, {1: object()}, object(), b"x"]
    start = {"workflow": "PurchaseApproval", "context": {"title": "Desk", "amount": 1}, "user": office.alice}
    decide = {"instance": run.id, "node": "manager", "decision": "Approve", "user": office.manager}
    calls = [
        (engine.start, start, "workflow context entity_id entity_type company initiator"),
        (engine.decide, decide, "instance node decision task comment data override_reason"),
        (engine.transition, {"instance": run.id, "label": "Recall", "user": office.alice}, "label node data"),
        (engine.reassign, {"task": run.open_tasks[0].id, "to": "finance", "user": office.admin}, "task to reason"),
        (engine.emit, {"event": "Hired", "user": office.alice}, "event entity_id company"),
    ]
    for call, given, names in calls:
        for name in names.split():
            for value in junk:
                with pytest.raises(engine.Refused):
                    call(**given | {name: value})
    assert (Instance.objects.count(), current(run).nodes) == (1, ["manager"])


def test_rows_change_only_through_the_engine(office):
    office.purchase()
    for row in (Instance.objects.get(), Task.objects.get()):
        for change in (row.save, row.delete):
            with pytest.raises(TypeError):
                change()


@pytest.mark.parametrize(("site", "actor", "text"), [("en", "nl", "5 March"), ("nl", "en", "5 maart")])
def test_a_date_is_written_in_the_sites_language_whoever_acts(office, settings, site, actor, text):
    settings.LANGUAGE_CODE = site
    payload = """<Payload><Set Name="day" Value="{{formatDate '2028-03-05' 'D MMMM'}}"/></Payload>"""
    with translation.override(actor):
        run = office.start(xml.chain(xml.node("note", "Action", payload, ActionType="SetVariables")))
    assert run.context["day"] == text
