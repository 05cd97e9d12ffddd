import json

import pytest
from django.test import Client
from django.urls import reverse

from tests.support import xml
from workflows.definitions.models import Definition, Version
from workflows.directory.models import Membership

FIRST, SECOND, THIRD = (xml.gate(xml.user(name)) for name in ("manager", "finance", "director"))


class Caller:
    def __init__(self, user, **headers):
        self.client = Client(headers=headers)
        self.client.force_login(user)

    def __call__(self, method, route="", status=200, **body):
        address = reverse("signoff:api:definitions") + route
        answer = self.client.generic(method, address, json.dumps(body) if body else "", "application/json")
        assert answer.status_code == status, answer.content
        return answer.json() if answer.content else None


@pytest.fixture
def api(office):
    return Caller(office.grant(office.hire("erin"), "add", "change", "publish"))


def test_from_a_name_to_a_live_version_and_back(api):
    new = api("POST", status=201, name='Leave & "absence"')
    assert (new["slug"], new["state"], new["hash"], new["findings"]) == ("leave-absence", "draft", "", [])
    assert new["rights"] == ["change", "publish", "view"]
    at = f"/{new['id']}"
    first = api("POST", f"{at}/save", xml=new["xml"], base_hash="", notes="Begin")
    assert (first["changed"], first["live"], first["draft"]["author"]) == (True, None, "erin")
    assert api("POST", "/leave-absence/publish", base_hash=first["hash"])["state"] == "live"
    second = api("POST", f"{at}/save", xml=f"\n{new['xml']}", base_hash=first["hash"], publish=True)
    assert (second["xml"][0], second["draft"], second["live"]["number"]) == ("\n", None, 2)
    assert api("GET", f"{at}/versions/{first['hash']}")["xml"] == new["xml"]
    restored = api("POST", f"{at}/versions/{first['hash']}/restore", base_hash=second["hash"])
    assert (restored["hash"], restored["draft"]["number"]) == (first["hash"], 3)
    assert api("POST", f"{at}/discard")["hash"] == second["hash"]
    page = api("GET", f"{at}/versions?limit=2")
    assert [(each["number"], each["is_live"]) for each in page["results"]] == [(3, False), (2, True)]
    assert [each["notes"] for each in api.client.get(page["next"]).json()["results"]] == ["Begin"]
    changed = api("PUT", at, category="People", is_active=False)
    assert (changed["category"], changed["state"]) == ("People", "inactive")
    assert api("DELETE", at, 409)["code"] == "conflict"
    api("DELETE", f"/{api('POST', status=201, name='Typo')['id']}", 204)
    assert [each["slug"] for each in api("GET")["results"]] == ["leave-absence"]


def test_findings_say_where(api, office):
    office.publish(FIRST)
    broken = FIRST.replace("<Transition ", "\n<Transition ").replace('Label="Reject"', 'Label="Reject" Hue="red"')
    checked = api("POST", "/validate", xml=broken)
    (finding,) = checked["findings"]
    assert checked["valid"] is False
    assert finding.items() >= {"line": 4, "level": "error", "node": "gate", "transition": 2}.items()
    assert "Hue" in finding["message"]
    refusal = api("POST", "/Flow/save", 400, xml=broken, publish=True)
    assert (refusal["code"], refusal["findings"], Version.objects.count()) == ("invalid_definition", [finding], 1)
    assert api("POST", "/Flow/save", xml=broken)["findings"] == api("GET", "/Flow")["findings"] == [finding]
    renamed = FIRST.replace('"Flow"', '"Other"')
    assert [api("POST", "/validate", xml=renamed, workflow=key)["valid"] for key in (None, "flow")] == [True, False]


def test_a_stale_hash_tells_who_saved_what(api, office):
    base = office.publish(FIRST).live.hash
    theirs = Caller(office.grant(office.finance, "change"))("POST", "/Flow/save", xml=SECOND, notes="Ours")
    for route, body in (("save", {"xml": THIRD}), ("publish", {}), ("discard", {}), (f"versions/{base}/restore", {})):
        stale = api("POST", f"/Flow/{route}", 409, base_hash=base, **body)
        told = [stale[key] for key in ("code", "hash", "number", "author", "notes")]
        assert told == ["stale", theirs["hash"], 2, "finance", "Ours"]
    assert api("GET", "/Flow")["draft"] == theirs["draft"]


