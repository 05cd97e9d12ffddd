"""The core on its own: a world of plain data, and an instance that lives in memory."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

from workflows.core import commands, language, machine
from workflows.core.state import Origin, Person, State
from workflows.core.world import Profile


class PaperWorld:
    zone = UTC
    instance_url = ""

    def __init__(self):
        self.people = {}
        self.managers = set()
        self.covers = {}
        self.calendars = {}
        self.actor = None
        self.tasks = {}

    def hire(self, name, *roles, manager=None, limit=None, active=True, id=None):
        above = manager and self.people[manager].person.id if manager in self.people else manager
        self.people[name] = Profile(Person(id or name, name), active, frozenset(roles), above, limit)

    def find(self, references):
        return {text: p.person for text in references if (p := self.people.get(text)) and p.active}

    def profiles(self, users):
        return {p.person.id: p for p in self.people.values() if p.person.id in users}

    def holders(self, role, most):
        return [p.person.id for p in self.people.values() if p.active and role in p.roles][:most]

    def may(self, right):
        return self.actor in self.managers

    def covered(self):
        return [self.people[name] for name in self.covers.get(self.actor, ())]

    def calendar(self, name):
        return self.calendars.get(name)

    def closed_tasks(self, node, task):
        rows = [row for number, row in self.tasks.items() if (number == task if task else row[1].node == node)]
        last = [(each, visit) for each, visit in rows if visit.number == max(v.number for _, v in rows)]
        return last[0][1].node if last else node, {each.status for each, _ in last}


class PaperRun:
    """Each method is one call. A refused one leaves everything as it was."""

    def __init__(self, world, source, context=None, by="alice"):
        compiled = language.compile_xml(source)
        assert compiled.graph, compiled.errors
        self.world, self.graph, self.context, self.events = world, compiled.graph, {}, []
        self.now = datetime(2027, 1, 4, 9, tzinfo=UTC)
        self.state = State(Origin("paper", 1, initiator=by and world.people[by].person))
        world.tasks = {}
        self.do(by, commands.Start(context=context))

    def turn(self, by):
        self.world.actor = by
        actor = by and self.world.people[by]
        return machine.Turn(self.graph, deepcopy(self.state), deepcopy(self.context), self.world, self.now, actor)

    def do(self, by, command):
        self.last = turn = machine.step(self.turn(by), command)
        if turn.events:
            # The store takes one number for each entry that it writes.
            turn.next_number()
            self.state, self.context = turn.state, turn.context
        self.events += turn.events
        self.world.tasks |= turn.tasks
        return self

    def approve(self, by, node="gate", **options):
        return self.do(by, commands.Decide(decision="Approve", node=node, **options))

    def reject(self, by, node="gate", **options):
        return self.do(by, commands.Decide(decision="Reject", node=node, **options))

    def take(self, by, label, **options):
        return self.do(by, commands.Transition(label=label, **options))

    def wait(self, **time):
        self.now += timedelta(**time)
        return self.do(None, commands.Tick())

    def task(self, holder):
        """The number of the open task of a user or role, or with "" of a vacant one."""
        return next(t.number for v in self.state.visits for t in v.open_tasks if _holder(t) == holder)

    @property
    def at(self):
        """The open nodes or, at the end, the End."""
        ends = [event.node for event in self.events if event.type == "completed"]
        return ends[0] if ends else sorted(visit.node for visit in self.state.visits)

    @property
    def tasks(self):
        return [(_holder(task), task.status) for _, (task, _visit) in sorted(self.world.tasks.items())]

    @property
    def incidents(self):
        return [incident.message for visit in self.state.visits for incident in visit.incidents]

    def count(self, type):
        return sum(event.type == type for event in self.events)


def _holder(task):
    return task.user.username if task.user else task.role
