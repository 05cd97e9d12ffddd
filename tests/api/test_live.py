"""Live events over real WebSockets."""

import json
import socket
import threading
from contextlib import ExitStack
from datetime import date, timedelta
from itertools import takewhile

import pytest
import requests
import uvicorn
from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from guardian.shortcuts import assign_perm
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.programs import wait_until
from workflows import engine
from workflows.api import live
from workflows.api.live import consumer, interest, news
from workflows.directory import access, tokens
from workflows.directory.models import Cover, Membership
from workflows.jobs.runner import drain
from workflows.runtime.announcements import Announcement
from workflows.runtime.models import Instance


class Listener:
    def __init__(self, stack, url, user, headers):
        self.user = user
        self.socket = stack.enter_context(connect(url, additional_headers=headers, proxy=None))

    def next(self):
        return json.loads(self.socket.recv(20))

    def subscribe(self, slug):
        self.socket.send(json.dumps({"subscribe": slug}))
        return self.next()

    def heard(self):
        """All that the queued jobs have to tell this socket. A notification marks the end."""
        drain()
        live.notify(self.user.pk, None, end=True)
        messages = takewhile(lambda message: "end" not in message, iter(self.next, None))
        # Those of a kind come from the bell, which has its own tests.
        return [message for message in messages if "kind" not in message]

    def types(self):
        return {message["type"] for message in self.heard()}


