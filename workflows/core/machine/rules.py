"""Turns `<Approver>` and `<Assignment>` rules into tasks. A rule that finds nobody makes a vacant task."""

from collections.abc import Iterator
from decimal import Decimal

from workflows.core import audience
from workflows.core.errors import Refused
from workflows.core.expressions import to_number
from workflows.core.graph import Rule, RuleType
from workflows.core.i18n import gettext as _
from workflows.core.machine import eligibility
from workflows.core.machine.turn import Turn, failure
from workflows.core.state import Audience, Person, Task, UserId, Visit
from workflows.core.world import Profile

Bars = dict[UserId, str]


def for_gate(turn: Turn, visit: Visit, rules: tuple[Rule, ...]) -> list[Task]:
    node = turn.node(visit)
    bars = eligibility.barred(turn.state, visit, node.gate)
    tasks: list[Task] = []
    named: dict[UserId, Task] = {}
    for index, rule in enumerate(rules):
        if not turn.holds(rule.when, node):
            continue
        below = 0
        for task in _tasks(turn, visit, rule, bars):
            if task.user and (twin := named.get(task.user.id)):
                # One task serves both rules, at the earlier of their turns.
                twin.order = None if twin.order is None or rule.order is None else min(twin.order, rule.order)
                twin.covers = max((c for c in (twin.covers, task.covers) if c is not None), default=None)
                continue
            task.number, task.order, task.rule, task.after = turn.next_number(), rule.order, index, below
            if rule.up_to:
                below = task.number
            if task.user:
                named[task.user.id] = task
            tasks.append(task)
    return _within_limit(turn, tasks)


def for_step(turn: Turn, visit: Visit) -> list[Task]:
    """The tasks of a Standard node. Any one of their holders can take the step."""
    state = turn.state
    if rule := turn.node(visit).assignment:
        tasks = list(_tasks(turn, visit, rule, {}))
        state.assignment = Audience([t.user for t in tasks if t.user], [t.role for t in tasks if t.role])
    elif state.assignment is None:
        tasks = [_initiator(turn)]
    else:
        tasks = [Task(user=person) for person in state.assignment.people]
        tasks += [Task(role=role) for role in state.assignment.roles]
        tasks = tasks or [Task(vacancy=_("The assignment that this step inherits found nobody."))]
    for task in tasks:
        task.number = turn.next_number()
    return _within_limit(turn, tasks)


def _within_limit(turn: Turn, tasks: list[Task]) -> list[Task]:
    if len(tasks) > turn.limits.gate_tasks:
        detail = _("One step can have at most {limit} tasks.").format(limit=turn.limits.gate_tasks)
        raise Refused("too_large", detail)
    return tasks


def _tasks(turn: Turn, visit: Visit, rule: Rule, bars: Bars) -> Iterator[Task]:
    if rule.type is RuleType.ROLE:
        stand_ins = _fallback(turn, rule, bars) if rule.fallback and not _staffed(turn, rule.value, bars) else []
        for place in range(rule.count):
            if stand_ins and stand_ins[0].role:
                yield Task(role=stand_ins[0].role)
            else:
                yield stand_ins[place] if place < len(stand_ins) else Task(role=rule.value)
        yield from stand_ins[rule.count :]
        return
    for task, may_fall_back in _people(turn, visit, rule):
        if task.user and (bar := bars.get(task.user.id)):
            task = Task(vacancy=eligibility.describe(bar, task.user.username), covers=task.covers)
        yield from (task.vacancy and may_fall_back and _fallback(turn, rule, bars)) or [task]


def _people(turn: Turn, visit: Visit, rule: Rule) -> Iterator[tuple[Task, bool]]:
    """Each task of a rule that names people, and whether the rule's Fallback may fill it if it is vacant."""
    if rule.type is RuleType.MANAGER:
        for subject in _named(turn, visit, rule) if rule.path else [_initiator(turn)]:
            yield from _managers(turn, visit, rule, subject.user) if subject.user else [(subject, True)]
    else:
        for task in [_initiator(turn)] if rule.type is RuleType.INITIATOR else _named(turn, visit, rule):
            yield task, True


def _initiator(turn: Turn) -> Task:
    initiator = turn.state.origin.initiator
    return Task(user=initiator) if initiator else Task(vacancy=_("This request has no initiator."))


def _named(turn: Turn, visit: Visit, rule: Rule) -> list[Task]:
    references = audience.references(turn.read(rule.path, turn.node(visit))) if rule.path else [rule.value]
    found = turn.world.find([text for text in references if text])
    tasks = [Task(user=person) for person in dict.fromkeys(found.values())]
    for text in references or [""]:
        if not text:
            tasks.append(Task(vacancy=_("{variable} is empty.").format(variable=rule.value)))
        elif text not in found:
            tasks.append(Task(vacancy=_("'{user}' is not an active user of this company.").format(user=text[:200])))
    return tasks


def _line(turn: Turn, person: Person) -> Iterator[Profile]:
    """The managers above a person, until the line ends or comes back on itself."""
    seen = {person.id}
    profile = turn.world.profiles([person.id]).get(person.id)
    while profile and (above := profile.manager) is not None and above not in seen:
        seen.add(above)
        if profile := turn.world.profiles([above]).get(above):
            yield profile


def _managers(turn: Turn, visit: Visit, rule: Rule, person: Person) -> Iterator[tuple[Task, bool]]:
    amount = None
    if rule.up_to:
        node = turn.node(visit)
        if (amount := to_number(turn.read(rule.up_to, node))) is None:
            raise failure(node, _("{variable} is not a number.").format(variable=rule.up_to.source))
    asked = False
    for level, manager in enumerate(_line(turn, person), 1):
        if level < rule.level:
            continue
        asked = True
        last = amount is None or (manager.limit is not None and manager.limit >= amount)
        if manager.active:
            task = Task(user=manager.person)
        else:
            task = Task(vacancy=_("The manager {user} is no longer active.").format(user=manager.person.username))
        task.covers = Decimal(amount) if last and amount is not None else None
        yield task, True
        if last:
            return
    if asked:
        why = _("No manager above {user} has an approval limit that covers the amount.")
    else:
        why = _("{user} has no manager.") if rule.level == 1 else _("{user} has no manager that far up the line.")
    covers = None if amount is None else Decimal(amount)
    yield Task(vacancy=why.format(user=person.username), covers=covers), not asked


def _staffed(turn: Turn, role: str, bars: Bars) -> bool:
    return any(user not in bars for user in turn.world.holders(role, len(bars) + 1))


def _fallback(turn: Turn, rule: Rule, bars: Bars) -> list[Task]:
    """The tasks of the first Fallback token that finds somebody eligible."""
    for token in rule.fallback:
        found = audience.resolve(
            [token],
            variables=turn.variables,
            initiator=turn.state.origin.initiator,
            assignees=turn.state.assignment or Audience(),
            directory=turn.world,
        )
        tasks = [Task(user=person) for person in found.people if person.id not in bars]
        if tasks := tasks or [Task(role=role) for role in found.roles if _staffed(turn, role, bars)]:
            return tasks
    return []
