"""Ways round an approval: a later step that falls to the requester, and values that change once they are approved."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto

from workflows.core.analysis import paths_read
from workflows.core.graph import Edge, Graph, NodeType, RuleType
from workflows.core.i18n import gettext as _
from workflows.core.language import payloads
from workflows.core.language.builder import Draft
from workflows.core.language.findings import Place, Report
from workflows.core.language.forks import Forks
from workflows.core.walks import reach, reverse


class _Holder(Enum):
    """Whose the last assignment may be."""

    INITIATOR = auto()
    # The initiator's, from a parallel branch.
    BORROWED = auto()
    OTHER = auto()


def check(draft: Draft, forks: Forks, report: Report) -> None:
    graph = draft.graph
    for key in _left_to_initiator(graph, forks):
        message = _(
            '"%(key)s" comes after an Approval and would fall to the initiator. Give it an <Assignment>; if the '
            'initiator is meant, <Assignment Type="Initiator"/>.'
        )
        report.error(draft.items[key].place, message, key=key)


def late_changes(draft: Draft, forks: Forks) -> Iterator[tuple[Edge, str, Place]]:
    """The changes to a start field after an approval from which a path leads to an End without entering an Approval."""
    graph = draft.graph
    if not (changes := list(start_field_changes(draft))):
        return
    approved, ending = _after_approval(graph, forks), _ending_unreviewed(graph, forks)
    exposed = _beside_a_way_out(graph, forks, {key for key, behind_gate in ending if not behind_gate})
    delayed, asking = _short_of_approval(graph), _asking_again(graph, forks)
    for edge, names, place in changes:
        anchor = forks.anchor(edge)
        overtaken = edge.target in delayed and anchor in exposed
        behind_gate = anchor in forks.owner and bool(asking[forks.owner[anchor]] - {forks.branch[anchor]})
        if edge.source in approved and ((edge.target, behind_gate) in ending or overtaken):
            yield edge, names[0], place


def _asking_again(graph: Graph, forks: Forks) -> dict[str, set[str]]:
    """For each Fork, the branches that are always taken and get to the Join only by a vote of approval.

    A change beside one finds its gate still to come, or opens it again.
    """

    def passes_unapproved(edge: Edge) -> bool:
        gate = graph.nodes[edge.source].gate
        return gate is None or gate.skip_when_empty or edge.name != gate.on_approve

    found = {}
    for fork, region in forks.regions.items():
        free = region.leading_to_join(passes_unapproved)
        found[fork] = {e.target for e in graph.nodes[fork].edges if e.guard is None and e.target not in free}
    return found


def _left_to_initiator(graph: Graph, forks: Forks) -> list[str]:
    nodes = graph.nodes
    # A run that passes a Join has been through all of its branches, not only the one that a path follows.
    with_approval = reach(
        (forks.owner[key] for key in forks.owner if nodes[key].gate),
        lambda fork: [forks.owner[fork]] if fork in forks.owner else [],
    )
    joins = {forks.regions[fork].join for fork in with_approval}

    # The instance has one last assignment, so a parallel branch can hand its own over at any moment.
    lending = defaultdict(set)
    for key, fork in forks.owner.items():
        if key in lending or ((rule := nodes[key].assignment) and rule.type is RuleType.INITIATOR):
            lending[fork].add(forks.branch[key])
    beside = _beside(forks, lending)

    def following(state: tuple[str, _Holder, bool]) -> Iterator[tuple[str, _Holder, bool]]:
        key, holder, approved = state
        node = nodes[key]
        if node.assignment:
            holder = _Holder.INITIATOR if node.assignment.type is RuleType.INITIATOR else _Holder.OTHER
        elif node.type is NodeType.JOIN and holder is _Holder.BORROWED:
            # Whether it lasts until here is seen on the path through the branch that made it.
            holder = _Holder.OTHER
        if key in beside and holder is _Holder.OTHER:
            holder = _Holder.BORROWED
        for edge in node.edges:
            yield edge.target, holder, approved or node.type is NodeType.APPROVAL or key in joins

    states = reach([(graph.start, _Holder.INITIATOR, False)], following)
    exposed = {key for key, holder, approved in states if approved and holder is not _Holder.OTHER}
    return [
        key for key, node in nodes.items() if key in exposed and node.type is NodeType.STANDARD and not node.assignment
    ]


def _beside(forks: Forks, heads: Mapping[str, set[str]]) -> set[str]:
    """The nodes that run beside any of these branches, which are given by Fork."""
    found = set()
    for key, fork in reversed(forks.owner.items()):
        if fork in found or not heads.get(fork, set()) <= {forks.branch[key]}:
            found.add(key)
    return found


def _requested_keys(graph: Graph) -> frozenset[str]:
    """The start fields among the keys that a SetVariables sets.

    Without `<Fields>`, a key is the workflow's own unless it is bound, edited, or read before anything has set it.
    """
    nodes = graph.nodes
    set_at = {key: {name for name, _line in payloads.set_keys(node.action)} for key, node in nodes.items()}
    keys = {name for names in set_at.values() for name in names if graph.is_start_field(name)}
    if graph.fields is not None or not keys:
        return frozenset(keys)
    given = {name for node in nodes.values() for edge in node.edges for name in edge.edits}
    given.update(graph.binding.fields if graph.binding else ())
    read = {key: {path.root for path in paths_read(node)} for key, node in nodes.items()}

    def read_first(name: str) -> bool:
        unset = reach([graph.start], lambda key: () if name in set_at[key] else (e.target for e in nodes[key].edges))
        return any(name in read[key] for key in unset)

    ever_read = frozenset().union(*read.values())
    return frozenset(name for name in keys if name in given or (name in ever_read and read_first(name)))


def start_field_changes(draft: Draft) -> Iterator[tuple[Edge, list[str], Place]]:
    """Each edge that is taken just after start fields change, with the fields and the place that changes them."""
    graph = draft.graph
    requested = _requested_keys(graph)
    for node in graph.nodes.values():
        for edge in node.edges:
            # A vote that edits a start field is an error already.
            if not node.is_vote(edge) and (names := list(filter(graph.is_start_field, edge.edits))):
                yield edge, names, draft.place(edge)
        for name, line in payloads.set_keys(node.action):
            if node.edges and name in requested:
                yield node.edges[0], [name], Place(line, node.key)


def _after_approval(graph: Graph, forks: Forks) -> dict[str, str]:
    """The nodes at which a run can be when some Approval has passed, before them or beside them."""
    passes = [e for node in graph.nodes.values() for e in node.edges if node.approves(e)]
    # For each region that a pass stays in, the member that holds it: the Approval itself, or an inner Fork.
    holders = set()
    for edge in passes:
        key = forks.anchor(edge)
        while key in forks.owner and key not in holders:
            holders.add(key)
            key = forks.owner[key]
    passing: dict[str, set[str]] = {}
    for key in holders:
        passing.setdefault(forks.owner[key], set()).add(forks.branch[key])
    beside = [e for fork, heads in passing.items() for e in graph.nodes[fork].edges if heads != {e.target}]
    return reach((edge.target for edge in passes + beside), lambda key: (e.target for e in graph.nodes[key].edges))


def _ending_unreviewed(graph: Graph, forks: Forks) -> Collection[tuple[str, bool]]:
    """The nodes from which a run can reach an End without entering an Approval, each with its `behind_gate`."""
    nodes = graph.nodes
    approvals = {key for key, node in nodes.items() if node.type is NodeType.APPROVAL}
    held = forks.held_joins(graph, approvals)

    def following(state: tuple[str, bool]) -> Iterator[tuple[str, bool]]:
        # `behind_gate`: the run came through a Fork with a branch that has yet to enter its Approval.
        key, behind_gate = state
        if key in approvals or (behind_gate and key in held):
            return
        if region := forks.regions.get(key):
            if any(edge.guard is None and edge.target in approvals for edge in nodes[key].edges):
                return
            behind_gate = behind_gate or region.join in held
        for edge in nodes[key].edges:
            yield edge.target, behind_gate and not forks.exits(edge)

    states = [(key, behind_gate) for key in nodes for behind_gate in (False, True)]
    ends = (state for state in states if nodes[state[0]].type is NodeType.END)
    return reach(ends, reverse(states, following).__getitem__)


def _beside_a_way_out(graph: Graph, forks: Forks, unreviewed: set[str]) -> set[str]:
    """The nodes beside a branch that can leave its region for one of `unreviewed`, and so cancel them."""
    levels: Counter[str] = Counter()
    leaving = defaultdict(set)
    for key, fork in forks.owner.items():
        # A change reopens an open gate, so a way out of an Approval is taken on the new values.
        edges = () if graph.nodes[key].gate else graph.nodes[key].edges
        if most := max([levels[key], *(forks.exits(edge) for edge in edges if edge.target in unreviewed)]):
            leaving[fork].add(forks.branch[key])
            levels[fork] = max(levels[fork], most - 1)
    return _beside(forks, leaving)


def _short_of_approval(graph: Graph) -> dict[str, str]:
    """The nodes from which a run may come to rest before it has entered an Approval."""
    routing = {key for key, node in graph.nodes.items() if node.type in (NodeType.DECISION, NodeType.FORK)}
    before = reverse(routing, lambda key: (edge.target for edge in graph.nodes[key].edges))
    return reach((key for key, node in graph.nodes.items() if key not in routing and not node.gate), before.__getitem__)
