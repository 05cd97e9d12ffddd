import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import xml
from tests.support.world import refused
from workflows import engine
from workflows.runtime import simulator
from workflows.runtime.models import Instance

DESK = {"title": "Desk", "amount": 30000}


@pytest.fixture
def purchase(office):
    return office.publish(xml.example("purchase.xml"))


def asked(route):
    return [(step["node"], [each["user"] or each["role"] for each in step["people"]]) for step in route["steps"]]


def test_a_requester_sees_the_route_before_sending_and_nothing_is_written(office, purchase):
    with CaptureQueriesContext(connection) as queries:
        route = simulator.route(purchase, DESK, user=office.alice)
    assert asked(route) == [("manager", ["manager"]), ("finance", ["Finance", "Directors"])]
    assert route["end"] == {"node": "approved", "title": "Approved", "flow_status": "Approved"}
    assert not [query for query in queries if query["sql"].split()[0] in ("INSERT", "UPDATE", "DELETE")]
    with refused("invalid", "required"):
        simulator.route(purchase, {"title": "Desk"}, user=office.alice)


def test_the_route_names_a_missing_manager_and_looks_past_it(office, purchase, rival):
    route = simulator.route(purchase, DESK, user=office.admin)
    assert [step["problems"] for step in route["steps"]] == [["admin has no manager."], []]
    with refused("not_found"):
        simulator.route(purchase, DESK, user=rival.gloria)


def test_what_lies_ahead_of_a_running_request(office):
    run = office.purchase(30000)
    engine.decide(run.id, "manager", decision="Approve", user=office.manager)
    engine.decide(run.id, "finance", decision="Approve", user=office.finance)
    [step] = simulator.ahead(Instance.objects.get())["steps"]
    assert step["current"]
    assert [(each["role"], each["status"]) for each in step["people"]] == [
        ("Finance", "Approved"),
        ("Directors", "Pending"),
    ]


def test_acting_as_the_real_people_and_moving_time_on(office, purchase):
    script = {"initiator": "alice", "context": DESK, "acts": [{"type": "Wait", "duration": "P3D"}]}
    [waiting] = simulator.simulate(purchase, script, user=office.admin)["open"]
    assert {each["user"]: [choice["label"] for choice in each["choices"]] for each in waiting["actors"]} == {
        "manager": ["Approve", "Reject", "Send back"],
        "director": ["Approve", "Reject", "Send back"],
        "alice": ["Recall"],
    }
    script["acts"] += [{"type": "Approve"}] * 3
    done = simulator.simulate(purchase, script, user=office.admin)
    assert (done["status"], [act.get("by") for act in done["acts"]]) == (
        "Completed",
        [None, "manager", "finance", "director"],
    )
    assert not Instance.objects.exists()


def test_only_those_who_may_read_a_definition_simulate_it(office, purchase, rival):
    with refused("forbidden"):
        simulator.simulate(purchase, {"context": DESK}, user=office.alice)
    with refused("not_found"):
        simulator.simulate(purchase, {"context": DESK}, user=rival.gloria)
    with refused("invalid", "gloria"):
        simulator.simulate(purchase, {"context": DESK, "initiator": "gloria"}, user=office.admin)
