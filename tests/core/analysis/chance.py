"""Random workflows with a policy, and random runs of them by people who try everything."""

from contextlib import suppress
from datetime import timedelta

from tests.support.paper import PaperWorld
from tests.support.xml import approval, edge, element, node, role, standard, user, workflow
from workflows.core import commands
from workflows.core.errors import Refused
from workflows.core.simulation import DryRun
from workflows.core.simulation.script import DEFAULT_START
from workflows.core.state import Origin

FIELDS = (
    '<Field Name="amount" Type="Integer" Required="true" Min="0"/><Field Name="budget" Type="Integer" Required="true"/>'
    '<Field Name="kind" Type="Choice" Options="a, b"/><Field Name="risk" Type="Boolean" AtStart="false"/>'
)
VALUES = {"amount": [0, 10, 11, 20, 21], "budget": [5, 11, 30], "kind": ["a", "b", None], "risk": [True, False, None]}
PEOPLE = "pqrst"
_TESTS = ["@amount > 10"] * 4 + [
    *("@amount <= 10", "@amount >= 20", "@amount > @budget", "@kind == 'a'", "@kind != 'B'", "@risk == true"),
    *("@risk IS NULL", "@amount > 10 AND @kind == 'a'", "@amount > 20 OR @risk == true"),
]


class _Drawing:
    def __init__(self, chance):
        self.chance, self.nodes, self.edges, self.gates, self.keys = chance, [], [], [], []
        self.tests = chance.sample(_TESTS, 3)
        self.busy = False

    def maybe(self, odds, **attributes):
        return attributes if self.chance.random() < odds else {}

    def guard(self):
        return self.chance.choice(self.tests)

    def new(self, prefix):
        self.keys.append(f"{prefix}{len(self.keys)}")
        return self.keys[-1]

    def sequence(self, to, depth, ways_out):
        for _part in range(self.chance.randint(1, 3 if depth == 0 else 2)):
            kinds = [self.gate] * 4 + [self.step, self.action] + [self.decision, self.fork] * 2 * (depth < 2)
            kinds = [self.gate, self.step, self.decision][: 3 if depth < 2 else 2] * 3 * self.busy + kinds
            to = self.chance.choice(kinds)(to, depth, ways_out)
        return to

    def gate(self, to, depth, ways_out):
        key, chance = self.new("gate"), self.chance
        makers = [
            lambda **when: role("Staff", Count=chance.choice([1, 1, 2]), **when),
            lambda **when: user(chance.choice(PEOPLE), **when, **self.maybe(0.2, Fallback="User:p")),
            lambda **when: element("Approver", Type="Manager", **when),
        ]
        rules = [chance.choice(makers)(**self.maybe(0.3, When=self.guard())) for _ in range(chance.randint(1, 2))]
        config = {"Type": chance.choice(["Any", "Sequential", "Sequential", "Parallel"])}
        config |= self.maybe(0.3, SkipWhenEmpty="true") | self.maybe(0.2, SkipIfApproved="true")
        config |= self.maybe(0.5, DistinctFrom=", ".join(self.gates[-2:]))
        late = chance.random() < 0.15
        self.nodes.append(approval(key, *rules, sla='<Sla Duration="P1D" OnBreach="Late"/>' * late, **config))
        self.gates.append(key)
        self.edges.append(edge(key, to, "Approve", **self.maybe(0.15, Edits="risk")))
        self.edges.append(edge(key, chance.choice([*ways_out * 3, to]), "Reject"))
        if late:
            self.edges.append(edge(key, chance.choice([*ways_out, to]), "Late", By="System"))
        if chance.random() < 0.15:
            self.edges.append(edge(key, chance.choice([key, *ways_out]), "Amend", By="Initiator", Edits="amount"))
        return key

    def step(self, to, depth, ways_out):
        key = self.new("step")
        self.nodes.append(standard(key))
        self.edges.append(
            edge(key, to, "Done", **self.maybe(0.7, Edits=self.chance.choice([*VALUES, *["amount"] * 8 * self.busy])))
        )
        if self.chance.random() < 0.3:
            way_out = self.chance.choice([*ways_out, "approved"])
            self.edges.append(edge(key, way_out, "Leave", Expression=self.guard()))
        return key

    def action(self, to, depth, ways_out):
        key = self.new("act")
        if self.chance.random() < 0.5:
            self.nodes.append(
                node(key, "Action", "<Payload>SELECT 1</Payload>", ActionType="ExecuteSql", SaveAs="score")
            )
            self.tests.append("@score IS NOT NULL AND @score > 5")
        else:
            name, value = self.chance.choice([("amount", "11"), ("amount", "{{budget}}"), ("risk", "true")])
            payload = element("Payload", element("Set", Name=name, Value=value))
            self.nodes.append(node(key, "Action", payload, ActionType="SetVariables"))
        self.edges.append(edge(key, to))
        return key

    def decision(self, to, depth, ways_out):
        key = self.new("if")
        self.nodes.append(node(key, "Decision"))
        self.edges.append(edge(key, self.sequence(to, depth + 1, ways_out), Expression=self.guard()))
        self.edges.append(edge(key, to, **self.maybe(0.15, Expression=self.guard())))
        return key

    def fork(self, to, depth, ways_out):
        key, join = self.new("fork"), self.new("join")
        self.nodes += [node(key, "Fork"), node(join, "Join")]
        self.edges.append(edge(join, to))
        for odds in (0.1, 0.5):
            head = self.sequence(join, depth + 1, [*ways_out, join])
            self.edges.append(edge(key, head, **self.maybe(odds, Expression=self.guard())))
        return key


