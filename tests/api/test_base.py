"""What every route shares: login, companies, bad input and problem documents."""

from decimal import Decimal

import pytest
from django.db import OperationalError
from django.test import Client

from tests.support import xml
from tests.support.supplier import act
from tests.support.world import refused
from workflows import engine
from workflows.api import commands
from workflows.directory import tokens
from workflows.directory.models import Membership

ROOT = "/api/v1/workflow/"
BODIES = {
    "approve": {"node": "manager", "decision": "Approve"},
    "transition": {"label": "Recall"},
    "update": {"data": {"amount": 1}},
    "comments": {"text": "Hello"},
    "approvers": {"node": "manager", "approver": "finance"},
}


def every_route(caller, run):
    reads = [caller.get(f"instances/{run}{end}") for end in ("", "/audit", "/transitions", "/status", "/preview")]
    writes = [caller.post(f"instances/{run}/{name}", BODIES.get(name, {})) for name in commands.COMMANDS]
    return {answer.outcome for answer in reads + writes}


def test_a_call_needs_a_live_token(shop, api):
    answer = Client().get(ROOT + "instances")
    assert (answer.status_code, answer["WWW-Authenticate"], answer.json()["code"]) == (401, "Bearer", "unauthenticated")
    alice = api(shop.alice)
    assert alice.get("instances")["Cache-Control"] == "no-store"
    for header in ("Bearer", "Bearer wrong", "Bearer \xff", f"Basic {alice.secret}"):
        assert alice.call("GET", "instances", {"Authorization": header}).outcome == (401, "unauthenticated")
    tokens.revoke(alice.token)
    assert alice.get("instances").outcome == (401, "unauthenticated")


def test_a_cookie_needs_the_csrf_token_to_change_anything(shop):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(shop.alice)
    cancel = f"{ROOT}instances/{shop.purchase().id}/cancel"
    assert browser.get(ROOT + "instances").status_code == 200
    answer = browser.post(cancel, {}, content_type="application/json")
    assert answer.status_code == 403 and "X-CSRFToken" in answer.json()["detail"]
    browser.get(ROOT + "docs")
    headers = {"X-CSRFToken": browser.cookies["csrftoken"].value, "Idempotency-Key": "k"}
    assert browser.post(cancel, {}, content_type="application/json", headers=headers).json()["status"] == "Cancelled"


def test_strangers_and_unknown_ids_get_404_everywhere(shop, rival, api):
    run = shop.purchase().id
    rival.grant(rival.gloria, "view", "manage")
    for caller, key in [(api(rival.gloria), run), (api(shop.finance), run), (api(shop.admin, shop.company), "%00")]:
        assert every_route(caller, key) == {(404, "not_found")}
    assert api(rival.gloria).ids("instances") == []
    assert api(rival.gloria).purchase().outcome == (404, "not_found")
    assert api(rival.gloria, chosen="acme").get("instances").outcome == (404, "not_found")


def test_a_token_for_one_company_does_not_reach_the_users_other_one(shop, rival, api, supplier):
    Membership.objects.create(user=shop.grant(shop.alice, "manage"), company=rival.company)
    run = shop.purchase().id
    supplier.errors = [engine.Refused("step_failed", "Closed")]
    with refused("step_failed") as failed:
        shop.start(xml.chain(act("book", "Book"), start='<Trigger Event="Ping"/>'))
    for elsewhere in (api(shop.alice, rival.company), api(shop.alice, chosen="globex")):
        assert every_route(elsewhere, run) == {(404, "not_found")}
        assert elsewhere.ids("instances") == elsewhere.ids("instances/failed-starts") == []
        assert elsewhere.post("instances/start", workflow=shop.definition.pk).outcome == (404, "not_found")
        assert elsewhere.post("instances/start-many", workflow="Flow", items=[{}]).outcome == (404, "not_found")
        assert elsewhere.post("instances/retry", failed_start=failed.value.extra["failed_start"]).status_code == 404
        assert elsewhere.post("events", event="Ping").body["instances"] == []
    assert api(shop.alice, rival.company, chosen="acme").get("instances").outcome == (403, "forbidden")
    assert api(shop.alice).ids("instances") == api(shop.alice, shop.company, chosen="Acme").ids("instances") == [run]
    assert "X-Company" in api(shop.alice).post("events", event="Ping").body["detail"]
    assert api(shop.alice, shop.company).post(f"instances/{run}/cancel").outcome == 200


