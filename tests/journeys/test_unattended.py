"""The purchase and onboarding examples under real processes, with real mail, webhooks and WebSockets."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
import time_machine
from django.utils import timezone
from websockets.sync.client import connect

from tests.support import xml
from tests.support.programs import free_port, wait_until
from tests.support.world import current, events
from workflows.directory import tokens


@pytest.fixture
def it_system():
    """Answers the onboarding's webhook."""
    calls = []

    class Accounts(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(201)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"id": 41}')

    with ThreadingHTTPServer(("127.0.0.1", 0), Accounts) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.calls, server.url = calls, f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


@pytest.fixture
def journey(office, database_url, signoff, smtp_server, it_system):
    signoff.env |= {"EMAIL_URL": smtp_server.url, "SIGNOFF_WEBHOOK_ALLOWED_HOSTS": "127.0.0.1"}
    office.hire("facilities", "Facilities"), office.grant(office.hire("hr", "HR"), "start", "view")
    office.publish(xml.example("onboarding.xml").replace("https://it.example.com", it_system.url))

    def login(name):
        return {"Authorization": "Bearer " + tokens.issue(getattr(office, name), None, "Test")[1]}

    def call(web, name, path, body=None):
        with requests.Session() as session:
            session.trust_env = False
            url = f"{web.url}/api/v1/workflow/{path}"
            reply = session.request("POST" if body else "GET", url, json=body, headers=login(name))
        assert reply.ok, reply.text
        return reply.json()

    def mail_to(name):
        return [message["Subject"] for message in smtp_server.messages if f"{name}@example.com" in message["To"]]

    def journey(start):
        """`start` brings Signoff up, and gives the web server."""
        with time_machine.travel(timezone.now() - timedelta(days=3)):
            purchase = office.purchase()
        web = start()

        # The overdue purchase escalates by itself, and the director steps in.
        wait_until(lambda: mail_to("director"), timeout=120)
        assert [event.type for event in events(purchase, "reminded", "escalated")] == ["reminded", "escalated"]
        call(web, "director", f"instances/{purchase.id}/approve", {"node": "manager", "decision": "Approve"})
        call(web, "finance", f"instances/{purchase.id}/approve", {"node": "finance", "decision": "Approve"})
        wait_until(lambda: "Approved: Desk" in mail_to("alice"))

        # An onboarding waits for its day, and every process is killed meanwhile.
        day = timezone.now() + timedelta(days=3, seconds=3)
        employee = {"name": 'Kim "K" Example', "type": "Employee", "department": "Sales", "hireDate": day.isoformat()}
        (run,) = call(web, "hr", "events", {"event": "EmployeeOnboarding", "data": {"employee": employee}})["instances"]
        for process in signoff.started:
            process.kill()
        assert (run["nodes"], it_system.calls) == (["wait"], [])
        web = start()
        wait_until(lambda: call(web, "hr", f"instances/{run['id']}")["context"].get("account"), 120, interval=0.3)
        assert it_system.calls == [{"name": 'Kim "K" Example', "department": "Sales"}]

        with connect(
            web.url.replace("http", "ws") + "/ws/workflow/", additional_headers=login("hr"), proxy=None
        ) as live:
            live.send('{"subscribe": "acme"}')
            assert json.loads(live.recv(30))["type"] == "Subscribed"
            call(web, "facilities", f"instances/{run['id']}/transition", {"label": "Done"})
            awaited = {("ExecutionUpdated", "Completed"), ("Notification", None)}
            while awaited:
                event = json.loads(live.recv(90))
                awaited -= {(event["type"], event["status"]), (event["type"], None)}

        assert current(purchase).flow_status == "Approved"
        assert mail_to("alice").count("Approved: Desk") == 1
        assert not [process.output() for process in signoff.started if "Traceback" in process.output()]

    # What a killed worker held is taken over soon.
    signoff.env["DJANGO_SETTINGS_MODULE"] = "tests.jobs.probe"
    return journey


@pytest.mark.only_on("sqlite")
def test_serve_does_it_all_alone(journey, signoff):
    journey(signoff.serve)


@pytest.mark.only_on("postgresql")
def test_so_do_a_web_server_two_workers_and_beat(redis_url, journey, signoff):
    signoff.env["REDIS_URL"] = redis_url

    def start():
        signoff.celery("worker", "-n", "one"), signoff.celery("worker", "-n", "two"), signoff.celery("beat")
        return signoff.web(free_port())

    journey(start)
