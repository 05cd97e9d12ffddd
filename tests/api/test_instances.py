"""Starting and changing instances over HTTP."""

from decimal import Decimal

from tests.support import xml
from tests.support.supplier import act
from workflows import engine
from workflows.jobs.runner import drain


def test_a_purchase_is_started_sent_back_and_approved(shop, api):
    alice, manager, finance = api(shop.alice), api(shop.manager), api(shop.finance)
    started = alice.purchase(Decimal("12345678901234567.10"), entity_id=7)
    assert started.outcome == 201 and b'"amount":12345678901234567.10' in started.content
    run = started.body
    assert (run["company"], run["initiator"], run["entity_id"], run["nodes"]) == ("acme", "alice", "7", ["manager"])
    assert alice.purchase(entity_id="7").outcome == (409, "already_running")
    here = f"instances/{run['id']}"

    offered = manager.get(f"{here}/transitions").body["results"]
    assert [(each["label"], each["decision"]) for each in offered] == [
        ("Approve", "Approve"),
        ("Reject", "Reject"),
        ("Send back", None),
    ]
    assert manager.post(f"{here}/transition", label="Send back").outcome == (400, "comment_required")
    assert manager.post(f"{here}/transition", label="Send back", comment="Too much").body["nodes"] == ["rework"]
    again = alice.post(f"{here}/transition", label="Resubmit", data={"amount": 2000}).body

    assert manager.post(f"{here}/approve", task=run["tasks"][0]["id"], decision="Approve").outcome == (409, "stale")
    assert alice.post(f"{here}/approve", node="manager", decision="Approve").status_code == 403
    assert manager.post(f"{here}/approve", task=again["tasks"][-1]["id"], decision="approve").outcome == 200
    assert manager.post(f"{here}/approve", node="manager", decision="Approve").outcome == (409, "already_decided")
    done = finance.post(f"{here}/approve", node="finance", decision="Approve", comment="Fine").body
    assert (done["status"], done["flow_status"], done["nodes"]) == ("Completed", "Approved", [])
    assert alice.get(here).body.items() >= done.items()
    assert alice.post(f"{here}/cancel").outcome == (409, "not_active")

    trail = alice.get(f"{here}/audit").body["results"]
    assert [event["seq"] for event in trail] == list(range(1, len(trail) + 1))
    assert [(e["actor"], e["comment"]) for e in trail if e["type"] == "decided"] == [
        ("manager", ""),
        ("finance", "Fine"),
    ]
    first = alice.get(f"{here}/audit", limit=3).body
    assert first["results"] + alice.get(first["next"]).body["results"] == trail


def test_comments_corrections_extra_approvers_and_cancelling(shop, api):
    alice, manager, admin = api(shop.alice), api(shop.manager), api(shop.admin)
    here = f"instances/{shop.purchase().id}"
    assert manager.post(f"{here}/comments", text="Which desk?", question=True).outcome == 200
    assert alice.post(f"{here}/update", data={"amount": 1}).outcome == (403, "forbidden")
    assert admin.post(f"{here}/update", data={"amount": 6000}, reason="Typo").body["context"]["amount"] == 6000
    tasks = manager.post(f"{here}/approvers", node="manager", approver="director").body["tasks"]
    assert [task["user"] for task in tasks if task["status"] == "Pending"] == ["manager", "director"]
    override = {"task": tasks[-1]["id"], "decision": "Approve", "override_reason": "Ill"}
    assert admin.post(f"{here}/approve", override).outcome == (403, "self_approval")
    assert api(shop.grant(shop.hire("deputy"), "manage")).post(f"{here}/approve", override).outcome == 200
    assert manager.post(f"{here}/cancel").outcome == (403, "forbidden")
    assert alice.post(f"{here}/cancel", b"").body["status"] == "Cancelled"