@pytest.mark.parametrize(
    ("body", "place", "message"),
    [
        ({"workflow": "A", "items": [], "item": 1}, "item", "Did you mean 'items'?"),
        ({"items": []}, "workflow", "required"),
        ({"workflow": True, "items": []}, "workflow", "text or a whole number"),
        ({"workflow": Decimal("1.5"), "items": []}, "workflow", "text or a whole number"),
        ({"workflow": "A\0", "items": []}, "workflow", "Null characters"),
        ({"workflow": "A", "items": {}}, "items", "a list"),
        ({"workflow": "A", "items": [{}, 3]}, "items.2", "an object"),
        ({"workflow": "A", "items": [{}, None]}, "items.2", "null"),
        ({"workflow": "A", "items": [{}, {"entity_id": "\0"}]}, "items.2.entity_id", "Null characters"),
        ({"workflow": "A", "items": [{"context": "{}"}]}, "items.1.context", "an object"),
        ({"workflow": "A", "items": [{"entity_type": 7}]}, "items.1.entity_type", "text"),
        ({"workflow": "A", "items": [{"\0": 7}]}, "items.1.\\x00", "The keys are: entity_type"),
    ],
)
def test_input_is_strict_and_names_the_place(body, place, message):
    with refused("invalid") as caught:
        commands.StartManyInput.read(body)
    assert list(caught.value.extra["errors"]) == [place]
    assert message in caught.value.extra["errors"][place]


def test_no_body_gives_a_500(office, api, settings):
    office.publish(xml.chain(xml.standard("step")))
    alice = api(office.alice)

    def start(value):
        return b'{"workflow": "Flow", "context": {"a": %s}}' % value

    nested = [start(b"[" * depth + b"]" * depth) for depth in (40, *range(880, 1000, 12), 100_000)]
    values = [b"NaN", b'"\\ud800"', b'"\\u0000"', b'"\xff"', b"1e999999", b"1e" + b"9" * 30, b"9" * 100, b"9" * 5000]
    for key in (None, "key"):
        for body in (b"{", b"[]", b"null", b"7", b'{"workflow": "\\ud800"}', *map(start, values)):
            assert alice.post("instances/start", body, key=key).outcome == (400, "invalid"), body[:80]
        for body in (*nested, start(b'"%s"' % (b"x" * 300_000)), b'{"workflow": "%s"}' % (b"x" * 300)):
            assert alice.post("instances/start", body, key=key).outcome == (413, "too_large"), body[:80]
    settings.SIGNOFF_API_BODY_BYTES = 10
    assert "10 bytes" in alice.post("instances/start", start(b"1")).body["detail"]
    assert alice.ids("instances") == []


def test_wrong_routes_methods_and_formats_get_problem_documents(office, api):
    alice = api(office.alice)
    assert alice.post("nothing").outcome == (404, "not_found")
    assert "trailing slash" in alice.get("instances/").body["detail"]
    answer = alice.get("instances/start")
    assert answer.outcome == (405, "method_not_allowed") and "POST" in answer["Allow"]
    assert alice.post("instances", key="k").outcome == (405, "method_not_allowed")
    assert alice.call("POST", "events", data="a=b", content_type="text/plain").outcome == (
        415,
        "unsupported_media_type",
    )
    assert alice.call("POST", "events", {"Transfer-Encoding": "chunked"}).outcome == (400, "invalid")
    assert alice.call("GET", "instances", {"Accept": "text/html"}).outcome == 200


@pytest.mark.parametrize(("error", "status"), [(KeyError("secret"), 500), (OperationalError("secret"), 503)])
def test_a_fault_is_logged_but_not_shown_and_frees_its_key(shop, api, monkeypatch, caplog, error, status):
    def fail(*args):
        raise error

    alice, body = api(shop.alice), {"workflow": "PurchaseApproval", "context": {"title": "Desk", "amount": 5}}
    client = Client(raise_request_exception=False, headers=alice.headers | {"Idempotency-Key": "k"})
    with monkeypatch.context() as patch:
        patch.setattr(commands, "instance_json", fail)
        answer = client.post(ROOT + "instances/start", body, content_type="application/json")
    assert answer.json()["status"] == status and b"secret" not in answer.content and "secret" in caplog.text
    assert alice.ids("instances") == []
    assert alice.post("instances/start", body, key="k").outcome == 201


def test_a_runaway_caller_is_held_back_until_the_next_minute(office, api, settings, time_machine):
    settings.SIGNOFF_API_CALLS_PER_MINUTE = 1
    time_machine.move_to("2041-01-01 10:00:45", tick=False)
    alice = api(office.alice)
    assert alice.get("instances").outcome == 200
    answer = alice.get("instances")
    assert (answer.outcome, answer["Retry-After"]) == ((429, "rate_limited"), "15")
    assert api(office.manager).get("instances").outcome == 200
    time_machine.shift(15)
    assert alice.get("instances").outcome == 200
