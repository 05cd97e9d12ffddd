"""For each part of a definition, the things about it that can change: each with its name, its value and its words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from workflows.core.diff import words
from workflows.core.diff.words import Words, quoted
from workflows.core.graph import By, Edge, Field, Graph, Node, Policy, Rule
from workflows.core.i18n import gettext as _


class Aspect(NamedTuple):
    subject: str
    name: str
    value: Any
    # Empty when it is not set.
    text: str


def _text(subject: str, name: str, value: Any) -> Aspect:
    return Aspect(subject, name, value, "" if value in (None, "") else f"“{value}”")


def _switch(subject: str, name: str, value: bool) -> Aspect:
    return Aspect(subject, name, value, _("yes") if value else "")


def of_workflow(say: Words, graph: Graph) -> Iterator[Aspect]:
    for name, value in (
        (_("name"), graph.name),
        (_("slug"), graph.slug),
        (_("title"), graph.label),
        (_("entity type"), graph.entity_type),
        (_("category"), graph.category),
    ):
        yield _text("workflow", name, value)
    yield _switch("workflow", _("several requests at once for one entity"), graph.allow_concurrent)
    yield _switch("field", _("only declared fields are accepted"), graph.fields is not None)
    roles = [_("the role {name}").format(name=role) for role in sorted(graph.startable_by_roles)]
    who = _("everybody") if graph.startable_by_everyone else ", ".join(roles) or _("those with the start permission")
    yield Aspect("workflow", _("who may start it"), who, who)
    yield Aspect("binding", _("bound record"), graph.binding, words.binding(graph.binding))
    triggers = sorted(graph.triggers, key=lambda trigger: (trigger.event, trigger.cron))
    when = _("when {condition}")
    told = (
        words.listed([quoted(t.event or t.cron), t.when and when.format(condition=say.condition(t.when))])
        for t in triggers
    )
    yield Aspect("trigger", _("started automatically by"), triggers, "; ".join(told))


def of_field(say: Words, field: Field) -> Iterator[Aspect]:
    yield Aspect("field", _("type"), field.type, field.type.value)
    yield _switch("field", _("required"), field.required)
    yield _switch("field", _("filled in at a later step"), not field.at_start)
    yield _text("field", _("minimum"), field.min)
    yield _text("field", _("maximum"), field.max)
    yield Aspect("field", _("options"), field.options, ", ".join(field.options))
    yield Aspect("field", _("check"), field.check, say.condition(field.check))
    for name, value in ((_("title"), field.label), (_("help"), field.help), (_("error message"), field.message)):
        yield _text("wording", name, value)


def of_node(say: Words, node: Node) -> Iterator[Aspect]:
    """All but its approvers and transitions."""
    yield Aspect("node", _("type"), node.type, node.type.value)
    yield _text("wording", _("title"), node.label)
    yield _text("wording", _("description"), node.description)
    yield _text("node", _("page"), node.activity)
    yield Aspect("approver", _("assigned to"), node.assignment, say.rule(node.assignment))
    yield Aspect("sla", _("deadline"), node.sla, say.sla(node.sla))
    yield Aspect("node", _("wait"), node.delay, say.delay(node.delay))
    for name, action in ((_("action"), node.action), (_("undone on cancelling by"), node.compensate)):
        subject = "sql" if action and action.type == "ExecuteSql" else "action"
        yield Aspect(subject, name, action and (action.type, action.payload), words.action(action))
    yield _text("action", _("result kept as"), node.action and node.action.save_as)
    if gate := node.gate:
        yield Aspect("gate", _("rule"), (gate.type, gate.required), words.gate(gate))
        yield _switch("gate", _("requesters may approve their own request"), gate.allow_self_approval)
        apart = say.steps(sorted(gate.distinct_from))
        yield Aspect("gate", _("needs other people than"), gate.distinct_from, apart)
        yield _switch("gate", _("an approval at the step before counts here"), gate.skip_if_approved)
        yield _switch("gate", _("skipped when no approver applies"), gate.skip_when_empty)
        yield _text("gate", _("way on approval"), "" if gate.on_approve == "Approve" else gate.on_approve)
        yield _text("gate", _("way on rejection"), "" if gate.on_reject == "Reject" else gate.on_reject)


def of_rule(say: Words, rule: Rule) -> Iterator[Aspect]:
    yield Aspect("approver", _("asked only when"), rule.when, say.condition(rule.when))
    yield Aspect("approver", _("turn"), rule.order, "" if rule.order is None else str(rule.order))
    yield Aspect("approver", _("number of people"), rule.count, str(rule.count) if rule.count > 1 else "")
    covered = say.field(rule.up_to.name) if rule.up_to else ""
    yield Aspect("approver", _("up the line until a limit covers"), rule.up_to, covered)
    yield Aspect("approver", _("fallback"), rule.fallback, say.recipients(rule.fallback))


def of_edge(say: Words, edge: Edge) -> Iterator[Aspect]:
    yield Aspect("transition", _("leads to"), edge.target, say.steps([edge.target]))
    yield Aspect("guard", _("taken only when"), edge.guard, say.condition(edge.guard))
    by = {By.ASSIGNEE: "", By.INITIATOR: _("the requester"), By.SYSTEM: _("a missed deadline")}[edge.by]
    yield Aspect("transition", _("reserved for"), edge.by, by)
    yield _switch("transition", _("needs a comment"), edge.require_comment)
    yield Aspect("transition", _("may change"), frozenset(edge.edits), ", ".join(map(say.field, edge.edits)))
    yield _text("transition", _("status"), edge.flow_status)
    yield _text("transition", _("the record's status"), edge.entity_status)
    yield Aspect("sql", _("SQL"), edge.sql, edge.sql)


def of_policy(say: Words, policy: Policy) -> Iterator[Aspect]:
    yield Aspect("policy", _("applies only when"), policy.when, say.condition(policy.when))
    yield Aspect("policy", _("on reaching"), policy.reaching, say.steps([policy.reaching]))
    yield Aspect("policy", _("needs approval at"), frozenset(policy.requires), say.steps(policy.requires))
    yield Aspect("policy", _("different approvers"), policy.min_approvers, str(policy.min_approvers or ""))
