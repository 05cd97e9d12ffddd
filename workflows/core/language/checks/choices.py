"""Choices of approvers that are made by a start field, and not made again when that field changes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from workflows.core.graph import Edge, Graph, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.language.builder import Draft
from workflows.core.language.checks.approvals import start_field_changes
from workflows.core.language.findings import Place, Report
from workflows.core.language.forks import Forks
from workflows.core.machine.sources import sources
from workflows.core.walks import depth_first, reach, reverse

# Stands among the gates for an End that a request gets to with nobody's doing.
_END = 1


class _Choice(NamedTuple):
    node: str
    # For a Fork: the first node of the branch that it may leave out.
    head: str = ""


def check(draft: Draft, forks: Forks, report: Report, reported: Collection[Place]) -> None:
    """`reported` are the changes that have an error already."""
    graph = draft.graph
    if not (changes := [change for change in start_field_changes(draft) if change[2] not in reported]):
        return
    choices, routes = _choices(graph, forks), _Routes(graph, forks)
    for edge, names, place in changes:
        found = ((name, routes.beside(edge, choices[name])) for name in names if name in choices)
        if parallel := next(((name, key) for name, key in found if key), None):
            message = _(
                '"%(name)s" can change here while a parallel branch is under way. By then "%(step)s" has used the old '
                "value to choose who approves, and it would not choose again. Move this step before the Fork, or "
                "lead it back to the Fork, so that all branches start again."
            )
            report.error(place, message, name=parallel[0], step=graph.nodes[parallel[1]].title)
            continue
        found = ((name, routes.before(edge, choices[name])) for name in names if name in choices)
        if earlier := next(((name, key) for name, key in found if key), None):
            message = _(
                '"%(name)s" can change here after "%(step)s" has used it to choose who approves, and the request can '
                'then end without that choice being made again. Lead it back to "%(step)s".'
            )
            report.warning(place, message, name=earlier[0], step=graph.nodes[earlier[1]].title)


def _read(edges: Sequence[Edge]) -> set[str]:
    return {path.root for edge in edges if edge.guard for path in edge.guard.paths}


def _choices(graph: Graph, forks: Forks) -> dict[str, frozenset[_Choice]]:
    """For each key, the choices that read it and bear on an approval, the actions that feed them included."""
    nodes, differ = graph.nodes, _Outlook(graph).differ
    gated = reach(
        (key for key in forks.owner if nodes[key].gate), lambda k: [forks.owner[k]] if k in forks.owner else []
    )
    heads = {forks.branch[key] for key in gated if key in forks.owner}
    found: defaultdict[str, set[_Choice]] = defaultdict(set)
    asked: set[str] = set()
    for key, node in nodes.items():
        if node.type is NodeType.FORK:
            read = [(_Choice(key, edge.target), _read([edge])) for edge in node.edges if edge.target in heads]
        else:
            # A gate's other transitions are ways out, between which nothing chooses unless they share a name.
            groups = defaultdict(list)
            for edge in node.edges:
                groups[edge.name if node.gate else ""].append(edge)
            read = [(_Choice(key), names) for ways in groups.values() if (names := _read(ways)) and differ(ways)]
        for rule in node.gate.rules if node.gate else ():
            tested = {path.root for path in rule.when.paths} if rule.when else set()
            asked |= tested | {p.root for p in (rule.path, rule.up_to, *(each.path for each in rule.fallback)) if p}
            # An open gate asks its rules again after a change. One that was skipped does not.
            read += [(_Choice(key), tested)] if node.gate and node.gate.skip_when_empty else []
        for choice, names in read:
            for name in names:
                found[name].add(choice)
    feeding: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for key, node in nodes.items():
        for made, names in sources(node.action).items() if node.action else ():
            feeding[made] += [(key, name) for name in names if name != made]
    for made in reach([*asked, *found], lambda made: [name for _key, name in feeding[made]]):
        for key, name in feeding[made]:
            found[name].add(_Choice(key))
    return {name: frozenset(choices) for name, choices in found.items()}


class _Outlook:
    """For each node, as bits, the gates that a request from there may meet first."""

    def __init__(self, graph: Graph) -> None:
        nodes = self.nodes = graph.nodes
        after = {key: [edge.target for edge in node.edges] for key, node in nodes.items()}
        self.first = {
            key: 2 << n if node.gate else _END * (not node.edges) for n, (key, node) in enumerate(nodes.items())
        }
        order = [key for event, _from, key in depth_first(nodes, after) if event == "leave" and not nodes[key].gate]
        before = None
        while before != self.first:
            before = dict(self.first)
            for key in order:
                for target in after[key]:
                    self.first[key] |= self.first[target] & (~_END if nodes[key].type is NodeType.STANDARD else -1)

    def _next_choice(self, key: str) -> str:
        passed = set()
        while len((node := self.nodes[key]).edges) == 1 and key not in passed:
            passed.add(key)
            key = node.edges[0].target
        return key

    def differ(self, ways: Sequence[Edge]) -> bool:
        """Whether it matters to an approval which of these is taken."""
        outlooks = {self.first[edge.target] for edge in ways}
        if max(outlooks) <= _END:
            return False
        return len(outlooks) > 1 or (
            outlooks.pop().bit_count() > 1 and len({self._next_choice(edge.target) for edge in ways}) > 1
        )


class _Routes:
    def __init__(self, graph: Graph, forks: Forks) -> None:
        self.graph, self.nodes, self.forks = graph, graph.nodes, forks
        self.entering = reverse(self.nodes, self._onward)
        self._unapproved = cache(self._find_unapproved)
        self._outlived = cache(self._find_outlived)

    def _onward(self, key: str) -> Iterator[str]:
        node = self.nodes[key]
        return (edge.target for edge in node.edges if node.gate is None or node.approves(edge))

    def _find_unapproved(self, fork: str, choices: frozenset[_Choice]) -> dict[str, str]:
        """For each branch, a choice that it can have made with no approval in it. After one, a change reruns it."""
        forks, depth = self.forks, self.forks.leaving[fork]
        join = forks.regions[fork].join

        def following(key: str) -> Iterator[str]:
            node = self.nodes[key]
            for edge in node.edges if key != join else ():
                voted = node.gate and node.approves(edge) and not node.gate.skip_when_empty
                if not voted and forks.arriving[edge.target] >= depth:
                    yield edge.target

        found = {choice.head: fork for choice in choices if choice.node == fork}
        keys = {choice.node for choice in choices}
        for edge in self.nodes[fork].edges:
            if key := next((k for k in reach([edge.target], following) if k in keys and self._early(k)), None):
                found.setdefault(edge.target, key)
        return found

    def _early(self, key: str) -> bool:
        """Whether the node can choose without a vote of approval."""
        node = self.nodes[key]
        return not node.gate or node.gate.skip_when_empty or any(e.guard and not node.approves(e) for e in node.edges)

    def beside(self, edge: Edge, choices: frozenset[_Choice]) -> str | None:
        """A choice of a branch that runs beside this transition."""
        forks, key = self.forks, self.forks.anchor(edge)
        while fork := forks.owner.get(key):
            for head, found in self._unapproved(fork, choices).items():
                if head != forks.branch[key]:
                    return found
            key = fork
        return None

    def _find_outlived(self, choices: frozenset[_Choice]) -> list[tuple[dict[str, str], Collection[str]]]:
        """For guards and for actions: the choice that each node follows, and the nodes that get to an End past none."""
        found = []
        for acts in (False, True):
            keys = sorted({choice.node for choice in choices if bool(self.nodes[choice.node].action) is acts})
            follows: dict[str, str] = {}
            for key, source in reach(keys, lambda key: (edge.target for edge in self.nodes[key].edges)).items():
                follows[key] = follows.get(source, key)
            stops = self.forks.held_joins(self.graph, keys).union(keys)
            found.append((follows, self._ending(stops)))
        return found

    def _ending(self, stops: set[str]) -> Collection[str]:
        """The nodes from which a request can end with no rejection, passing none of `stops`."""
        ends = (key for key, node in self.nodes.items() if node.type is NodeType.END)
        return reach(ends, lambda key: (source for source in self.entering[key] if source not in stops))

    def before(self, edge: Edge, choices: frozenset[_Choice]) -> str | None:
        """A choice that comes before this transition, and need not come again after it."""
        for follows, ending in self._outlived(choices):
            if edge.target in ending and (key := follows.get(edge.source)):
                return key
        return None
