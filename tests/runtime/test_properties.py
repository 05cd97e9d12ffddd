"""Random workflows under random commands, run in the database and on paper side by side."""

import os
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection, transaction
from msgspec.structs import replace

from tests.support import xml
from tests.support.paper import PaperRun, PaperWorld
from tests.support.world import Office
from workflows.audit import journal
from workflows.core import commands, language, machine
from workflows.core.errors import Refused
from workflows.core.graph import GateType
from workflows.core.state import Status, TaskStatus
from workflows.runtime import execution, inbox
from workflows.runtime.models import Instance

PEOPLE = {
    "ann": ("Red",),
    "bob": ("Red", "Blue"),
    "cyd": ("Blue",),
    "dee": ("Red",),
    "boss": (),
    "alice": ("Blue",),
    "admin": (),
}


class Drawing:
    """Draws nested sequences, choices and forks, in which any approval may send back or reject."""

    def __init__(self, rng):
        self.rng, self.nodes, self.edges, self.gates = rng, [], [], []
        self.nodes.append(xml.standard("rework"))
        first = self.block(3, "last")
        self.nodes.append(self.gate("last", "approved"))
        self.edges += [xml.edge("start", first), xml.edge("rework", first, "Resubmit", Edits="amount")]
        self.source = xml.workflow(
            self.nodes, self.edges, fields='<Field Name="amount" Type="Integer" Required="true"/>'
        )

    def block(self, depth, following):
        """Gives the key of its first node."""
        rng, key = self.rng, f"n{self.rng.getrandbits(32)}"
        kind = rng.choice(["gate", "gate", "work"] + ["row", "row", "choice", "fork"] * (depth > 0))
        if kind == "row":
            return self.block(depth - 1, self.block(depth - 1, following))
        if kind == "gate":
            self.nodes.append(self.gate(key, following))
        elif kind == "work":
            self.nodes.append(xml.standard(key, *rng.choice([("Role", "Red"), ("User", "cyd"), ("Manager",)])))
            self.edges.append(xml.edge(key, following, "Done", Edits="amount"))
        elif kind == "choice":
            self.nodes.append(xml.node(key, "Decision"))
            self.edges.append(xml.edge(key, self.block(depth - 1, following), Expression="@amount > 5"))
            self.edges.append(xml.edge(key, self.block(depth - 1, following)))
        else:
            self.nodes += [xml.node(key, "Fork"), xml.node(f"{key}j", "Join")]
            self.edges += [xml.edge(key, self.block(depth - 1, f"{key}j")) for _ in range(2)]
            self.edges.append(xml.edge(f"{key}j", following))
        return key

    def gate(self, key, following):
        rng = self.rng
        rules = [self.rule() for _ in range(rng.randint(1, 3))]
        config = {"Type": rng.choice(list(GateType)), "SkipIfApproved": str(rng.random() < 0.3).lower()}
        if config["Type"] is GateType.QUORUM:
            config["Required"] = rng.randint(1, len(rules))
        if self.gates and rng.random() < 0.2:
            config["DistinctFrom"] = rng.choice(self.gates)
        self.gates.append(key)
        self.edges += [
            xml.edge(key, following, "Approve"),
            xml.edge(key, "rejected", "Reject"),
            xml.edge(key, "rework", "Send back"),
        ]
        sla = '<Sla Duration="P2D" RemindEvery="P1D" EscalateTo="Role:Blue"/>' if rng.random() < 0.3 else ""
        return xml.approval(key, *rules, sla=sla, **config)

    def rule(self):
        rng = self.rng
        options = {"Order": rng.randint(1, 2)} if rng.random() < 0.4 else {}
        options |= {"When": "@amount > 2"} if rng.random() < 0.2 else {}
        return rng.choice(
            [
                xml.role(rng.choice(["Red", "Blue"]), Count=rng.choice([1, 1, 2]), **options),
                xml.user(rng.choice([*PEOPLE, "nobody"]), **options),
                xml.element("Approver", Type="Manager", **options),
            ]
        )


def random_command(rng, state):
    """Mostly by somebody who has the task, so that runs get somewhere."""
    tasks = [task for visit in state.visits for task in visit.open_tasks]
    task = rng.choice(tasks) if tasks else None
    number = task.number if task and rng.random() < 0.9 else rng.randint(1, state.serial)
    fitting = [
        name
        for name, roles in PEOPLE.items()
        if task and (task.user.username == name if task.user else task.role in roles)
    ]
    anybody = rng.choice(list(PEOPLE))
    by = rng.choice(fitting) if fitting and rng.random() < 0.85 else anybody
    data = {"amount": rng.randint(0, 9)} if rng.random() < 0.5 else None
    choices = {
        (by, commands.Decide(task=number, decision="Approve")): 30,
        (by, commands.Decide(task=number, decision="Reject")): 1,
        ("admin", commands.Decide(task=number, decision="Approve", override_reason="Urgent")): 2,
        (by, commands.Transition(task=number, label="Send back")): 1,
        (by, commands.Claim(task=number)): 3,
        (by, commands.Release(task=number)): 2,
        (rng.choice([by, "admin"]), commands.Reassign(task=number, to=anybody)): 5,
        (rng.choice([by, "admin"]), commands.AddApprover(task=number, approver=anybody)): 2,
        (None, commands.Tick()): 3,
        (anybody, commands.Cancel()): 0.3,
    }
    options = [
        *choices.items(),
        *(((by, commands.Transition(task=number, label=label, data=data)), 8) for label in ("Done", "Resubmit")),
        (("admin", commands.Update(data={"amount": rng.randint(0, 9)})), 0.7),
    ]
    return rng.choices([option for option, _ in options], [weight for _, weight in options])[0]


