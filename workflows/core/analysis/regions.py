"""Which Fork branches each node lies in, and what may change beside it."""

from collections import defaultdict
from collections.abc import Iterator

from workflows.core import actions
from workflows.core.analysis.diagrams import Diagrams
from workflows.core.graph import Edge, Graph, Node, NodeType

# A Fork, and the position of one of its transitions.
Branch = tuple[str, int]
Scope = tuple[Branch, ...]


def assignments(node: Node) -> dict[str, str]:
    """The templates of a SetVariables, by key."""
    if node.action is None or node.action.type != actions.SET_VARIABLES.name:
        return {}
    return {each.attributes["Name"]: each.attributes["Value"] for each in node.action.payload.all("Set")}


def parallel(first: Scope, second: Scope) -> bool:
    """Whether they lie in different branches of one Fork."""
    return next((a[0] == b[0] for a, b in zip(first, second, strict=False) if a != b), False)


class Regions:
    def __init__(self, graph: Graph, sets: Diagrams) -> None:
        self.graph = graph
        # In the order in which a run meets the nodes. A Join lies outside its Fork's branches.
        self.scope: dict[str, Scope] = {graph.start: ()}
        self.join: dict[str, str] = {}
        # For each Fork that a transition leaves, the most Forks that are still open after such a transition.
        self.landing: dict[str, int] = {}
        queue = [graph.start]
        for key in queue:
            node = graph.nodes[key]
            for index, edge in enumerate(node.edges):
                scope = (*self.scope[key], (key, index)) if node.type is NodeType.FORK else self.scope[key]
                sets.spend(1 + len(scope))
                depth = len(scope) - edge.exits
                for fork, _index in scope[depth:]:
                    self.landing[fork] = max(self.landing.get(fork, 0), depth)
                if graph.nodes[edge.target].type is NodeType.JOIN:
                    depth -= 1
                    self.join[scope[depth][0]] = edge.target
                if edge.target not in self.scope:
                    self.scope[edge.target] = scope[:depth]
                    queue.append(edge.target)
        self.joins = frozenset(self.join.values())
        self.changes = [change for key in self.scope for change in self._changes(graph.nodes[key]) if change[2]]
        self._changed: defaultdict[str, defaultdict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for _key, scope, keys in self.changes:
            for fork, index in scope:
                self._changed[fork][index].update(keys)
        # Any order of the branches would do for a proof. Examples come out best when values change last.
        self.order = {
            fork: sorted(range(len(graph.nodes[fork].edges)), key=self._changed[fork].__contains__)
            for fork in self.join
        }
        self._beside: dict[Scope, frozenset[str]] = {}
        self._inside = {fork: frozenset().union(*each.values()) for fork, each in self._changed.items()}

    def _changes(self, node: Node) -> Iterator[tuple[str, Scope, frozenset[str]]]:
        if node.action:
            yield node.key, self.scope[node.key], self.with_record([*assignments(node), node.action.save_as])
        for edge in node.edges:
            yield node.key, self.scope_of_edits(node, edge), self.with_record(list(edge.edits))

    def scope_of_edits(self, node: Node, edge: Edge) -> Scope:
        """A manual transition that leaves a region cancels its other branches before they can see its edits."""
        scope = self.scope[node.key]
        return scope if node.is_vote(edge) else scope[: len(scope) - edge.exits]

    def with_record(self, keys: list[str]) -> frozenset[str]:
        """Writing one bound field reads all of them back."""
        bound = self.graph.binding.fields if self.graph.binding else ()
        return frozenset(filter(None, [*keys, *(bound if any(key in bound for key in keys) else ())]))

    def inside(self, fork: str) -> frozenset[str]:
        """The keys that may change in a Fork's branches."""
        return self._inside.get(fork, frozenset())

    def beside(self, scope: Scope) -> frozenset[str]:
        """The keys that may change in branches that run beside these."""
        if scope not in self._beside:
            others = (keys for fork, own in scope for index, keys in self._changed[fork].items() if index != own)
            self._beside[scope] = frozenset().union(*others)
        return self._beside[scope]
