"""Where a request can get to in a graph, when only some transitions are open to it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from workflows.core.actions import SET_VARIABLES
from workflows.core.expressions import Expression, Unanswerable
from workflows.core.graph import Edge, Graph, Node, NodeType
from workflows.core.machine.visits import rivals
from workflows.core.walks import reach

# The branches that a node lies in, outermost first: each a Fork and the position of one of its transitions.
Place = tuple[tuple[str, int], ...]
Passable = Callable[[Edge], bool]

# These differ from call to call, so their value now says nothing about another moment.
_FLEETING = frozenset({"FlowStatus", "SessionUserId", "ActorName", "TransitionLabel", "Comment", "Today"})


def keys_set(node: Node) -> set[str]:
    """The context keys that an Action node fills."""
    if node.action is None:
        return set()
    sets = node.action.payload.all("Set") if node.action.type == SET_VARIABLES.name else []
    return {each.attributes["Name"] for each in sets} | {node.action.save_as} - {""}


class Known:
    """A request's values, less those that may be others by the time that a condition reads them."""

    def __init__(self, graph: Graph, variables: Mapping[str, Any], unknown: Collection[str] = ()) -> None:
        self.graph, self.variables, self.unknown = graph, variables, _FLEETING.union(unknown)

    def answer(self, condition: Expression | None) -> bool | None:
        """None when it could go either way."""
        if condition is None:
            return True
        if any(path.root in self.unknown for path in condition.paths):
            return None
        try:
            return condition.holds(self.variables)
        except Unanswerable:
            return None

    def takes(self, edge: Edge) -> bool | None:
        """Whether the values let a request take this transition. No earlier one of its rivals may apply."""
        node, own = self.graph.nodes[edge.source], self.answer(edge.guard)
        among = (
            node.edges
            if node.type is NodeType.DECISION
            else rivals(node, edge)
            if node.type is not NodeType.FORK
            else ()
        )
        for other in among if own is not False else ():
            if other is edge:
                break
            if (earlier := self.answer(other.guard)) is not False:
                if earlier:
                    return False
                own = None
        return own


class Ways:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        # In the order in which a run meets them. A Fork and its Join lie outside their branches.
        self.place: dict[str, Place] = {graph.start: ()}
        self.join: dict[str, str] = {}
        queue = [graph.start]
        for key in queue:
            node = graph.nodes[key]
            for index, edge in enumerate(node.edges):
                place = (*self.place[key], (key, index)) if node.type is NodeType.FORK else self.place[key]
                place = place[: len(place) - edge.exits]
                if graph.nodes[edge.target].type is NodeType.JOIN:
                    self.join[place[-1][0]], place = edge.target, place[:-1]
                if edge.target not in self.place:
                    self.place[edge.target] = place
                    queue.append(edge.target)


class Walk:
    """A Join is passed only if every branch that is `certain` to be taken can get there."""

    def __init__(self, ways: Ways, passable: Passable, certain: Passable) -> None:
        self.ways, self.nodes, self.passable = ways, ways.graph.nodes, passable
        self.joins = frozenset(ways.join.values())
        self.through: set[str] = set()
        for fork in reversed([key for key in ways.place if key in ways.join]):
            heads = [(edge, passable(edge) and self.arrives(edge.target, fork)) for edge in self.nodes[fork].edges]
            if any(there for _edge, there in heads) and all(there for edge, there in heads if certain(edge)):
                self.through.add(fork)

    def _after(self, key: str, *, inside: bool = False) -> list[str]:
        found = [self.ways.join[key]] if key in self.through else []
        if not (inside and key in self.ways.join):
            edges = [edge for edge in self.nodes[key].edges if not (inside and edge.exits) and self.passable(edge)]
            found += [edge.target for edge in edges if inside or edge.target not in self.joins]
        return found

    def arrives(self, key: str, fork: str) -> bool:
        """Whether a request at a node in one of the Fork's own branches can get to its Join."""
        join = self.ways.join[fork]
        return join in reach([key], lambda at: () if at == join else self._after(at, inside=True))

    def spread(self, keys: Iterable[str]) -> Collection[str]:
        """Every node that can be reached by a request that is at all of `keys` at once."""
        keys, place = list(keys), self.ways.place
        forks = {fork for key in keys for fork, _index in place[key]}
        held: set[str] = set()
        for fork in sorted(forks, key=lambda fork: -len(place[fork])):
            own = [key for key in keys if place[key] and place[key][-1][0] == fork]
            if fork in held or not all(self.arrives(key, fork) for key in own):
                held.update(outer for outer, _index in place[fork])
            else:
                keys.append(self.ways.join[fork])
        return reach(keys, self._after)
