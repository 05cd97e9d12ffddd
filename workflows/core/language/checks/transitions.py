"""The transitions that leave each node: how many, their names, who takes them and what they may edit."""

from collections import Counter

from workflows.core.graph import By, Edge, Graph, Node, NodeType, is_built_in
from workflows.core.i18n import gettext as _
from workflows.core.language.builder import MANUAL, Draft
from workflows.core.language.checks.declarations import no_such_field, no_such_node
from workflows.core.language.findings import Place, Report

_SINGLE = frozenset({NodeType.START, NodeType.ACTION, NodeType.DELAY, NodeType.JOIN})


def check(draft: Draft, report: Report) -> None:
    graph = draft.graph
    for item in draft.root.within("Transitions"):
        for key in filter(None, (item.text("From"), item.text("To"))):
            if key not in graph.nodes:
                no_such_node(key, item.place, graph, report)
        if graph.start and item.text("To") == graph.start:
            report.error(item.place, _("Nothing may enter the Start node. Lead this transition to the node after it."))
    for node in graph.nodes.values():
        if not draft.items[node.key].type:
            continue
        _count(node, draft, report)
        if node.type in MANUAL:
            _names(node, draft, report)
        for edge in node.edges:
            (_manual if node.type in MANUAL else _automatic)(edge, node, draft, report)


def _count(node: Node, draft: Draft, report: Report) -> None:
    place, about = draft.items[node.key].place, {"type": node.type, "key": node.key}
    if node.type is NodeType.END:
        for edge in node.edges:
            report.error(draft.place(edge), _('Nothing may leave End "%(key)s". Remove this transition.'), **about)
    elif not node.edges:
        report.error(place, _('No transition leaves %(type)s "%(key)s". Add one.'), **about)
    elif node.type in _SINGLE:
        for edge in node.edges:
            if edge.guard or edge is not node.edges[0]:
                message = _(
                    '%(type)s "%(key)s" takes exactly one outgoing transition, without an Expression. To choose '
                    "between paths, lead it to a Decision."
                )
                report.error(draft.place(edge), message, **about)
    elif node.type is NodeType.FORK and len(node.edges) == 1:
        report.error(place, _('Fork "%(key)s" has only one branch. Add another, or remove it and its Join.'), **about)
    elif node.type is NodeType.DECISION:
        for edge in [edge for edge in node.edges if edge.guard is None][1:]:
            message = _('Decision "%(key)s" already has a transition without an Expression. Give this one a guard.')
            report.error(draft.place(edge), message, **about)
        if len({"Order" in draft.transitions[id(edge)].given for edge in node.edges if edge.guard}) > 1:
            message = _('At Decision "%(key)s", guards without an Order count as Order 0. Give each one an Order.')
            report.warning(place, message, **about)


def _names(node: Node, draft: Draft, report: Report) -> None:
    unguarded: Counter[str] = Counter()
    for edge in node.edges:
        unguarded[edge.name] += edge.guard is None
        if edge.guard is None and unguarded[edge.name] > 1:
            message = _('Two transitions from "%(key)s" are named "%(name)s". Give one another Label or an Expression.')
            report.error(draft.place(edge), message, key=node.key, name=edge.name)
    item, named = draft.items[node.key], []
    if node.gate and (config := item.first("ApprovalConfig")):
        named += [(config.place, "OnApprove", node.gate.on_approve), (config.place, "OnReject", node.gate.on_reject)]
        if node.gate.on_approve == node.gate.on_reject:
            report.error(config.place, _("OnApprove and OnReject name the same transition. Give each its own."))
    if node.sla and node.sla.on_breach:
        place = Place(node.sla.line, node.key)
        named.append((place, "OnBreach", node.sla.on_breach))
        if node.gate and node.sla.on_breach == node.gate.on_approve:
            message = _("OnBreach may not take the OnApprove transition: silence is no approval. Name another.")
            report.error(place, message)
    for place, attribute, name in named:
        if name not in unguarded:
            report.error(
                place,
                _('%(attribute)s needs a transition from "%(key)s" with Label="%(name)s". Add it. %(hint)s'),
                attribute=attribute,
                key=node.key,
                name=name,
                hint=report.hint(name, unguarded),
            )


def _automatic(edge: Edge, node: Node, draft: Draft, report: Report) -> None:
    if edge.by is not By.ASSIGNEE or edge.edits or edge.require_comment:
        message = _('No person takes a transition from %(type)s "%(key)s". Remove Edits, By and RequireComment.')
        report.error(draft.place(edge), message, type=node.type, key=node.key)


def _manual(edge: Edge, node: Node, draft: Draft, report: Report) -> None:
    place = draft.place(edge)
    by_gate = node.is_vote(edge)
    if by_gate and edge.by is not By.ASSIGNEE:
        report.error(place, _('"%(name)s" is taken by the gate. Remove By.'), name=edge.name)
    elif edge.by is By.SYSTEM:
        if not (node.sla and node.sla.on_breach == edge.name):
            message = _('Nothing would take this By="System" transition. Give "%(key)s" an <Sla OnBreach="%(name)s">.')
            report.error(place, message, key=node.key, name=edge.name)
        if edge.edits or edge.require_comment:
            report.error(place, _('No person takes a By="System" transition. Remove Edits and RequireComment.'))
    for key in edge.edits:
        _edit(key, by_gate, place, draft.graph, report)


def _edit(key: str, by_gate: bool, place: Place, graph: Graph, report: Report) -> None:
    if is_built_in(key) or key in graph.saved_keys:
        report.error(place, _('"%(name)s" is set by the workflow, not by people. Remove it from Edits.'), name=key)
    elif graph.fields is not None and key not in graph.fields:
        no_such_field(key, place, graph.fields, report)
    elif key.startswith("@"):
        report.error(place, _('Edits lists keys without the @. Write "%(name)s".'), name=key[1:])
    elif by_gate and graph.is_start_field(key):
        message = _(
            'A vote may not change the start field "%(name)s", which is being approved. If the approver fills it '
            'in, declare it in <Fields> with AtStart="false".'
        )
        report.error(place, message, name=key)
