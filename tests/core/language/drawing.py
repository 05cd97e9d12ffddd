"""Short ways to write a definition in a test."""

from pathlib import Path

from tests.support.xml import example
from workflows.core.language import compile_xml

SAMPLES = {name: example(f"{name}.xml") for name in ("declaration", "onboarding", "purchase")}
# Uses the parts of the language that those leave out.
SAMPLES["invoice"] = Path(__file__).with_name("whole_language.xml").read_text("utf-8")

_NODES = {
    "start": 'Type="Start">',
    "end": 'Type="End">',
    "fork": 'Type="Fork">',
    "join": 'Type="Join">',
    "if": 'Type="Decision">',
    "wait": 'Type="Delay" Duration="P1D">',
    "run": 'Type="Action" ActionType="ExecuteSql"><Payload>SELECT 1</Payload>',
    "set": 'Type="Action" ActionType="SetVariables"><Payload><Set Name="amount" Value="1"/></Payload>',
    "gate": 'Type="Approval"><ApprovalConfig><Approver Type="Role" Value="Finance"/></ApprovalConfig>',
    "step": 'Type="Standard"><Assignment Type="Role" Value="Clerks"/>',
    "own": 'Type="Standard"><Assignment Type="Initiator"/>',
    "inherit": 'Type="Standard">',
}
_MARKS = {"+": 'Label="Approve"', "-": 'Label="Reject"', "?": 'Expression="@amount > 1"', "!": 'Edits="amount"'}


def draw(paths):
    """XML from paths such as "start > gate +> end; gate -> end".

    A key's letters give its node's type. Before >, + is Approve, - is Reject, ? adds a guard and ! edits the amount.
    """
    keys, edges = {}, []
    for path in paths.split(";"):
        words = path.split()
        keys.update(dict.fromkeys(words[::2]))
        for source, arrow, target in zip(words[::2], words[1::2], words[2::2], strict=False):
            marks = " ".join(_MARKS[mark] for mark in arrow[:-1])
            edges.append(f'<Transition From="{source}" To="{target}" {marks}/>')
    nodes = [f'<Node Key="{key}" {_NODES[key.rstrip("0123456789")]}</Node>' for key in keys]
    head = '<Workflow Name="Drawn"><Fields><Field Name="amount" Type="Decimal"/></Fields><Nodes>'
    return "\n".join([head, *nodes, "</Nodes><Transitions>", *edges, "</Transitions></Workflow>"])


def changed(sample, old, new):
    assert old in SAMPLES[sample]
    return SAMPLES[sample].replace(old, new, 1)


def errors(xml, **options):
    return [finding.message for finding in compile_xml(xml, **options).errors]


def graph(xml):
    compiled = compile_xml(xml)
    assert compiled.errors == ()
    return compiled.graph
