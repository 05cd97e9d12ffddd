from random import Random

from tests.core.analysis.chance import random_workflow
from tests.support.xml import approval, chain, example, node, role, standard
from workflows.core.language import compile_xml
from workflows.core.simulation import Act, ActType, Script, forecast, play
from workflows.core.simulation.script import perform


def route(xml, context, *acts):
    played = play(compile_xml(xml, prove=False).graph, Script(context=context, acts=acts))
    found = forecast(played.run.look(None))
    stops = [(stop["node"], stop["reason"]) for stop in found["stops"]]
    return [step["node"] for step in found["steps"]], stops, found["end"] and found["end"]["node"]


def test_it_passes_steps_whose_only_other_way_is_back_and_stops_at_a_real_choice():
    xml = example("declaration.xml")
    assert route(xml, {"route": []}) == (["review", "request", "payment"], [], "paid")
    assert route(xml, {"route": []}, Act(type=ActType.REJECT)) == (["rework"], [("rework", "choice")], None)


def test_it_goes_past_an_action_until_something_reads_its_result():
    ask = node("ask", "Action", "<Payload>SELECT 1</Payload>", ActionType="ExecuteSql", SaveAs="r")
    xml = chain(standard("first"), ask, approval("one", role("A")), approval("two", role("B", When="@r IS NULL")))
    assert route(xml, {}) == (["first", "one"], [("two", "value")], None)


def test_it_stops_where_an_edit_could_change_the_route():
    xml = chain(standard("first"), approval("gate", role("A"), role("B", When="@a > 5")))
    assert route(xml.replace('"Done"', '"Done" Edits="b"'), {"a": 1})[2] == "approved"
    assert route(xml.replace('"Done"', '"Done" Edits="a"'), {"a": 1}) == (["first"], [("gate", "value")], None)


def test_where_it_sees_the_end_the_engine_goes_the_same_way():
    compared = 0
    for seed in range(150):
        if (graph := compile_xml(random_workflow(Random(seed)), prove=False).graph) is None:
            continue
        results = {key: 9 for key, each in graph.nodes.items() if each.action}
        played = play(graph, Script(context={"amount": 15, "budget": 5, "kind": "a"}, results=results))
        found = forecast(played.run.look(None))
        if played.refusal or not found["end"] or any(step["problems"] for step in found["steps"]):
            continue
        for step in found["steps"]:
            visit = next((visit for visit in played.run.state.visits if visit.node == step["node"]), None)
            while visit and any(each.number == visit.number for each in played.run.state.visits):
                perform(
                    played,
                    Act(type=ActType("Approve" if step["gate"] else "Transition"), node=visit.node, label="Done"),
                )
        assert (played.run.state.status, played.run.path[-1]) == ("Completed", found["end"]["node"]), seed
        compared += 1
    assert compared > 20
