import pytest

from tests.core.language.drawing import SAMPLES, changed, errors, graph
from workflows.core.language import compile_xml, load, to_scenario
from workflows.core.simulation import play, read_script

LARGE = """
<Scenario Name="Large" Context='{"title": "Van", "amount": 30000}' Path="size, manager, finance, tell, approved"
          Status="completed" FlowStatus="Approved">
  <Person Name="ann" Manager="bob"/><Person Name="bob" Roles="Finance"/>
  <Person Name="eve" Roles="Finance"/><Person Name="dan" Roles="Directors"/>
  <Act Type="Approve" By="bob"/>
  <Act Type="Approve" By="bob" Refused="one_person"/>
  <Act Type="approve"/>
  <Act Type="Approve" By="dan"/>
</Scenario>"""


def with_scenarios(*scenarios, sample="purchase"):
    return changed(sample, "</Workflow>", f"<Scenarios>{''.join(scenarios)}</Scenarios></Workflow>")


def test_scenarios_that_pass_publish():
    small = """<Scenario Name="Small" Context='{"title": "Pen", "amount": 2.50}' Open="finance"/>"""
    assert errors(with_scenarios(LARGE, small, '<Scenario Name="Empty" Refused="invalid"/>')) == []


@pytest.mark.parametrize(
    ("old", "new", "words", "line"),
    [
        ("size, manager,", "size,", 'but is "size, manager, finance, tell, approved"', "FlowStatus"),
        ('FlowStatus="Approved"', 'FlowStatus="Paid"', 'FlowStatus should be "Paid"', "FlowStatus"),
        ('By="dan"', 'By="ann"', "somebody else must decide", 'By="ann"'),
        ('Type="approve"', 'Type="approve" Refused="forbidden"', "should have been refused", "forbidden"),
        ('"amount": 30000', '"amount": -1', "Its start is refused as invalid", "FlowStatus"),
        ('"amount": 30000', "amount: 3", "Write JSON", "FlowStatus"),
        ('{"title": "Van", "amount": 30000}', "[]", "Expected `object`", "FlowStatus"),
        ('Manager="bob"', 'Manager="rob"', "not among the people", "FlowStatus"),
    ],
)
def test_a_failing_scenario_blocks_publishing_but_not_loading(old, new, words, line):
    xml = with_scenarios(LARGE.replace(old, new))
    [error] = compile_xml(xml).errors
    assert words in error.message
    assert line in xml.splitlines()[error.line - 1]
    assert load(xml).name == "PurchaseApproval"


def test_a_simulated_run_becomes_a_scenario_that_notices_a_change():
    acts = [
        {"type": "Transition", "label": "Send back", "comment": 'Say "why" & <how>\nplease'},
        {"type": "Transition", "label": "Resubmit", "data": {"amount": 900.5, "title": "it's"}},
        {"type": "Approve", "by": "requester"},
    ]
    played = play(graph(SAMPLES["purchase"]), read_script({"context": {"title": "é", "amount": 5000}, "acts": acts}))
    xml = with_scenarios(to_scenario(played, "Round trip"))
    assert errors(xml) == []
    [error] = errors(xml.replace('Expression="@amount > 1000"', 'Expression="@amount > 900"'))
    assert 'The scenario "Round trip" fails' in error
