"""Why a task came to the person who looks at it: the rule, and the values that matched."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _

from approvals.inbox import headings
from approvals.inbox.trail import Trail
from workflows.core.events import EventType
from workflows.core.expressions import Expression, Path
from workflows.core.graph import Graph, Rule, RuleType
from workflows.core.state import Task, Visit
from workflows.engine import Choice
from workflows.runtime import display, ids, timeline
from workflows.runtime.models import Instance

# Quoted text is matched too, so that it is left as it is.
_VARIABLE = re.compile(r"""'[^']*'|"[^"]*"|@([\w.]+)""")


class Reason(NamedTuple):
    text: str
    values: Sequence[str] = ()


def why(instance: Instance, seat: Choice, trail: Trail, lines: Sequence[timeline.Line]) -> Iterator[Reason]:
    graph, number = instance.graph, ids.split(seat.task or "")[1]
    held = ((visit, task) for visit in instance.current.visits for task in visit.tasks if task.number == number)
    if (found := next(held, None)) is None:
        return
    visit, task = found
    if seat.on_behalf_of:
        yield Reason(_("You are standing in for {user}.").format(user=seat.on_behalf_of))
    yield from (Reason(f"{line.text}.") for line in lines if _concerns(line, visit, task))
    node = graph.nodes[visit.node]
    rule = node.gate.rules[task.rule] if node.gate and task.rule is not None else node.assignment
    if rule:
        words = _("The step “{step}” asks {whom}.").format(step=node.title, whom=_whom(instance, rule))
        yield Reason(words, _values(instance, [rule.up_to] if rule.up_to else []))
        if rule.fallback:
            yield Reason(_("When that finds nobody, the task goes to a fallback."))
        if rule.when:
            words = _("That rule applies when {condition}.").format(condition=_spoken(graph, rule.when))
            yield Reason(words, _values(instance, rule.when.paths))
    elif not node.gate:
        yield Reason(_("“{step}” stays with whoever had the request before.").format(step=node.title))
    for source, tried in trail.guards_before(node.key):
        edges = graph.nodes[source].edges if source in graph.nodes else ()
        if guard := next((e.guard for e in edges if e.guard and e.guard.source == tried["expression"]), None):
            words = _("It came this way because {condition}.")
            if not tried["result"]:
                words = _("It came this way because “{condition}” did not hold.")
            yield Reason(words.format(condition=_spoken(graph, guard)), _values(instance, guard.paths))


def _concerns(line: timeline.Line, visit: Visit, task: Task) -> bool:
    event = line.event
    if event.type == EventType.ESCALATED:
        return event.data.get("visit") == visit.number
    return event.type in (EventType.REASSIGNED, EventType.APPROVER_ADDED) and event.data.get("task") == task.number


def _whom(instance: Instance, rule: Rule) -> str:
    who = headings.requester(instance) or _("the requester")
    if rule.path:
        who = _("the person in “{field}”").format(field=timeline.field_title(instance.graph, rule.path.name))
    if rule.type is RuleType.ROLE:
        who = _("somebody with the role {role}").format(role=rule.value)
    elif rule.type is RuleType.USER:
        who = _("{user} by name").format(user=rule.value)
    elif rule.up_to:
        who = _("each manager above {user}, until an approval limit covers the amount").format(user=who)
    elif rule.type is RuleType.MANAGER:
        words = _("the manager of {user}") if rule.level == 1 else _("the manager {level} levels above {user}")
        who = words.format(user=who, level=rule.level)
    return who


def _spoken(graph: Graph, expression: Expression) -> str:
    return _VARIABLE.sub(lambda hit: timeline.field_title(graph, hit[1]) if hit[1] else hit[0], expression.source)


def _values(instance: Instance, paths: Iterable[Path]) -> list[str]:
    graph, shown = instance.graph, []
    for path in paths:
        if path.root in instance.values:
            field, value = (graph.fields or {}).get(path.name), path.get(instance.values)
            if isinstance(value, list) and not field:
                words = "; ".join(display.text(None, item) for item in value[:10]) + ("; …" if value[10:] else "")
            else:
                words = display.text(field, value)
            shown.append(f"{timeline.field_title(graph, path.name)}: {words[:200] or _('empty')}")
    return shown