def test_a_batch_answers_for_each_item(shop, api, settings):
    good = {"context": {"title": "Desk", "amount": 5}, "entity_id": 1}
    items = [good, {"context": {"title": "Desk"}}, good, {**good, "entity_id": 2, "initiator": "manager"}]
    results = api(shop.alice).post("instances/start-many", workflow="PurchaseApproval", items=items).body["results"]
    assert results[0]["instance"]["nodes"] == ["finance"]
    assert [each["problem"]["code"] for each in results[1:]] == ["invalid", "already_running", "forbidden"]
    settings.SIGNOFF_LIMITS = {"batch_items": 3}
    assert api(shop.alice).post("instances/start-many", workflow=1, items=items).outcome == (413, "too_large")


def test_naming_a_record_needs_the_start_permission(office, api):
    step = xml.node("sql", "Action", "<Payload>SELECT @EntityId</Payload>", ActionType="ExecuteSql")
    office.publish(xml.chain(step, start='<Trigger Event="Ping"/>'))
    alice = api(office.alice)
    assert alice.post("instances/start", workflow="Flow").outcome == 201
    assert alice.post("instances/start", workflow="Flow", entity_id=1).outcome == (403, "forbidden")
    assert alice.post("events", event="Ping", entity_id=1).outcome == (403, "forbidden")
    (item,) = alice.post("instances/start-many", workflow="Flow", items=[{"entity_id": 1}]).body["results"]
    assert item["problem"]["code"] == "forbidden"
    office.grant(office.alice, "start")
    assert alice.post("instances/start", workflow="Flow", entity_id=1).outcome == 201


def test_an_event_starts_what_listens_and_tells_of_what_could_not(office, api):
    hired = """<Trigger Event="Hired" When="@kind == 'staff'"/>"""
    office.publish(xml.chain(xml.standard("desk"), start=hired))
    office.publish(xml.chain(xml.standard("desk"), name="Strict", start=hired, fields='<Field Name="kind"/>'))
    alice = api(office.alice)
    assert alice.post("events", event="Hired", data={"kind": "guest"}).body == {"instances": [], "refused": {}}
    answer = alice.post("events", event="hired", data={"kind": "staff", "age": 7}, changes=["age"], entity_id="e").body
    assert [run["workflow"] for run in answer["instances"]] == ["Flow"]
    assert alice.ids("instances/failed-starts") == [answer["refused"]["Strict"]["failed_start"]]


def test_a_start_that_failed_is_listed_and_tried_again_once(office, api, supplier):
    office.publish(xml.chain(act("book", "Book")))
    supplier.errors = [engine.Refused("step_failed", "Closed")]
    alice = api(office.alice)
    failed = alice.post("instances/start", workflow="Flow", context={"n": 1})
    assert failed.outcome == (422, "step_failed") and alice.ids("instances") == []
    key = failed.body["failed_start"]
    assert alice.ids("instances/failed-starts", retried="false", workflow="Flow") == [key]
    assert api(office.finance).ids("instances/failed-starts") == []
    assert api(office.finance).post("instances/retry", failed_start=key).outcome == (404, "not_found")
    retried = alice.post("instances/retry", failed_start=key, reason="Mended")
    assert engine.audit(retried.body["id"], user=office.alice)[-1].comment == "Mended"
    assert (retried.outcome, retried.body["context"]) == (201, {"n": 1})
    assert alice.post("instances/retry", failed_start=key).outcome == (409, "already_retried")
    assert alice.ids("instances/failed-starts", retried="false") == []


def test_a_failed_instance_is_resumed_or_retried(office, api, supplier):
    supplier.errors = [engine.Permanent("No"), engine.Permanent("Still no")]
    run, admin = office.start(xml.chain(act("order", "Order"))), api(office.admin)
    assert admin.post(f"instances/{run.id}/retry").outcome == (409, "not_failed")
    drain()
    assert api(office.alice).post(f"instances/{run.id}/resume").outcome == (403, "forbidden")
    assert admin.post(f"instances/{run.id}/resume", reason="Up again").body["status"] == "Active"
    drain()
    new = admin.post(f"instances/{run.id}/retry", reason="From scratch")
    reasons = {event.type: event.comment for event in engine.audit(run.id, user=office.admin)}
    assert (reasons["resumed"], reasons["retried"]) == ("Up again", "From scratch")
    assert (new.outcome, new.body["retry_of"]) == (201, run.id)
    assert admin.get(f"instances/{run.id}").body["retried_as"] == new.body["id"]
