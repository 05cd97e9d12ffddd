"""Whatever the fields and guards, the analysis gives findings and raises nothing."""

from random import Random

from tests.core.analysis.test_logic import random_condition
from tests.support.xml import approval, edge, element, node, role, standard, workflow
from workflows.core import jsontext
from workflows.core.graph import FieldType
from workflows.core.language import compile_xml

HUGE = "9" * 64
BOUNDS = {
    "Integer": [{"Min": "0.2", "Max": "0.8"}, {"Min": HUGE}, {"Max": "-5"}],
    "Decimal": [{"Min": "0", "Max": "0"}, {"Max": f"0.{HUGE}"}],
    "Date": [{"Min": "9999-12-31"}, {"Max": "0001-01-01"}],
    "DateTime": [{"Min": "2027-01-04T13:00Z"}],
    "Text": [{"Max": "0"}, {"Min": HUGE}],
    "List": [{"Min": HUGE}, {"Max": "0"}, {"Min": "2"}],
}


def random_field(chance, name):
    kind = chance.choice([*FieldType, FieldType.LIST, FieldType.DECIMAL])
    attributes = chance.choice([{}, {}, *BOUNDS.get(kind, ())]) | chance.choice([{}, {"Required": True}])
    attributes |= chance.choice([{}, {}, {}, {"AtStart": False}, {"Check": f"@{name} != 3"}])
    attributes |= {"Options": "1, abc, true"} if kind is FieldType.CHOICE else {}
    column = element("Field", Name="n", Type="Decimal", **chance.choice([{}, {"Required": True}, {"Max": "0.001"}]))
    return element("Field", column * (kind is FieldType.LIST), Name=name, Type=kind, **attributes)


def odd_workflow(chance):
    def guard():
        return random_condition(chance, depth=1).replace("-3", chance.choice(["-3", HUGE * 3, f"0.{HUGE * 3}"]))

    nodes = [standard("step"), node("if", "Decision"), approval("gate", role("A", When=guard()), SkipWhenEmpty=True)]
    edges = [edge("start", "step"), edge("step", "if", Edits=chance.choice(["", "a", "b"]))]
    edges += [edge("if", "gate", Expression=guard()), edge("if", "approved", Expression=guard())]
    edges += [edge("gate", "approved", "Approve"), edge("gate", "step", "Reject")]
    fields = chance.choice(["", random_field(chance, "a") + random_field(chance, "b")])
    policy = element("Policy", Name="100%", When=guard(), Reaching="approved", Requires="gate")
    return workflow(nodes, edges, fields=fields).replace("</Workflow>", f"<Policies>{policy}</Policies></Workflow>")


def test_odd_fields_and_guards_give_findings_whose_examples_are_json():
    findings = [finding for seed in range(300) for finding in compile_xml(odd_workflow(Random(seed))).findings]
    assert len([jsontext.dumps(finding.example) for finding in findings if finding.example]) > 10
