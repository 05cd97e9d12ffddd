"""Pairs each Fork with its Join and finds the region between them.

A region is the nodes that can be reached from the Fork and can reach its Join without passing through the Fork again.
The Fork and the Join themselves belong to the region around it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from workflows.core.graph import Edge, Graph, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.language.builder import Draft
from workflows.core.language.findings import Report
from workflows.core.walks import Dominators, reach

# Showing the way round a Fork takes a search of the whole graph.
_MOST_DETOURS = 20


@dataclass(slots=True)
class Region:
    fork: str
    join: str
    # The edges that stay in the region or enter its Join, by source. An inner region counts as its Fork.
    links: defaultdict[str, list[Edge]] = field(default_factory=lambda: defaultdict(list))

    def leading_to_join(self, passable: Callable[[Edge], bool]) -> Collection[str]:
        before = defaultdict(list)
        for source, edges in self.links.items():
            for edge in filter(passable, edges):
                before[edge.target].append(source)
        return reach([self.join], before.__getitem__)


@dataclass(slots=True)
class Forks:
    # By Fork, inner regions first.
    regions: dict[str, Region] = field(default_factory=dict)
    # For each node in a region, inner ones first: the innermost Fork, and the node with which its branch begins.
    owner: dict[str, str] = field(default_factory=dict)
    branch: dict[str, str] = field(default_factory=dict)
    # How many regions are open when a run arrives at a node, and when it leaves.
    arriving: Counter[str] = field(default_factory=Counter)
    leaving: Counter[str] = field(default_factory=Counter)

    def exits(self, edge: Edge) -> int:
        return self.leaving[edge.source] - self.arriving[edge.target]

    def anchor(self, edge: Edge) -> str:
        """What stands for the edge in the innermost region that it stays in: its source, or the last Fork it leaves."""
        key = edge.source
        for _level in range(self.exits(edge) if key in self.owner else 0):
            key = self.owner[key]
        return key

    def mark(self, graph: Graph) -> Graph:
        """The graph with each edge's `exits` set."""
        nodes = dict(graph.nodes)
        for key in self.owner:
            nodes[key] = replace(nodes[key], edges=tuple(replace(e, exits=self.exits(e)) for e in nodes[key].edges))
        return replace(graph, nodes=nodes)

    def held_joins(self, graph: Graph, stops: Iterable[str]) -> set[str]:
        """The Joins that no run passes without one of `stops`, since a branch that is always taken must enter one."""
        blocked, held = set(stops), set()
        for region in self.regions.values():
            free = region.leading_to_join(lambda edge: edge.source not in blocked)
            if any(edge.guard is None and edge.target not in free for edge in graph.nodes[region.fork].edges):
                blocked.add(region.join)
                held.add(region.join)
        return held