@pytest.fixture
def listen(transactional_db):
    """Serves the sockets from a thread, so that a test decides when jobs run."""
    from config.asgi import application

    server = uvicorn.Server(uvicorn.Config(application, lifespan="off", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as port, ExitStack() as stack:
        thread = threading.Thread(target=server.run, args=([port],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        wait_until(lambda: server.started)

        def listen(user, slug="acme", *, company=None, headers=None, path="/ws/workflow/"):
            headers = bearer(user, company) if headers is None else headers
            listener = Listener(stack, f"ws://{listen.host}{path}", user, headers)
            if slug:
                assert listener.subscribe(slug) == {"type": "Subscribed", "company": slug}
            return listener

        listen.host = f"127.0.0.1:{port.getsockname()[1]}"
        yield listen


def bearer(user, company=None):
    return {"Authorization": f"Bearer {tokens.issue(user, company, 'Tests')[1]}"}


def signed_in(user):
    browser = Client()
    browser.force_login(user)
    return browser, {"Cookie": f"sessionid={browser.session.session_key}"}


def test_each_event_goes_to_those_who_may_see_it(listen, shop, rival):
    today = date.today()  # noqa: DTZ011
    period = {"starts_on": today - timedelta(1), "ends_on": today + timedelta(1)}
    Cover.objects.create(company=shop.company, user=shop.manager, stand_in=shop.hire("deputy"), **period)
    alice, manager, deputy, finance, admin = map(
        listen, (shop.alice, shop.manager, shop.deputy, shop.finance, shop.admin)
    )
    assign_perm("view_definition", shop.hire("auditor"), shop.definition)
    auditor = listen(shop.auditor)
    gloria = listen(rival.grant(rival.gloria, "view"), "globex")
    assert gloria.subscribe("acme")["code"] == gloria.subscribe("\0")["code"] == "not_found"

    with transaction.atomic():
        shop.purchase()
        live.notify(shop.alice.pk, shop.company.pk, text="Never")
        transaction.set_rollback(True)
    run = shop.purchase()
    created, *steps = alice.heard()
    assert created.items() >= {"type": "ExecutionCreated", "instance": run.id, "workflow": "PurchaseApproval"}.items()
    assert [(each["type"], each["step"], each["status"]) for each in steps] == [
        ("JobUpdated", "start", "Completed"),
        ("JobUpdated", "size", "Completed"),
        ("JobUpdated", "manager", "Active"),
    ]
    inbox = {"type": "InboxChanged", "instance": run.id, "company": "acme", "status": "Active"}
    assert manager.heard() == deputy.heard() == [created, *steps, inbox]
    assert admin.heard() == auditor.heard() == [created, *steps]
    assert finance.heard() == []

    engine.decide(run.id, "manager", decision="Approve", user=shop.manager)
    assert finance.types() == manager.types() == {"JobUpdated", "ExecutionUpdated", "InboxChanged"}
    engine.decide(run.id, "finance", decision="Reject", comment="No", user=shop.finance)
    assert manager.heard()[-1].items() >= {"type": "ExecutionUpdated", "status": "Completed"}.items()
    assert gloria.heard() == []

    live.notify(rival.gloria.pk, shop.company.pk, text="Not hers")
    live.notify(rival.gloria.pk, rival.company.pk, text="Hello")
    assert gloria.heard() == [
        {"type": "Notification", "company": "globex", "instance": None, "status": None, "text": "Hello"}
    ]


def test_a_notification_tells_how_its_request_stands(listen, shop):
    manager, run = listen(shop.manager), shop.purchase()
    drain()
    told = next(message for message in iter(manager.next, None) if message["type"] == "Notification")
    assert (told["instance"], told["status"]) == (run.id, "Active")


def test_the_handshake_needs_a_login_and_the_sites_own_origin(listen, office):
    _browser, cookie = signed_in(office.alice)
    secret = tokens.issue(office.alice, None, "Tests")[1]
    for options in (
        {"headers": {}},
        {"headers": {}, "path": f"/ws/workflow/?token={secret}"},
        {"headers": {"Cookie": "sessionid=made-up-session"}},
        {"headers": cookie | {"Authorization": "Bearer wrong"}},
        {"headers": cookie | {"Origin": "https://elsewhere.example"}},
        {"headers": cookie | {"Origin": "http://127.0.0.1:1"}},
        {"headers": cookie | {"Origin": "null"}},
        {"path": "/ws/other/"},
    ):
        with pytest.raises(InvalidStatus, match="403"):
            listen(office.alice, **options)
    alice = listen(office.alice, headers=cookie | {"Origin": f"http://{listen.host}"})
    for nonsense in ("", "{", "[" * 5000, '{"subscribe": 1}', '{"subscribe": "\\ud800"}', b"\xff"):
        alice.socket.send(nonsense)
        assert alice.next()["code"] == "invalid"


def test_nothing_more_comes_once_access_has_ended(listen, shop, rival, monkeypatch):
    browser, cookie = signed_in(shop.alice)
    ended = [listen(shop.alice, headers=cookie), listen(shop.alice), listen(shop.manager)]
    finance, admin, director = map(listen, (shop.finance, shop.admin, shop.director))
    browser.logout()
    tokens.revoke(shop.alice.signoff_tokens.get())
    shop.manager.is_active = False
    shop.manager.save()
    Membership.objects.get(user=shop.finance).roles.clear()
    Membership.objects.filter(user=shop.admin).delete()
    shop.director.groups.add(Group.objects.get(name="Finance"))
    monkeypatch.setattr(interest, "TRUST_SECONDS", 0)
    shop.purchase(5)
    for user in (shop.admin, shop.manager):
        live.notify(user.pk, shop.company.pk, text="Gone")
    assert finance.heard() == admin.heard() == []
    assert "InboxChanged" in director.types()
    for listener in ended:
        assert listener.next()["code"] == "unauthenticated"
        with pytest.raises(ConnectionClosed, match="4401"):
            listener.next()


def test_a_socket_that_falls_behind_is_closed_so_that_its_page_fetches_again(listen, office, monkeypatch):
    alice = listen(office.alice)
    monkeypatch.setattr(consumer, "MOST_WAITING", 0)
    with pytest.raises(ConnectionClosed, match="4408"):
        alice.heard()


def test_a_partners_staff_follow_its_customers_by_permission(listen, shop, rival):
    gloria = listen(rival.gloria, "globex")
    followers = Group.objects.get(name="Finance")
    followers.permissions.add(*access.permissions(interest.FOLLOW))
    assert gloria.subscribe("acme")["type"] == "Refused"
    shop.company.partner = rival.company
    shop.company.save()
    assert listen(rival.hire("gus"), None).subscribe("acme")["type"] == "Refused"
    assert listen(rival.gloria, None, company=rival.company).subscribe("acme")["type"] == "Refused"
    assert gloria.subscribe("acme")["type"] == "Subscribed"
    shop.purchase(5)
    assert gloria.types() == {"ExecutionCreated", "JobUpdated"}
    followers.permissions.clear()
    shop.purchase(5)
    assert gloria.heard() == []


def test_announcing_asks_the_database_nothing_while_nobody_listens(shop):
    run = shop.purchase()
    announcement = Announcement("", Instance.objects.get(), engine.audit(run.id, user=shop.alice))
    with CaptureQueriesContext(connection) as queries:
        news.announce([announcement])
    assert len(queries) == 0


@pytest.mark.only_on("sqlite")
def test_a_page_follows_serve_and_catches_up_after_a_restart(database_url, shop, signoff, page, settings):
    signoff.env["SECRET_KEY"] = settings.SECRET_KEY
    server = signoff.serve()
    browser, _cookie = signed_in(shop.manager)
    page.context.add_cookies([{"name": "sessionid", "value": browser.session.session_key, "url": server.url}])
    page.goto(server.url + "/health")
    page.set_content(
        '<meta name="signoff-live" content="acme, gone"><script src="/static/signoff/js/live.js"></script>'
    )
    page.evaluate("heard = []; document.addEventListener('signoff:live', (event) => heard.push(event.detail.type))")
    page.wait_for_selector("html[data-live=on]", state="attached")

    def start():
        body = {"workflow": "PurchaseApproval", "context": {"title": "Desk", "amount": 5000}}
        address = server.url + "/api/v1/workflow/instances/start"
        assert requests.post(address, json=body, headers=bearer(shop.alice), timeout=20).status_code == 201
        page.wait_for_function("heard.includes('InboxChanged') && heard.includes('Notification')")
        return [type for type in page.evaluate("heard.splice(0)") if type != "Notification"]

    assert start()[0] == "ExecutionCreated"
    server.terminate()
    server.wait(30)
    server = signoff.serve("--port", server.url.rpartition(":")[2])
    page.wait_for_function("heard.length")
    assert start()[:2] == ["Reconnected", "ExecutionCreated"]
