"""Builds the graph from what was read. It judges nothing, and makes the most of a faulty definition so that every
check can still run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from workflows.core import actions, expressions, fields, recipients
from workflows.core.actions import Content, Payload
from workflows.core.graph import (
    Action,
    Binding,
    By,
    Delay,
    Edge,
    Field,
    FieldType,
    Gate,
    GateType,
    Graph,
    Node,
    NodeType,
    Policy,
    RecipientType,
    Rule,
    RuleType,
    Sla,
    Trigger,
)
from workflows.core.i18n import gettext as _
from workflows.core.language.findings import Place, Report
from workflows.core.language.reader import Item, unreadable
from workflows.core.limits import DEFAULT_LIMITS
from workflows.core.machine.sources import texts

MANUAL = frozenset({NodeType.STANDARD, NodeType.APPROVAL})


@dataclass(frozen=True, slots=True)
class Draft:
    """A graph that may be faulty: its start may be "" and an edge's target may be missing."""

    root: Item
    graph: Graph
    items: dict[str, Item]
    # By the id() of each edge, since two transitions can be equal.
    transitions: dict[int, Item]

    def place(self, edge: Edge) -> Place:
        return self.transitions[id(edge)].place

    def edges(self) -> Iterable[Edge]:
        return (edge for node in self.graph.nodes.values() for edge in node.edges)

    @property
    def connected(self) -> bool:
        """Whether it can be walked: there is a Start, each node has a type, and each edge a target."""
        typed = all(item.type for item in self.items.values())
        return bool(self.graph.start) and typed and all(edge.target in self.items for edge in self.edges())


def _resolve(name: str, edges: Sequence[Edge]) -> str:
    """The spelling of the edge that `name` means: by its name, else by its target if that leaves no doubt."""
    wanted = name.casefold()
    names = {edge.name for edge in edges if edge.name.casefold() == wanted}
    names = names or {edge.name for edge in edges if edge.target.casefold() == wanted}
    return names.pop() if len(names) == 1 else name


def _field(item: Item, report: Report) -> Field:
    kind = FieldType(item.type or FieldType.JSON)
    bounds: dict[str, Any] = {}
    for name in ("Min", "Max"):
        try:
            if name in item.given and item.type:
                bounds[name] = fields.parse_bound(kind, item.text(name))
        except ValueError as error:
            unreadable(report, item, name, error)
    return Field(
        name=item.text("Name"),
        type=kind,
        label=item.text("Label"),
        help=item.text("Help"),
        required=item.get("Required", False),
        min=bounds.get("Min"),
        max=bounds.get("Max"),
        options=item.get("Options", ()),
        at_start=item.get("AtStart", True),
        check=item.get("Check"),
        message=item.text("Message"),
        fields=_fields(item.children, report),
        line=item.place.line,
    )


def _fields(items: list[Item], report: Report) -> dict[str, Field]:
    found: dict[str, Field] = {}
    for item in items:
        if name := item.text("Name"):
            found.setdefault(name, _field(item, report))
    return found


def _rule(item: Item, report: Report) -> Rule:
    kind, value = RuleType(item.type or RuleType.FIELD_VALUE), item.text("Value")
    path, level = None, 1
    try:
        if kind is RuleType.MANAGER and value and not value.startswith("@"):
            if not (value.isascii() and value.isdigit() and len(value) <= 3 and int(value)):
                raise ValueError(_("Write how many levels up the manager is (1, 2, …), or a user field as @name."))
            level = int(value)
        elif item.type in (RuleType.MANAGER, RuleType.FIELD_VALUE) and value:
            # Kept with the item, where the check of variables looks for paths.
            path = item.values["Value"] = expressions.parse_path(value)
    except ValueError as error:
        unreadable(report, item, "Value", error)
    return Rule(
        type=kind,
        value=value,
        path=path,
        level=level,
        order=item.get("Order"),
        when=item.get("When"),
        count=item.get("Count", 1),
        up_to=item.get("UpTo"),
        fallback=item.get("Fallback", ()),
        line=item.place.line,
    )