def check_gates(graph, turn):
    """No gate approves without its votes, of different people, none of them the requester."""
    visits = {visit.node: visit for _task, visit in turn.tasks.values() if visit not in turn.state.visits}
    for event in turn.events:
        if event.type == "moved" and event.facts.get("label") == "Approve":
            gate, visit = graph.nodes[event.node].gate, visits[event.node]
            own = [task.status for task in visit.tasks if not task.extra]
            needed = {GateType.ANY: 1, GateType.QUORUM: gate.required}.get(gate.type, len(own))
            assert own.count(TaskStatus.APPROVED) >= max(needed, 1)
            assert len(set(visit.voters)) == len(visit.voters)
            assert turn.state.origin.initiator.id not in visit.voters


def run_query(sql, parameters):
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def check_waiting(row, users, inboxes):
    """An Active instance is in somebody's inbox or is an incident, and an inbox holds only what can be done."""
    offered = {name: {node for (node,) in run_query(*query)} for name, query in inboxes.items()}
    for name, nodes in offered.items():
        options = machine.options(execution.look(str(row.pk), users[name]))
        assert nodes == {option.visit.node for option in options}, name
    assert bool(row.current.visits) == (row.status == Status.ACTIVE)
    for visit in row.current.visits:
        assert visit.incidents or any(visit.node in nodes for nodes in offered.values())


def outcome(call):
    try:
        call()
    except Refused as refusal:
        return refusal.code
    return None


def play(seed, office, inboxes, time_machine):
    rng, world = random.Random(seed), PaperWorld()
    users = {name: getattr(office, name) for name in PEOPLE}
    for name, roles in PEOPLE.items():
        world.hire(name, *roles, id=users[name].pk, manager="boss" if name == "alice" else None)
    world.managers.add("admin")
    while language.compile_xml(source := Drawing(rng).source).errors:
        pass
    context = {"amount": rng.randint(0, 9)}
    paper = PaperRun(world, source, context)
    time_machine.move_to(paper.now, tick=False)
    run = office.start(source, context)

    for _ in range(40):
        by, command = random_command(rng, paper.state)
        paper.now += timedelta(hours=rng.choice([0, 1, 20]))
        time_machine.move_to(paper.now, tick=False)
        on_paper = outcome(lambda: paper.do(by, command))  # noqa: B023
        stored = outcome(lambda: execution.apply(run.id, command, users.get(by)))  # noqa: B023
        # Somebody who may not see the instance is told only that.
        assert stored == on_paper or (stored == "not_found" and on_paper), (seed, command)

        row = Instance.objects.get(pk=run.id)
        assert replace(row.current, origin=paper.state.origin) == paper.state
        assert row.values == paper.context
        if not on_paper:
            check_gates(paper.graph, paper.last)
            check_waiting(row, users, inboxes)
        if row.status != Status.ACTIVE:
            break
    assert [(e.type, e.node or "") for e in journal.read(run.id)] == [(e.type, e.node) for e in paper.events]
    assert [task.status for task in row.tasks.order_by("pk")] == [status for _holder, status in paper.tasks]
    assert journal.verify(run.id, row.head) is None
    return Counter(event.type for event in paper.events)


@pytest.fixture
def crew(db):
    office = Office("Crew")
    for name, roles in PEOPLE.items():
        office.hire(name, *roles, manager=office.boss if name == "alice" else None)
    office.grant(office.admin, "manage")
    return office


def test_the_stored_run_is_the_pure_run_and_holds_the_invariants(crew, time_machine):
    # Built once, since building takes far longer than running.
    inboxes = {name: inbox.tasks(getattr(crew, name)).values("node").query.sql_with_params() for name in PEOPLE}
    seen = Counter()
    for seed in range(int(os.environ.get("SIGNOFF_TEST_SEEDS", 20))):
        with transaction.atomic():
            seen += play(seed, crew, inboxes, time_machine)
            transaction.set_rollback(True)
    assert seen.keys() >= {"completed", "decided", "incident_raised", "reassigned", "escalated", "values_changed"}
