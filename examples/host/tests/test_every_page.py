"""Signoff's pages, admin screens, routes and mail under the shop's prefix, with its user model."""

import re
from html import unescape
from urllib.parse import urljoin, urlsplit

from django.contrib.staticfiles import finders
from django.urls import resolve
from signoff.testing import run_jobs
from workflows import engine

API = "/tools/signoff/api/v1/workflow/"


def test_every_link_leads_somewhere(office, order, client, mailoutbox):
    engine.start("OrderApproval", entity_id=order.pk, user=office.alice)
    run_jobs()
    office.morgan.is_superuser = True
    office.morgan.save()
    client.force_login(office.morgan)

    mailed = re.findall(r"http://127\.0\.0\.1:8000(\S+)", mailoutbox[0].body)
    waiting, shown = ["/", f"{API}docs", *mailed], set()
    while waiting:
        address = waiting.pop()
        place = urlsplit(address).path
        if place.startswith("/assets/"):
            assert finders.find(place.removeprefix("/assets/")), place
        elif (view := resolve(place).view_name) not in shown:
            shown.add(view)
            response = client.get(address, follow=True)
            assert response.status_code == 200, address
            html = response.text if response["Content-Type"].startswith("text/html") else ""
            links = (unescape(link) for link in re.findall(r' (?:href|src)="([^"#]+)', html))
            waiting += [urljoin(address, link) for link in links if not urlsplit(link).scheme]
    assert shown >= {
        "signoff:task",
        "signoff:designer",
        "signoff:account",
        "office:signoff_directory_membership_change",
    }


def test_every_route_that_reads_answers(office, order, client):
    run = engine.start("OrderApproval", entity_id=order.pk, user=office.alice)
    client.force_login(office.hire("root", is_superuser=True))
    routes = client.get(f"{API}schema").json()["paths"]
    for route, methods in routes.items():
        address = route.replace("instances/{id}", f"instances/{run.id}").replace("{key}", "OrderApproval")
        address = address.replace("{hash}", run.version_hash)
        needs = [each for each in methods.get("get", {}).get("parameters", ()) if each.get("required")]
        if "get" in methods and "{" not in address and all(each["in"] == "path" for each in needs):
            assert client.get(address).status_code == 200, address
    assert f"{API}instances/start" in routes


def test_people_are_named_by_uuid_or_address_over_http(office, order, client):
    def post(user, route, **body):
        client.force_login(user)
        response = client.post(API + route, body, content_type="application/json")
        assert response.status_code < 300, response.text
        return response.json()

    run = post(office.grant(office.alice, "start"), "instances/start", workflow="OrderApproval", entity_id=order.pk)
    task = run["tasks"][0]["id"]
    post(office.morgan, f"tasks/{task}/reassign", to=str(office.dana.pk))
    post(office.dana, f"instances/{run['id']}/approvers", node="review", approver=office.hire("erin").email)
    for user in (office.dana, office.erin, office.frankie):
        run = post(user, f"instances/{run['id']}/approve", node="review", decision="Approve")
    assert (run["status"], run["initiator"]) == ("Completed", "alice@example.com")
    run_jobs()
