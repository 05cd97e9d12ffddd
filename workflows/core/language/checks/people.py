"""Who is asked: gates, their rules, assignments and escalation."""

from workflows.core.graph import FieldType, Gate, GateType, Graph, NodeType, RecipientType, Rule, RuleType
from workflows.core.i18n import gettext as _
from workflows.core.language.builder import Draft
from workflows.core.language.checks.declarations import must_be_approvals
from workflows.core.language.findings import Report
from workflows.core.language.reader import Item, unreadable
from workflows.core.limits import Limits


def check(draft: Draft, limits: Limits, report: Report) -> None:
    for key, node in draft.graph.nodes.items():
        item = draft.items[key]
        config = item.first("ApprovalConfig")
        if node.type is NodeType.APPROVAL and not (config and config.children):
            message = _('Approval "%(key)s" asks nobody. Give it an <ApprovalConfig> with at least one <Approver>.')
            report.error(item.place, message, key=key)
        elif config and node.gate:
            _gate(config, node.gate, draft.graph, limits, report)
        for each in item.walk():
            if each.tag in ("Approver", "Assignment"):
                _value(each, report)
            for name in ("Fallback", "EscalateTo"):
                if any(token.type is RecipientType.ADDRESS for token in each.get(name, ())):
                    unreadable(report, each, name, _("An address cannot act on a task. Write User:name or Role:Name."))


def _value(item: Item, report: Report) -> None:
    value = item.text("Value")
    if item.type == RuleType.INITIATOR and value:
        report.error(item.place, _("Type Initiator takes no Value. Remove it."))
    elif item.type in (RuleType.ROLE, RuleType.USER, RuleType.FIELD_VALUE) and not value:
        report.error(item.place, _("Type %(type)s needs a Value that says who is meant."), type=item.type)
    elif item.type in (RuleType.ROLE, RuleType.USER) and value.startswith("@"):
        unreadable(report, item, "Value", _('To take the person from a field, use Type="FieldValue".'))


def _gate(item: Item, gate: Gate, graph: Graph, limits: Limits, report: Report) -> None:
    must_be_approvals(item, "DistinctFrom", graph, report)
    if item.place.node in item.get("DistinctFrom", ()):
        report.error(item.place, _("DistinctFrom names its own node. Remove it: one person never fills two tasks."))
    for each in item.children:
        if "UpTo" in each.given and gate.type in (GateType.ANY, GateType.QUORUM):
            message = _(
                "UpTo needs a Sequential or Parallel gate: in %(type)s, the lowest manager could approve without "
                "those above. Change the gate's Type."
            )
            report.error(each.place, message, type=gate.type)
    if sum(rule.count for rule in gate.rules) > limits.gate_tasks:
        message = _("A gate may have at most %(most)s tasks (gate_tasks). Lower Count, or use fewer rules.")
        report.error(item.place, message, most=limits.gate_tasks)
    most = min(_most_tasks(gate, graph, limits), limits.gate_tasks)
    if gate.type is GateType.QUORUM and gate.required > most:
        message = _("Required is %(required)s, but the rules make at most %(most)s tasks. Lower it, or add approvers.")
        report.error(item.place, message, required=gate.required, most=most)


def _most_tasks(gate: Gate, graph: Graph, limits: Limits) -> int:
    if any(_open_ended(rule, graph) for rule in gate.rules):
        return limits.gate_tasks
    # Rules that name the same person make one task, unless a Fallback puts somebody else in their place.
    same = {(rule.type, rule.path or rule.value) for rule in gate.rules if _one_person(rule)}
    return len(same) + sum(rule.count for rule in gate.rules if not _one_person(rule))


def _one_person(rule: Rule) -> bool:
    return rule.type is not RuleType.ROLE and not rule.fallback


def _open_ended(rule: Rule, graph: Graph) -> bool:
    """Whether only a run can tell how many people the rule finds."""
    single = (RecipientType.ROLE, RecipientType.USER, RecipientType.INITIATOR, RecipientType.MANAGER)
    if rule.up_to or any(token.type not in single for token in rule.fallback):
        return True
    if rule.path is None:
        return rule.type is RuleType.FIELD_VALUE
    field = (graph.fields or {}).get(rule.path.root)
    return field is None or field.type in (FieldType.LIST, FieldType.JSON)
