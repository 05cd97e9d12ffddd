"""The parts of a definition, in words for somebody who does not read XML."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from workflows.core import expressions as x
from workflows.core.actions import Payload
from workflows.core.calendars import Duration
from workflows.core.graph import (
    Action,
    Binding,
    Delay,
    Gate,
    GateType,
    Graph,
    Recipient,
    RecipientType,
    Rule,
    RuleType,
    Sla,
)
from workflows.core.i18n import gettext as _


def quoted(text: object) -> str:
    return f"“{text}”" if text else ""


def listed(parts: Iterable[object]) -> str:
    """Leaves out the parts that are not set."""
    return ", ".join(str(part) for part in parts if part)


def duration(length: Duration | None) -> str:
    if length is None:
        return ""
    hours, seconds = divmod(length.seconds, 3600)
    parts = (
        (length.months, _("1 month"), _("{count} months")),
        (length.weeks, _("1 week"), _("{count} weeks")),
        (length.days, _("1 day"), _("{count} days")),
        (hours, _("1 hour"), _("{count} hours")),
        (seconds // 60, _("1 minute"), _("{count} minutes")),
        (seconds % 60, _("1 second"), _("{count} seconds")),
    )
    text = " ".join(one if n == 1 else many.format(count=f"{float(n):.12g}") for n, one, many in parts if n) or _(
        "no time"
    )
    return _("minus {time}").format(time=text) if length.negative else text


def _lines(payload: Payload) -> Iterator[str]:
    if payload.text or payload.attributes:
        named = [f"{name}={value}" for name, value in payload.attributes.items()]
        text = " ".join(filter(None, [*named, payload.text]))
        yield text if payload.tag == "Payload" else f"{payload.tag}: {text}"
    for child in payload.children:
        yield from _lines(child)


def action(work: Action | None) -> str:
    return "\n".join([work.type, *_lines(work.payload)]) if work else ""


def gate(rule: Gate) -> str:
    return {
        GateType.ANY: _("the first answer decides"),
        GateType.SEQUENTIAL: _("everybody must approve, and one rejection ends it"),
        GateType.PARALLEL: _("everybody must answer, and all must approve"),
        GateType.QUORUM: _("{count} must approve").format(count=rule.required),
    }[rule.type]


def binding(bound: Binding | None) -> str:
    if bound is None:
        return ""
    parts = [
        _("{table} by {key}").format(table=bound.table or bound.model, key=bound.primary_key),
        bound.status and _("status in {column}").format(column=bound.status),
        bound.cancel_status and _("“{status}” when cancelled").format(status=bound.cancel_status),
        bound.tenant and _("company in {column}").format(column=bound.tenant),
        _("shared by all companies") if bound.shared else "",
        _("values from {columns}").format(columns=", ".join(bound.fields)) if bound.fields else "",
    ]
    return listed(parts)


class Words:
    """For the parts that name a graph's fields and nodes."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def field(self, name: str) -> str:
        fields = self.graph.fields or {}
        return fields[name].title if name in fields else name

    def steps(self, keys: Iterable[str]) -> str:
        return ", ".join(quoted(self.graph.nodes[key].title if key in self.graph.nodes else key) for key in keys)

    def operand(self, part: x.Operand) -> str:
        if isinstance(part, x.Path):
            return self.field(part.name)
        if isinstance(part, x.Aggregate):
            words = _("the sum of {list}") if part.function == "SUM" else _("the number of {list}")
            return words.format(list=self.field(part.path.name))
        if isinstance(part.value, bool):
            return _("yes") if part.value else _("no")
        return f"“{part.value}”" if isinstance(part.value, str) else f"{Decimal(part.value):,}"

    def condition(self, expression: x.Expression | None) -> str:
        return self._condition(expression.tree) if expression else ""

    def _condition(self, part: x.Condition, *, inner: bool = False) -> str:
        if isinstance(part, x.And | x.Or):
            word = _(" and ") if isinstance(part, x.And) else _(" or ")
            text = word.join(self._condition(each, inner=True) for each in part.conditions)
            return f"({text})" if inner else text
        test, negated = (part.condition, True) if isinstance(part, x.Not) else (part, False)
        match test:
            case x.Compare("==", left, right):
                words, sides = (_("{0} is {1}"), _("{0} is not {1}")), [left, right]
            case x.Compare(operator, left, right):
                order = {">": _("{0} is over {1}"), ">=": _("{0} is at least {1}")}
                order |= {"<": _("{0} is under {1}"), "<=": _("{0} is at most {1}")}
                words, sides = (
                    (order[operator], _("not ({condition})").format(condition=order[operator])),
                    [left, right],
                )
            case x.In(operand, options):
                among = _("{0} is none of {1}") if negated else _("{0} is one of {1}")
                return among.format(self.operand(operand), ", ".join(map(self.operand, options)))
            case x.Contains(whole, item):
                words, sides = (_("{0} contains {1}"), _("{0} does not contain {1}")), [whole, item]
            case x.IsNull(operand):
                words, sides = (_("{0} is empty"), _("{0} is filled in")), [operand]
            case x.Truth(operand):
                words, sides = (_("{0} is yes"), _("{0} is not yes")), [operand]
            case _:
                return _("not ({condition})").format(condition=self._condition(test))
        return words[negated].format(*map(self.operand, sides))

    def recipients(self, tokens: Iterable[Recipient]) -> str:
        words = {
            RecipientType.ROLE: _("the role {name}"),
            RecipientType.INITIATOR: _("the requester"),
            RecipientType.MANAGER: _("the requester's manager"),
            RecipientType.ASSIGNEE: _("whoever has the task"),
            RecipientType.ASSIGNEE_MANAGER: _("the manager of whoever has the task"),
            RecipientType.VARIABLE: _("the person in {name}"),
        }
        return ", ".join(
            words.get(each.type, "{name}").format(name=self.field(each.path.name) if each.path else each.value)
            for each in tokens
        )

    def who(self, rule: Rule) -> str:
        person = _("the person in {name}").format(name=self.field(rule.path.name)) if rule.path else _("the requester")
        if rule.type is RuleType.MANAGER:
            words = _("the manager of {person}") if rule.level == 1 else _("the manager {level} levels above {person}")
            return words.format(person=person, level=rule.level)
        return {RuleType.ROLE: _("the role {name}").format(name=rule.value), RuleType.USER: rule.value}.get(
            rule.type, person
        )

    def rule(self, rule: Rule | None) -> str:
        if rule is None:
            return ""
        parts = [
            self.who(rule),
            _("{count} people").format(count=rule.count) if rule.count > 1 else "",
            rule.up_to and _("up the line until a limit covers {name}").format(name=self.field(rule.up_to.name)),
            rule.when and _("when {condition}").format(condition=self.condition(rule.when)),
            _("in turn {order}").format(order=rule.order) if rule.order is not None else "",
            _("else {others}").format(others=self.recipients(rule.fallback)) if rule.fallback else "",
        ]
        return listed(parts)

    def sla(self, sla: Sla | None) -> str:
        if sla is None:
            return ""
        parts = [
            duration(sla.duration),
            sla.calendar and _("by the calendar {name}").format(name=sla.calendar),
            sla.remind_after and _("a reminder after {time}").format(time=duration(sla.remind_after)),
            sla.remind_every and _("reminders every {time}").format(time=duration(sla.remind_every)),
            _("escalated to {people}").format(people=self.recipients(sla.escalate_to)) if sla.escalate_to else "",
            sla.on_breach and _("then “{way}”").format(way=sla.on_breach),
        ]
        return listed(parts)

    def delay(self, delay: Delay | None) -> str:
        if delay is None:
            return ""
        parts = [
            delay.until and _("until {name}").format(name=self.field(delay.until.name)),
            duration(delay.duration),
            delay.offset and _("shifted by {time}").format(time=duration(delay.offset)),
            delay.calendar and _("by the calendar {name}").format(name=delay.calendar),
        ]
        return listed(parts)
