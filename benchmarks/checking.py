"""How long the full publish check takes, by the size of the workflow: python -m benchmarks.checking [NODES…]

Each block of ten nodes has a Decision with a threshold of its own, a Fork with two gates, a conditional approver, a
step with an edit, and a way back to the start. There are three policies and a scenario.
"""

import sys
from time import process_time

from workflows.core.language import compile_xml

FIELDS = """
<Field Name="amount" Type="Decimal" Required="true" Min="0"/>
<Field Name="department" Type="Choice" Options="Sales, Legal, IT"/>
<Field Name="code" AtStart="false"/>"""
CHECKS = """
<Policies>
  <Policy Name="First" When="@amount > 1000" Reaching="done" Requires="boss0"/>
  <Policy Name="Last" When="@amount > {top} AND @department == 'IT'" Reaching="done" Requires="boss{last}, it{last}"/>
  <Policy Name="Two people" Reaching="done" Requires="it0, legal0" When="@department == 'IT'" MinApprovers="2"/>
</Policies>
<Scenarios><Scenario Name="Small" Context='{{"amount": 1}}' Open="legal0, pause0"/></Scenarios>"""
NODES = """
<Node Key="size{n}" Type="Decision"/>
<Node Key="boss{n}" Type="Approval"><ApprovalConfig>
  <Approver Type="Manager"/><Approver Type="Role" Value="Directors" When="@amount >= {limit}0"/>
</ApprovalConfig></Node>
<Node Key="split{n}" Type="Fork"/>
<Node Key="legal{n}" Type="Approval"><ApprovalConfig><Approver Type="Role" Value="Legal"/></ApprovalConfig></Node>
<Node Key="it{n}" Type="Approval">
  <ApprovalConfig DistinctFrom="legal{n}"><Approver Type="Role" Value="IT"/></ApprovalConfig>
</Node>
<Node Key="pause{n}" Type="Delay" Duration="P1D"/>
<Node Key="join{n}" Type="Join"/>
<Node Key="book{n}" Type="Standard"><Assignment Type="Role" Value="Clerks"/></Node>
<Node Key="note{n}" Type="Action" ActionType="ExecuteSql"><Payload>SELECT 1</Payload></Node>
<Node Key="rework{n}" Type="Standard"><Assignment Type="Initiator"/></Node>"""
EDGES = """
<Transition From="size{n}" To="boss{n}" Expression="@amount > {limit}"/>
<Transition From="size{n}" To="split{n}" Expression="@amount &lt;= {limit}"/>
<Transition From="boss{n}" To="split{n}" Label="Approve"/><Transition From="boss{n}" To="rework{n}" Label="Reject"/>
<Transition From="split{n}" To="legal{n}"/><Transition From="split{n}" To="pause{n}"/>
<Transition From="split{n}" To="it{n}" Expression="@department == 'IT'"/>
<Transition From="legal{n}" To="join{n}" Label="Approve"/><Transition From="legal{n}" To="rework{n}" Label="Reject"/>
<Transition From="it{n}" To="join{n}" Label="Approve"/><Transition From="it{n}" To="rework{n}" Label="Reject"/>
<Transition From="pause{n}" To="join{n}"/><Transition From="join{n}" To="book{n}"/>
<Transition From="book{n}" To="note{n}" Edits="code"/><Transition From="note{n}" To="{next}"/>
<Transition From="rework{n}" To="size0" Edits="amount, department"/>"""


def workflow(size: int) -> str:
    """With Start and End, and without the last block's two spare nodes, it has exactly `size` nodes."""
    last = size // 10 - 1
    blocks = [{"n": n, "limit": 1000 * (n + 1), "next": f"size{n + 1}"} for n in range(last + 1)]
    nodes, edges = ("".join(part.format(**block) for block in blocks) for part in (NODES, EDGES))
    spare = (f'Key="book{last}"', f'Key="note{last}"', f'From="book{last}"')
    nodes, edges = (
        "\n".join(x for x in part.splitlines() if not any(s in x for s in spare)) for part in (nodes, edges)
    )
    return f"""<Workflow Name="Large"><Fields>{FIELDS}</Fields>
        <Nodes><Node Key="start" Type="Start"/><Node Key="done" Type="End"/>{nodes}</Nodes>
        <Transitions><Transition From="start" To="size0"/>{edges.replace(f'To="book{last}"', 'To="done"')}</Transitions>
        {CHECKS.format(last=last, top=1000 * (last + 1))}</Workflow>"""


def seconds(xml: str) -> float:
    began = process_time()
    compiled = compile_xml(xml)
    if compiled.findings:
        raise SystemExit(f"The benchmark's workflow has findings: {compiled.findings[0]}")
    return process_time() - began


if __name__ == "__main__":
    print("nodes  CPU seconds (best of 3)")
    for size in map(int, sys.argv[1:] or (100, 200, 2000)):
        print(f"{size:5}  {min(seconds(workflow(size)) for _run in range(3)):.3f}")