def routes(flow):
    at, version = f"/{flow.pk}", f"/{flow.pk}/versions/{flow.live.hash}"
    reading = [("GET", route, {}) for route in (at, f"{at}/versions", version)]
    return [*reading, ("POST", "/validate", {"xml": FIRST, "workflow": flow.pk})], [
        ("PUT", at, {"label": "Mine"}),
        ("PUT", at, {"is_active": False}),
        ("DELETE", at, {}),
        ("POST", f"{at}/save", {"xml": SECOND}),
        ("POST", f"{at}/publish", {}),
        ("POST", f"{at}/discard", {}),
        ("POST", f"{version}/restore", {}),
    ]


def test_each_route_needs_its_right_and_its_company(office, rival, client):
    reading, writing = routes(office.publish(FIRST))
    starter, viewer = Caller(office.alice), Caller(office.grant(office.finance, "view"))
    stranger = Caller(rival.grant(rival.gloria, "add", "change", "publish", "view"))
    for method, route, body in reading + writing:
        starter(method, route, 403, **body)
        viewer(method, route, 200 if (method, route, body) in reading else 403, **body)
        stranger(method, route, 404, **body)
    starter("POST", "", 403, name="Mine")
    starter("POST", "/validate", 403, xml=FIRST)
    assert (len(starter("GET")["results"]), stranger("GET")["results"]) == (1, [])
    assert client.get(reverse("signoff:api:definitions")).status_code == 401


def test_someone_of_two_companies_names_one(api, office, rival):
    ours, theirs = office.publish(FIRST), rival.publish(FIRST)
    Membership.objects.create(user=office.erin, company=rival.company)
    assert "X-Company" in api("GET", "/Flow", 400)["detail"]
    there = Caller(office.erin, x_company="globex")
    assert [there("GET", "/Flow")["id"]] == [each["id"] for each in there("GET")["results"]] == [theirs.pk]
    there("GET", f"/{ours.pk}", 404)
    assert there("POST", status=201, name="New")["company"] == "globex"


def test_bad_input_is_refused_with_its_place(api, office):
    office.publish(FIRST)
    for method, route, body, place in (
        ("POST", "", {}, "name"),
        ("POST", "", {"name": "flow"}, "name"),
        ("POST", "", {"name": "x" * 201}, "name"),
        ("POST", "", {"name": "New", "slug": "a/b"}, "slug"),
        ("POST", "", {"name": "New", "publish": True}, "xml"),
        ("POST", "/Flow/save", {"notes": "No XML"}, "xml"),
        ("POST", "/Flow/save", {"xml": ["<a/>"]}, "xml"),
        ("POST", "/Flow/save", {"xml": "<a>\x00</a>"}, "xml"),
        ("POST", "/Flow/save", {"xml": SECOND, "publish": "false"}, "publish"),
        ("POST", "/Flow/save", {"xml": SECOND, "basehash": "x"}, "basehash"),
        ("PUT", "/Flow", {"is_active": 0}, "is_active"),
        ("PUT", "/Flow", {"name": "Other"}, "name"),
    ):
        assert place in api(method, route, 400, **body)["errors"]
    api("POST", "/Flow/save", 400, xml="\ud800")
    assert api("POST", "", 400, xml="<Workflow")["code"] == "invalid_definition"
    for route in ("/%00", "/" + "9" * 30, "/Flow/versions/%00", "/Flow/versions/abc"):
        api("GET", route, 404)
    assert (Definition.objects.count(), Version.objects.count()) == (1, 1)


def test_limits_are_named(api, office, settings):
    office.publish(FIRST)
    at_the_limit = FIRST.ljust(2 * 1024 * 1024 - 100, "\n")
    assert api("POST", "/Flow/save", xml=at_the_limit)["findings"] == []
    for route in ("", "/validate", "/Flow/save"):
        assert "definition_bytes" in api("POST", route, 413, xml=at_the_limit + " " * 101)["detail"]
    assert "10000" in api("POST", "/Flow/save", 413, xml=SECOND, notes="x" * 10_001)["detail"]
    settings.SIGNOFF_LIMITS = {"definition_nodes": 3}
    assert "definition_nodes" in api("POST", "/Flow/save", 413, xml=SECOND)["detail"]