def _gate(item: Item, edges: Sequence[Edge], distinct: Iterable[str], report: Report) -> Gate:
    return Gate(
        type=GateType(item.type or GateType.SEQUENTIAL),
        rules=tuple(_rule(each, report) for each in item.children),
        on_approve=_resolve(item.get("OnApprove", "Approve"), edges),
        on_reject=_resolve(item.get("OnReject", "Reject"), edges),
        required=item.get("Required", 0),
        allow_self_approval=item.get("AllowSelfApproval", False),
        distinct_from=frozenset(distinct),
        skip_if_approved=item.get("SkipIfApproved", False),
        skip_when_empty=item.get("SkipWhenEmpty", False),
    )


def _sla(item: Item, edges: Sequence[Edge]) -> Sla:
    return Sla(
        duration=item.get("Duration"),
        calendar=item.text("Calendar"),
        remind_after=item.get("RemindAfter"),
        remind_every=item.get("RemindEvery"),
        escalate_to=item.get("EscalateTo", ()),
        on_breach=_resolve(item.text("OnBreach"), edges) if "OnBreach" in item.given else "",
        line=item.place.line,
    )


def _action(item: Item) -> Action:
    known, payload = actions.find(item.text("ActionType")), item.first("Payload")
    return Action(
        type=known.name if known else item.text("ActionType"),
        payload=(payload and payload.body) or Payload(line=item.place.line),
        save_as=item.text("SaveAs"),
        line=item.place.line,
    )


def _edge(item: Item, label: str) -> Edge:
    guard, sql = item.get("Expression"), item.first("Sql")
    if guard is None and "Expression" in item.given:
        # The unreadable guard is already an error. A stand-in keeps it from counting as a fallback too.
        guard = expressions.parse("1 == 1", DEFAULT_LIMITS)
    return Edge(
        source=item.text("From"),
        target=item.text("To"),
        label=label,
        guard=guard,
        require_comment=item.get("RequireComment", False),
        flow_status=item.text("FlowStatus"),
        entity_status=item.text("EntityStatus"),
        edits=item.get("Edits", ()),
        by=item.get("By", By.ASSIGNEE),
        sql=sql.body.text if sql and sql.body else "",
        line=item.place.line,
    )


def _name(transition: Item) -> str:
    return transition.text("Label") or transition.text("To")


def _edges(kind: str, items: list[Item], transitions: dict[int, Item]) -> tuple[Edge, ...]:
    namesakes = defaultdict(list)
    for item in items:
        namesakes[_name(item).casefold()].append(_name(item))

    def rank(item: Item) -> tuple[bool, int]:
        # Tried in its written place, a guard-less edge would hide the guarded ones of its name.
        competes = kind == NodeType.DECISION or (kind in MANUAL and len(namesakes[_name(item).casefold()]) > 1)
        return competes and "Expression" not in item.given, item.get("Order", 0)

    edges = []
    for item in sorted(items, key=rank):
        spelled = namesakes[_name(item).casefold()][0]
        edges.append(_edge(item, spelled if kind in MANUAL and spelled != _name(item) else item.text("Label")))
        transitions[id(edges[-1])] = item
    return tuple(edges)


def _node(item: Item, edges: tuple[Edge, ...], distinct: Iterable[str], report: Report) -> Node:
    kind = NodeType(item.type or NodeType.STANDARD)
    assignment, gate, sla, undo = (item.first(tag) for tag in ("Assignment", "ApprovalConfig", "Sla", "Compensate"))
    delay = Delay(
        duration=item.get("Duration"),
        until=item.get("Until"),
        offset=item.get("Offset"),
        calendar=item.text("Calendar"),
    )
    return Node(
        key=item.text("Key"),
        type=kind,
        label=item.text("Label"),
        description=item.text("Description"),
        activity=item.text("Activity"),
        edges=edges,
        assignment=_rule(assignment, report) if assignment else None,
        gate=_gate(gate, edges, distinct, report) if gate else None,
        sla=_sla(sla, edges) if sla else None,
        delay=delay if kind is NodeType.DELAY else None,
        action=_action(item) if kind is NodeType.ACTION else None,
        compensate=_action(undo) if undo else None,
        line=item.place.line,
    )


