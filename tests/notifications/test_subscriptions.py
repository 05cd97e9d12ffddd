import json

import pytest
from standardwebhooks import Webhook

from notifications.models import Subscription, WebhookCall
from tests.notifications.steps import api, permit
from tests.support import xml
from workflows import engine
from workflows.jobs.runner import drain


@pytest.fixture
def subscribe(client, receiver):
    def subscribe(user, **more):
        client.force_login(permit(user, "add_subscription"))
        answer = api(client, "post", "subscriptions", {"url": receiver.url, **more})
        assert answer.status_code == 201, answer.content
        return answer.json()

    return subscribe


def test_events_arrive_signed_and_at_least_once(office, subscribe, receiver, client, later):
    office.publish(xml.example("purchase.xml"))
    made = subscribe(office.admin, events=["decided"], workflow="PurchaseApproval")
    receiver.replies.append((400,))
    for run, node in ((office.purchase(), "manager"), (office.start(xml.gate(xml.user("manager"))), "gate")):
        engine.decide(run.id, node, decision="Approve", comment="Fine", user=office.manager)
    drain()
    later(minutes=1)
    first, second = receiver.calls
    assert (first.body, first.headers["webhook-id"]) == (second.body, second.headers["webhook-id"])
    event = Webhook(made["secret"]).verify(second.body, second.headers)
    assert (event["type"], event["data"]["actor"], event["data"]["decision"]) == ("decided", "manager", "Approve")
    assert WebhookCall.objects.values_list("status", "tries").get() == ("sent", 2)
    secret = made.pop("secret")
    assert api(client, "get", "subscriptions").json()["results"] == [made]
    assert secret[6:] not in str(list(Subscription.objects.values()))


def test_a_subscriber_hears_only_of_what_they_may_see(office, rival, subscribe, receiver, later):
    subscribe(office.finance, events=["started"])
    subscribe(rival.grant(rival.gloria, "view"))
    office.purchase(5000)
    theirs = office.purchase(10)
    receiver.replies.append((503,))
    drain()
    assert [json.loads(call.body)["data"]["instance"] for call in receiver.calls] == [theirs.id]
    office.finance.signoff_memberships.all().delete()
    later(minutes=1)
    assert (len(receiver.calls), WebhookCall.objects.get().status) == (1, "skipped")


def test_a_receiver_ends_its_subscription_with_410(office, subscribe, receiver, later):
    subscribe(office.admin)
    receiver.replies.append((410,))
    office.purchase()
    drain()
    later(minutes=1)
    assert (len(receiver.calls), Subscription.objects.get().is_active) == (1, False)


def test_subscribing_needs_the_permission_and_sound_input(office, subscribe, client):
    made = subscribe(office.admin)
    for bad in (
        {"url": "http://127.0.0.1:1/"},
        {"url": "http://hooks.example/"},
        {"url": "https://hooks.example/\0"},
        {"url": 7},
        {"url": "https://hooks.example/", "events": ["nope", {}]},
    ):
        assert api(client, "post", "subscriptions", bad).status_code == 400
    client.force_login(office.alice)
    assert api(client, "post", "subscriptions", {"url": "https://hooks.example/"}).status_code == 403
    for key in (made["id"], 10**30):
        assert api(client, "delete", "subscription", None, key).status_code == 404
    client.force_login(office.admin)
    assert api(client, "delete", "subscription", None, made["id"]).status_code == 204
    assert not Subscription.objects.exists()