def random_workflow(chance):
    drawing = _Drawing(chance)
    if chance.random() < 0.4:
        # Branches that edit and decide beside each other, on the policy's own condition, are the hardest to get right.
        drawing.tests, drawing.busy = ["@amount > 10"], True
        first = drawing.fork("approved", 0, ["rejected"])
        first = drawing.gate(first, 0, ["rejected"]) if chance.random() < 0.4 else first
    else:
        first = drawing.sequence("approved", 0, ["rejected", "rework"])
    if not drawing.gates:
        first = drawing.gate(first, 0, ["rejected", "rework"])
    if any('To="rework"' in each for each in drawing.edges):
        drawing.nodes.append(standard("rework"))
        again = chance.choice([first, first, drawing.gates[-1]])
        drawing.edges.append(edge("rework", again, "Again", Edits=chance.choice(["amount", "kind, budget"])))
    demand = {"Requires": ", ".join(chance.sample(drawing.gates, min(len(drawing.gates), chance.choice([1, 1, 2]))))}
    demand = chance.choice([demand, demand, demand | {"MinApprovers": 2}, {"MinApprovers": chance.randint(1, 3)}])
    reaching = chance.choice(["approved", "approved", chance.choice(drawing.keys)])
    policy = element("Policy", Name="Rule", Reaching=reaching, **demand, **drawing.maybe(0.8, When=drawing.guard()))
    fields = FIELDS if chance.random() < 0.85 else ""
    xml = workflow(drawing.nodes, [edge("start", first), *drawing.edges], fields=fields)
    return xml.replace("</Workflow>", f"<Policies>{policy}</Policies></Workflow>").replace("><Node ", ">\n<Node ")


def random_run(graph, chance, *, updates=True):
    world = PaperWorld()
    for name, manager in zip(["alice", *PEOPLE], [*PEOPLE, None], strict=True):
        world.hire(name, "Staff", manager=manager)
    world.managers.add("t")
    run = DryRun(graph, world, Origin("chance", 1, initiator=world.people["alice"].person), DEFAULT_START)

    def values(keys):
        return {key: chance.choice(VALUES[key]) for key in keys}

    def do(by, command):
        world.actor = by
        world.results = {key: chance.choice([1, 9]) for key in graph.nodes}
        with suppress(Refused):
            run.apply(by and world.people[by], command)
            run.work()

    do("alice", commands.Start(context=values(["amount", "budget", "kind"])))
    for _move in range(40):
        if not run.state.visits:
            break
        visit, person, luck = (
            chance.choice(run.state.visits),
            chance.choice(PEOPLE[: chance.randint(2, 5)]),
            chance.random(),
        )
        at = graph.nodes[visit.node]
        way = chance.choice(at.edges)
        if luck < 0.06 and updates:
            do(None, commands.Update(data=values([chance.choice([*VALUES, "risk", "risk"])])))
        elif luck < 0.14 and visit.open_tasks:
            do(None, commands.Reassign(task=chance.choice(visit.open_tasks).number, to=person))
        elif luck < 0.2:
            do(None, chance.choice([commands.AddApprover(approver=person, node=at.key), commands.Resume()]))
        elif luck < 0.24:
            with suppress(Refused):
                run.wait_until(run.now + timedelta(days=1))
        elif at.gate and (luck < 0.85 or way.name in ("Approve", "Reject")):
            way = at.edges[0] if luck < 0.85 else way
            holder = next((task.user.username for task in visit.open_tasks if task.user and luck < 0.6), person)
            reason = "Away" * (holder == "t")
            do(holder, commands.Decide(decision=way.name, node=at.key, data=values(way.edits), override_reason=reason))
        else:
            do("alice", commands.Transition(label=way.name, node=at.key, data=values(way.edits)))
    return run
