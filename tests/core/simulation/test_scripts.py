import pytest

from tests.support.world import refused
from tests.support.xml import example, gate, role
from workflows.core import jsontext
from workflows.core.language import compile_xml
from workflows.core.limits import Limits
from workflows.core.simulation import describe, play, read_script

PURCHASE = compile_xml(example("purchase.xml")).graph
DESK = {"title": "Desk", "amount": 5000}
HIRE = {"employee": {"hireDate": "2027-02-01", "department": "IT"}}


def simulate(graph, context, *acts, **script):
    described = describe(play(graph, read_script({"context": context, "acts": list(acts), **script})))
    return jsontext.loads(jsontext.dumps(described))


def test_a_run_shows_each_guard_with_its_result():
    run = simulate(PURCHASE, DESK, {"type": "Approve"})
    assert [(guard["node"], guard["result"]) for guard in run["guards"]] == [("size", True), ("finance", False)]
    assert run["path"] == ["size", "manager", "finance"]


def test_a_refused_act_ends_the_run_where_it_stood():
    run = simulate(PURCHASE, DESK, {"type": "Approve"}, {"type": "Approve", "by": "requester"}, {"type": "Cancel"})
    assert (run["refusal"]["act"], run["refusal"]["code"], run["status"]) == (1, "self_approval", "Active")
    assert simulate(PURCHASE, {})["refusal"]["errors"].keys() == {"title", "amount"}


def test_reminders_and_deadlines_fire_at_their_own_times():
    events = simulate(PURCHASE, DESK, {"type": "Wait", "duration": "P9D"})["events"]
    fired = {event["type"]: event["at"][:10] for event in events if event["type"] in ("reminded", "breached")}
    assert fired == {"reminded": "2027-01-05", "breached": "2027-01-06"}


def test_a_webhook_waits_until_its_result_is_given():
    graph = compile_xml(example("onboarding.xml")).graph
    acts = [{"type": "Wait"}, {"type": "Approve"}, {"type": "Approve"}, {"type": "Transition", "label": "Done"}]
    [waiting] = simulate(graph, HIRE, *acts)["open"]
    assert (waiting["node"], waiting["needs_result"]) == ("account", True)
    done = simulate(graph, HIRE, *acts, results={"account": {"id": 7}})
    assert (done["status"], done["context"]["account"], done["now"][:10]) == ("Completed", {"id": 7}, "2027-01-29")


def test_a_loop_of_timers_is_cut_off():
    xml = gate(role("A"), sla='<Sla Duration="PT1S" OnBreach="Again"/>')
    again = '<Transition From="gate" To="gate" Label="Again" By="System"/></Transitions>'
    graph = compile_xml(xml.replace("</Transitions>", again)).graph
    with refused("too_large", "events"):
        play(graph, read_script({"acts": [{"type": "Wait", "duration": "P1Y"}]}), limits=Limits(automatic_steps=5))


@pytest.mark.parametrize(
    "script",
    [
        [],
        {"contxt": {}},
        {"context": {"title": "\0"}},
        {"acts": [{"type": "Jump"}]},
        {"acts": [{"type": "Approve", "node": "nowhere"}]},
        {"at": "2027-01-04T09:00:00"},
        {"at": "9999-12-31T23:00:00Z"},
        {"results": {"size": 1}},
        {"people": [{"name": "ann", "manager": "bob"}]},
        {"people": [{"name": "ann", "limit": "NaN"}]},
        {"people": [{"name": "ann"}], "initiator": "bob"},
    ],
)
def test_a_script_that_makes_no_sense_is_refused(script):
    with refused("invalid"):
        play(PURCHASE, read_script(script))
