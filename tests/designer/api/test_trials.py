import jsonschema
import pytest

from tests.api.conftest import ROOT, described  # noqa: F401
from tests.support import xml
from tests.support.world import approve
from workflows import engine
from workflows.definitions import publishing
from workflows.directory import tokens
from workflows.jobs.runner import drain
from workflows.runtime import backtests

PURCHASE = xml.example("purchase.xml")
DRAFT = PURCHASE.replace("> 1000", "> 2000")
DESK = {"title": "Desk", "amount": 1500}


@pytest.fixture
def call(office, client, described):  # noqa: F811
    """Holds every answer to the OpenAPI document."""
    publishing.save(definition=office.publish(PURCHASE), xml=DRAFT, user=None)

    def call(route, body=None, user=office.admin):
        headers = {"Authorization": f"Bearer {tokens.issue(user, None, 'Tests')[1]}"}
        address = f"{ROOT}definitions/PurchaseApproval/{route}"
        method = "get" if body is None else "post"
        answer = getattr(client, method)(address, body, content_type="application/json", headers=headers)
        if answer.status_code < 400:
            path = "/" + answer.resolver_match.route.replace("<", "{").replace(">", "}")
            content = described["paths"][path][method]["responses"][str(answer.status_code)]["content"]
            jsonschema.validate(
                answer.json(), content["application/json"]["schema"] | {"components": described["components"]}
            )
        return answer.status_code, answer.json()

    return call


def test_the_diff_is_of_the_draft_or_of_what_is_given(call):
    _status, found = call("diff", {})
    assert found["edges"] == [{"from": "size", "to": "manager", "label": "", "kind": "changed"}]
    assert [change["subject"] for change in found["changes"]] == ["guard", "policy"]
    assert call("diff", {"xml": PURCHASE})[1]["changes"] == []
    assert call("diff", {"base": "draft", "version": 1})[1]["changes"][0]["after"] == "Amount is over 1,000"


def test_a_simulation_has_real_people_and_becomes_a_scenario(call):
    script = {"context": DESK, "initiator": "alice"}
    assert call("simulate", script)[1]["path"] == ["size", "finance"]
    status, run = call("simulate", script | {"version": "live", "acts": [{"type": "Approve"}], "scenario": "Desk"})
    assert (status, run["acts"][0]["by"], run["open"][0]["node"]) == (200, "manager", "finance")
    assert run["scenario"].startswith('<Scenario Name="Desk"')
    assert call("simulate", {"xml": PURCHASE})[1]["refusal"]["code"] == "invalid"


def test_a_backtest_answers_at_once_or_shows_its_progress(call, office, monkeypatch):
    for _ in range(2):
        run = engine.start("PurchaseApproval", context=DESK, user=office.alice)
        approve(run, "manager", office.manager)
    status, told = call("backtest", {"last": 1})
    assert (status, told["groups"][0]["text"]) == (200, "The last request would now skip “Manager”.")
    monkeypatch.setattr(backtests, "SECONDS", 0)
    status, told = call("backtest", {})
    assert (status, told["status"], told["done"], told["total"]) == (202, "running", 1, 2)
    drain()
    assert call(f"backtests/{told['id']}")[1]["differing"] == 2
    editor = office.grant(office.hire("editor"), "change")
    assert call(f"backtests/{told['id']}", user=editor)[0] == call("backtest", {}, editor)[0] == 403
    assert call("backtests/nonsense")[0] == 404


def test_strangers_and_bad_input_are_refused(call, office, rival):
    rival.grant(rival.gloria, "manage", "view")
    office.grant(office.admin, "change")
    bad = [
        {"xml": "<"},
        {"xml": ""},
        {"xml": "\0"},
        {"xml": 5},
        {"xml": DRAFT, "version": 1},
        {"version": "\ud800"},
        {"typo": 1},
    ]
    own = {
        "backtest": [{"last": 0}],
        "simulate": [{"acts": [None]}, {"at": "soon"}, {"initiator": "gloria"}],
        "diff": [],
    }
    for route, more in own.items():
        assert [call(route, {}, user)[0] for user in (office.alice, rival.gloria)] == [403, 404]
        assert {call(route, body)[0] for body in bad + more} == {400}
        assert call(route, {"version": 10**30})[0] == 404
    assert call("backtest", {"last": 10**30})[0] == 200