class _Finder:
    def __init__(self, draft: Draft, report: Report) -> None:
        self.draft, self.nodes, self.report = draft, draft.graph.nodes, report
        self.after = {key: [edge.target for edge in node.edges] for key, node in self.nodes.items()}
        self.dominators = Dominators(draft.graph.start, self.after)
        self.entering = defaultdict(list)
        for key in self.dominators.order:
            for edge in self.nodes[key].edges:
                self.entering[edge.target].append(edge)
        self.forks = Forks()
        # Each finished region, with its Join, is folded into its Fork, so that no node is walked twice.
        self.folded: dict[str, str] = {}
        self.sound = True
        self.detours = 0

    def find(self) -> Forks | None:
        pairs = self._pair()
        for fork in reversed(self.dominators.order):
            if fork in pairs and self._guards_its_join(fork, pairs[fork]):
                self._add(Region(fork, pairs[fork]))
        if not self.sound:
            return None
        forks, joins = self.forks, set(pairs.values())
        for key in self.dominators.order:
            depth = forks.leaving[forks.owner[key]] if key in forks.owner else 0
            forks.arriving[key] = depth + (key in joins)
            forks.leaving[key] = depth + (key in pairs)
        return forks

    def _fail(self, about: str | Edge, message: str, **values: str) -> None:
        self.sound = False
        place = self.draft.items[about].place if isinstance(about, str) else self.draft.place(about)
        self.report.error(place, message, **values)

    def _pair(self) -> dict[str, str]:
        order, nearest = self.dominators.order, self.dominators.nearest
        forks = dict.fromkeys(key for key in order if self.nodes[key].type is NodeType.FORK)
        joins = [key for key in order if self.nodes[key].type is NodeType.JOIN]
        # Branches share no node, so in a sound graph the Fork is the last node on every path to its Join.
        claims = Counter(nearest[join] for join in joins)
        pairs = {nearest[join]: join for join in joins if nearest[join] in forks and claims[nearest[join]] == 1}
        # The rest is faulty. Pairing it by distance lets the later checks say how.
        spare = set(joins) - set(pairs.values())
        origin: dict[str, str] = {}
        for key, source in reach((fork for fork in forks if fork not in pairs), self.after.__getitem__).items():
            origin[key] = origin.get(source, key)
            if key in spare and origin[key] not in pairs:
                pairs[origin[key]] = key
                spare.remove(key)
        for key in order:
            if key in forks and key not in pairs:
                self._fail(key, _('Fork "%(key)s" has no Join of its own. Add one where its branches meet.'), key=key)
            elif key in spare:
                message = _(
                    'Join "%(key)s" has no Fork of its own. Add one, or remove the Join: alternative paths meet '
                    "without one."
                )
                self._fail(key, message, key=key)
        return pairs

    def _guards_its_join(self, fork: str, join: str) -> bool:
        if self.dominators.dominates(fork, join):
            return True
        self.sound = False
        self.detours += 1
        if self.detours <= _MOST_DETOURS:
            came_from = reach([self.draft.graph.start], lambda key: () if key == fork else self.after[key])
            path = [join]
            while came_from[path[-1]] != path[-1] and len(path) < 10:
                path.append(came_from[path[-1]])
            message = _(
                'Join "%(join)s" can be reached without passing through its Fork "%(fork)s": %(path)s. '
                "Enter the branches only through the Fork."
            )
            self._fail(join, message, join=join, fork=fork, path=" → ".join(reversed(path)))
        return False

    def _outermost(self, key: str) -> str:
        path = []
        while key in self.folded:
            path.append(key)
            key = self.folded[key]
        self.folded.update(dict.fromkeys(path, key))
        return key

    def _add(self, region: Region) -> None:
        fork, join, dominates = region.fork, region.join, self.dominators.dominates

        def sources(key: str) -> Iterable[str]:
            for edge in self.entering[key]:
                if dominates(join, edge.source) or not dominates(fork, edge.source):
                    message = _(
                        'This transition enters the branches of Fork "%(fork)s" from outside. Lead it to the Fork, '
                        "or to a node outside its branches."
                    )
                    self._fail(edge, message, fork=fork)
                elif edge.source != fork:
                    source = self._outermost(edge.source)
                    region.links[source].append(edge)
                    if source != fork:
                        yield source

        members = reach([join], sources)
        self._label_branches(region, members)
        for key in members:
            if key != join:
                self.forks.owner[key] = fork
            if inner := self.forks.regions.get(key):
                self.forks.owner[inner.join] = fork
                self.forks.branch[inner.join] = self.forks.branch.get(key, "")
                if not all(target in members for target in self.after[inner.join]):
                    message = _(
                        'Fork "%(inner)s" lies in a branch of Fork "%(fork)s", so its Join "%(key)s" must lead on to '
                        'Join "%(join)s".'
                    )
                    self._fail(inner.join, message, inner=key, fork=fork, key=inner.join, join=join)
            self.folded[key] = fork
        self.forks.regions[fork] = region

    def _label_branches(self, region: Region, members: dict[str, str]) -> None:
        taken: dict[str, Edge] = {}
        for head in self.nodes[region.fork].edges:
            if head.target not in members:
                message = _(
                    'This branch of Fork "%(fork)s" never reaches its Join "%(join)s". Lead it there, or move it '
                    "out of the Fork."
                )
                self._fail(head, message, fork=region.fork, join=region.join)
                continue
            queue = [head]
            for edge in queue:
                if edge.target == region.join:
                    continue
                if edge.target not in taken:
                    taken[edge.target] = head
                    self.forks.branch[edge.target] = head.target
                    queue += region.links.get(edge.target, ())
                elif taken[edge.target] is not head:
                    message = _(
                        'Two branches of Fork "%(fork)s" both reach "%(key)s" before Join "%(join)s". Give each '
                        "branch its own nodes, or move this one after the Join."
                    )
                    self._fail(edge, message, fork=region.fork, key=edge.target, join=region.join)


def find_forks(draft: Draft, report: Report) -> Forks | None:
    """None when the Forks and Joins are unsound. The draft must have a Start and no edge to a missing node."""
    if not any(node.type in (NodeType.FORK, NodeType.JOIN) for node in draft.graph.nodes.values()):
        return Forks()
    return _Finder(draft, report).find()
