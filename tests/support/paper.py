"""The core on its own: a world of plain data, and an instance that lives in memory."""

from datetime import timedelta

from workflows.core import commands, language
from workflows.core.simulation import DryRun, DryWorld, Roster
from workflows.core.simulation.script import DEFAULT_START
from workflows.core.state import Origin, Person
from workflows.core.world import Profile


class PaperWorld(DryWorld):
    """A dry world with administrators and cover, whose people change as a test goes on."""

    def __init__(self):
        self.people = Roster()
        self.managers = set()
        self.covers = {}
        self.calendars = {}
        self.actor = None
        super().__init__(directory=self.people, find_calendar=self.calendars.get)

    def hire(self, name, *roles, manager=None, limit=None, active=True, id=None):
        above = self.people[manager].person.id if manager in self.people else manager
        self.people.add(Profile(Person(id or name, name), active, frozenset(roles), above, limit))

    def may(self, right):
        return self.actor in self.managers

    def covered(self):
        return [self.people[name] for name in self.covers.get(self.actor, ())]


class PaperRun(DryRun):
    """Each method is one call, and no worker runs unasked. The workflow need not pass the proofs."""

    def __init__(self, world, source, context=None, by="alice"):
        compiled = language.compile_xml(source, prove=False)
        assert compiled.graph, compiled.errors
        origin = Origin("paper", 1, initiator=by and world.people[by].person)
        super().__init__(compiled.graph, world, origin, DEFAULT_START)
        world.tasks = {}
        self.do(by, commands.Start(context=context))

    def turn(self, by):
        self.world.actor = by
        return self.look(by and self.world.people[by])

    def do(self, by, command):
        self.last = self.apply(self.turn(by).actor, command)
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