def _binding(item: Item) -> Binding:
    return Binding(
        table=item.text("Table"),
        model=item.text("Model"),
        primary_key=item.get("PrimaryKey", "id"),
        status=item.text("StatusColumn") or item.text("StatusField"),
        cancel_status=item.text("CancelStatus"),
        tenant=item.text("TenantColumn") or item.text("TenantField"),
        shared=item.get("Shared", False),
        fields=item.get("Fields", ()),
        line=item.place.line,
    )


def _starters(start: Item, report: Report) -> tuple[bool, frozenset[str]]:
    text = start.text("StartableBy")
    if not text or text.casefold() == "everyone":
        return bool(text), frozenset()
    try:
        tokens = recipients.parse(text)
    except ValueError:
        tokens = ()
    if not tokens or any(token.type is not RecipientType.ROLE for token in tokens):
        unreadable(report, start, "StartableBy", _("Write Everyone, or roles as Role:A, Role:B."))
    return False, frozenset(token.value for token in tokens)


def _policy(item: Item) -> Policy:
    return Policy(
        name=item.text("Name"),
        when=item.get("When"),
        reaching=item.text("Reaching"),
        requires=item.get("Requires", ()),
        min_approvers=item.get("MinApprovers", 0),
        line=item.place.line,
    )


def data_access(graph: Graph) -> frozenset[tuple[object, ...]]:
    """Each binding and SQL text, with where it runs and without its line."""
    found: set[tuple[object, ...]] = set()
    if graph.binding:
        found.add(("binding", replace(graph.binding, line=0, fields=tuple(sorted(graph.binding.fields)))))
    for node in graph.nodes.values():
        found.update(("transition", node.key, edge.target, edge.name, edge.sql) for edge in node.edges if edge.sql)
        for role, action in (("action", node.action), ("compensate", node.compensate)):
            found.update((role, node.key, text) for content, text, _line in texts(action) if content is Content.SQL)
    return frozenset(found)


def build(root: Item, report: Report) -> Draft:
    items: dict[str, Item] = {}
    distinct = defaultdict(set)
    for item in root.within("Nodes"):
        if key := item.text("Key"):
            items.setdefault(key, item)
        for other in gate.get("DistinctFrom", ()) if (gate := item.first("ApprovalConfig")) else ():
            distinct[key].add(other)
            distinct[other].add(key)
    leaving = defaultdict(list)
    for item in root.within("Transitions"):
        leaving[item.text("From")].append(item)
    transitions: dict[int, Item] = {}
    nodes = {
        key: _node(item, _edges(item.type, leaving[key], transitions), distinct[key], report)
        for key, item in items.items()
    }
    start = next((item for item in items.values() if item.type == NodeType.START), Item("Node", root.place))
    everyone, roles = _starters(start, report)
    binding = start.first("Binding")
    graph = Graph(
        name=root.text("Name"),
        slug=root.text("Slug"),
        label=root.text("Label"),
        entity_type=root.text("EntityType"),
        category=root.text("Category"),
        allow_concurrent=root.get("AllowConcurrent", False),
        fields=_fields(root.within("Fields"), report) if root.first("Fields") else None,
        nodes=nodes,
        start=start.text("Key"),
        startable_by_everyone=everyone,
        startable_by_roles=roles,
        binding=_binding(binding) if binding else None,
        triggers=tuple(
            Trigger(event=each.text("Event"), when=each.get("When"), cron=each.text("Cron"), line=each.place.line)
            for each in start.all("Trigger")
        ),
        policies=tuple(_policy(item) for item in root.within("Policies")),
        saved_keys=frozenset(node.action.save_as for node in nodes.values() if node.action and node.action.save_as),
    )
    return Draft(root, replace(graph, touches_data=bool(data_access(graph))), items, transitions)
