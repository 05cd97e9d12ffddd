"""An instance's evidence in words, for the printable page."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.audit.journal import AuditEvent
from workflows.backoffice.audit.evidence import Decision, Evidence, graph
from workflows.core.events import EventType
from workflows.core.graph import GateType, Graph, Node, Rule, RuleType
from workflows.runtime import display, timeline

_GATES = {
    GateType.ANY: gettext_lazy("The first decision counts."),
    GateType.SEQUENTIAL: gettext_lazy("All must approve; one rejection ends it."),
    GateType.PARALLEL: gettext_lazy("All must decide, and none may reject."),
    GateType.QUORUM: gettext_lazy("{required} must approve."),
}
_RULES = {
    RuleType.ROLE: gettext_lazy("A holder of the role {value}"),
    RuleType.USER: gettext_lazy("The user {value}"),
    RuleType.FIELD_VALUE: gettext_lazy("Whoever is named in {value}"),
    RuleType.MANAGER: gettext_lazy("The requester's manager"),
    RuleType.INITIATOR: gettext_lazy("The requester"),
}


def _rule(rule: Rule) -> str:
    words = [str(_RULES[rule.type]).format(value=rule.value)]
    if rule.type is RuleType.MANAGER and rule.path:
        words = [_("The manager of {value}").format(value=rule.value)]
    elif rule.type is RuleType.MANAGER and rule.level > 1:
        words.append(_("{level} levels up").format(level=rule.level))
    if rule.count > 1:
        words.append(_("{count} different people").format(count=rule.count))
    if rule.up_to:
        words.append(_("and up the line until an approval limit covers the amount"))
    if rule.when:
        words.append(_("when {condition}").format(condition=rule.when.source))
    return ", ".join(words) + "."


def _rules(flow: Graph, node: Node | None) -> Iterator[str]:
    if node and node.assignment:
        yield _rule(node.assignment)
    if not (node and (gate := node.gate)):
        return
    yield from map(_rule, gate.rules)
    yield str(_GATES[gate.type]).format(required=gate.required)
    yield _("The requester may approve.") if gate.allow_self_approval else _("The requester may not approve.")
    for other in sorted(gate.distinct_from):
        yield _("Nobody may approve both here and at “{step}”.").format(step=timeline.step_title(flow, other))


def _shown(flow: Graph, values: Mapping[str, Any], files: Mapping[str, str]) -> list[tuple[str, str]]:
    """Every value, in full: a summary could leave out the one that matters."""

    def text(field: Any, value: Any) -> str:
        if field and field.fields and isinstance(value, list) and all(isinstance(row, dict) for row in value):
            cells = ([f"{c.title}: {text(c, row.get(name))}" for name, c in field.fields.items()] for row in value)
            return "\n".join("; ".join(row) for row in cells)
        return display.json_text(value) if isinstance(value, list | dict) else display.text(field, value, files)

    declared = flow.fields or {}
    order = dict.fromkeys(key for key in (*declared, *values) if key in values)
    return [(timeline.field_title(flow, key), text(declared.get(key), values[key])) for key in order]


def _account(event: AuditEvent) -> str:
    """Two people can have one name, so the page also gives the username that the journal has."""
    if not event.actor or event.type == EventType.CARRIED_OVER:
        return ""
    words = (
        _("Done by the account {user}, in the role {role}.")
        if event.data.get("role")
        else _("Done by the account {user}.")
    )
    return words.format(user=event.actor, role=event.data.get("role"))


def _outcome(lines: Iterable[timeline.Line]) -> str:
    ends = (EventType.COMPLETED, EventType.CANCELLED, EventType.FAILED, EventType.RETRIED)
    last = [line for line in lines if line.event.type in (*ends, EventType.RESUMED)][-1:]
    return last[0].text if last and last[0].event.type in ends else _("It is still under way")


def _decision(decision: Decision, line: timeline.Line, evidence: Evidence, files: Mapping[str, str]) -> dict[str, Any]:
    flow, values, final = graph(decision.version), decision.values, evidence.values or {}
    now = (values or {}) | decision.edits
    return {
        "line": line,
        "version": decision.version,
        "rules": list(_rules(flow, flow.nodes.get(decision.event.node or ""))),
        "account": _account(decision.event),
        "erased": values is None,
        "values": _shown(flow, values or {}, files),
        "edits": _shown(flow, decision.edits, files),
        "changed_since": [timeline.field_title(flow, key) for key in now if key in final and final[key] != now[key]],
    }


def context(evidence: Evidence) -> dict[str, Any]:
    files = {str(file.pk): file.name for file in evidence.files}
    try:
        flow = graph(evidence.versions[-1])
        lines = {line.event.seq: line for line in timeline.lines(flow, evidence.events)}
    except Exception:
        # A record that has been tampered with may hold anything, and its faults still have to be shown.
        if not evidence.faults:
            raise
        return {"evidence": evidence, "instance": evidence.instance}
    return {
        "evidence": evidence,
        "instance": evidence.instance,
        "started": next((line for line in lines.values() if line.event.type == EventType.STARTED), None),
        "outcome": _outcome(lines.values()),
        "decisions": [_decision(each, lines[each.event.seq], evidence, files) for each in evidence.decisions],
        "values": _shown(flow, evidence.values or {}, files),
        "policies": [policy.name for policy in flow.policies],
        "lines": list(lines.values()),
    }
