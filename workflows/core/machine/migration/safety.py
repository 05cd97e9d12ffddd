"""Whether a request may stand at some nodes of a version that it did not get there by."""

from collections.abc import Callable, Collection, Iterator, Sequence

from workflows.core.graph import Edge, Gate, GateType, Node, NodeType, Policy, RuleType
from workflows.core.i18n import gettext as _
from workflows.core.machine.migration.past import Past
from workflows.core.machine.migration.ways import Known, Passable, Walk, Ways, keys_set
from workflows.core.machine.turn import Turn
from workflows.core.meaning import meaning, same
from workflows.core.state import UserId
from workflows.core.walks import reach


def _skips(gate: Gate, known: Known) -> bool | None:
    answers = {known.answer(rule.when) for rule in gate.rules}
    return False if not gate.skip_when_empty or True in answers else None if None in answers else True


def _fewest(gate: Gate, known: Known) -> int:
    """By how few people a gate could approve."""
    if gate.type in (GateType.ANY, GateType.QUORUM):
        return max(1, gate.required)
    rules = [rule for rule in gate.rules if known.answer(rule.when)]
    roles = [rule.count for rule in rules if rule.type is RuleType.ROLE and not rule.fallback]
    return max(1, sum(roles) + (len(roles) < len(rules)))


class Safety:
    """The turn is on the new version already. With `jumped`, the mapping takes the request to another step."""

    def __init__(self, turn: Turn, ways: Ways, past: Past, *, jumped: bool) -> None:
        self.turn, self.ways, self.past, self.jumped = turn, ways, past, jumped
        self.graph, self.nodes = turn.graph, turn.graph.nodes
        self.known = Known(self.graph, turn.variables)
        self.earned = self._walk(lambda edge: self._routed(edge) and self._earned(edge))
        # Where these values could be, whatever people decide.
        self.consistent = self._from_start(lambda edge: bool(self.known.takes(edge)))

    def _walk(self, passable: Passable, known: Known | None = None) -> Walk:
        return Walk(self.ways, passable, lambda edge: bool((known or self.known).takes(edge)))

    def _from_start(self, passable: Passable) -> Collection[str]:
        return self._walk(passable).spread([self.graph.start])

    def _routed(self, edge: Edge) -> bool:
        """By the values as they are or, where the workflow is the same, as they were when the request came by."""
        taken = self.known.takes(edge)
        if taken or (taken is None and not self._unanswerable(self.nodes[edge.source])):
            return True
        left = self.past.exits.get(edge.source)
        if self.jumped or left is None or left.target != edge.target:
            return False
        before, now = ([e.guard for e in node.edges] for node in (left.node, self.nodes[edge.source]))
        return same(before, now)

    def _unanswerable(self, node: Node) -> bool:
        """A choice for which a value is missing leads nowhere, least of all down its default."""
        guards = [edge.guard for edge in node.edges if edge.guard and node.type in (NodeType.DECISION, NodeType.FORK)]
        settled = [guard for guard in guards if self.known.unknown.isdisjoint(path.root for path in guard.paths)]
        return any(self.known.answer(guard) is None for guard in settled)

    def _shared(self, key: str) -> bool:
        """Whether one person approved both here and at a gate from which this one has to be distinct."""
        gate, exits = self.nodes[key].gate, self.past.exits
        return (
            any(exits[key].voters & exits[other].voters for other in gate.distinct_from & exits.keys())
            if gate
            else False
        )

    def _earned(self, edge: Edge) -> bool:
        """Whether the request has done what it takes to leave a node by this transition."""
        node, left = self.nodes[edge.source], self.past.exits.get(edge.source)
        if node.gate is None:
            return left is not None or not self._unfilled(node, edge)
        if node.approves(edge) and _skips(node.gate, self.known):
            return True
        if left is None or left.node.gate is None:
            return False
        approved = left.name == left.node.gate.on_approve
        if not node.approves(edge):
            return not approved and (left.name == edge.name or left.target == edge.target)
        if not left.people:
            return approved and not self.jumped and same(left.node.gate, node.gate, "distinct_from")
        return not self._shared(node.key) and (left.stands(self.graph) or not self.jumped)

    def _unfilled(self, node: Node, edge: Edge) -> list[str]:
        """The values that a step always leaves behind, and that the request lacks."""
        declared = self.graph.fields or {}
        keys = keys_set(node).union(key for key in edge.edits if key in declared and declared[key].required)
        return sorted(key for key in keys if self.turn.context.get(key) is None)

    def obstacles(self, keys: Sequence[str]) -> Iterator[str]:
        """`keys` are the nodes at which the request would be."""
        earned = self.earned.spread([self.graph.start])
        for key in keys:
            if key not in earned and (problem := self._astray(key, earned) or self._beyond(key)):
                yield problem
        if self.jumped and self.turn.state.effect:
            for key in self.past.acted.intersection(self._walk(lambda edge: True).spread(keys)):
                why = _("“{step}” has already acted on the approval, and would be carried out again.")
                yield why.format(step=self.nodes[key].title)
        if self.past.unreviewed and not any(self.nodes[key].gate for key in keys):
            ahead = self._walk(lambda edge: self.nodes[edge.source].gate is None).spread(keys)
            if any(self.nodes[key].type is NodeType.END for key in ahead):
                yield _("Its values changed after an approval, and it could end without being approved again.")
        for policy in self.graph.policies:
            if lack := self._lack(policy, keys):
                yield _("The policy “{name}” needs {lack}. Map the request to an earlier step.").format(
                    name=policy.name, lack=lack
                )

    def _astray(self, key: str, earned: Collection[str]) -> str | None:
        """A step off the request's own route will do only if it leads back there before it leads to an End."""

        def after(at: str) -> list[str]:
            node = self.nodes[at]
            edges = [e for e in node.edges if self.known.takes(e) is not False and (not node.gate or node.approves(e))]
            return [] if at in earned else [edge.target for edge in edges]

        ends = (at for at in reach([key], after) if at not in earned and self.nodes[at].type is NodeType.END)
        if key in self.consistent or not any(ends):
            return None
        why = _("Its values do not lead to “{step}”, or one that decides the route is missing. Map it to another step.")
        return why.format(step=self.nodes[key].title)

    def _beyond(self, key: str) -> str | None:
        # A step to which these values would not lead is one more than is needed. Any way there will do.
        routed = self._routed if key in self.consistent else lambda edge: True
        earned = self._from_start(lambda edge: routed(edge) and self._earned(edge))
        if key in earned:
            return None
        stops = [e for at in earned for e in self.nodes[at].edges if routed(e) and not self._earned(e)]

        def leads_there(edge: Edge) -> bool:
            return key in reach(
                [edge.target], lambda at: [e.target for e in self.nodes[at].edges if e.target not in earned]
            )

        stop = next(filter(leads_there, stops), stops[0] if stops else None)
        step, before = self.nodes[key].title, self.nodes[stop.source if stop else self.graph.start]
        if stop and before.gate is None:
            why = _("“{step}” comes after “{before}”, which has not filled in {keys}. Map the request to “{before}”.")
            return why.format(step=step, before=before.title, keys=", ".join(self._unfilled(before, stop)))
        why = _("“{step}” comes after “{before}”, which has not approved this request. Map it to “{before}”.")
        return why.format(step=step, before=before.title)

    def _standing(self, watched: Collection[str]) -> dict[str, set[UserId]]:
        """The approvals of today's values, at gates that ask the same of this request as when they were given."""

        def asks(gate: Gate) -> object:
            rules = [meaning(rule, "when", "order") for rule in gate.rules if self.known.answer(rule.when) is not False]
            return gate.type, gate.required, rules

        return {
            key: left.people
            for key, left in self.past.exits.items()
            if key in self.nodes and (gate := self.nodes[key].gate) and left.node.gate
            if left.stands(self.graph, watched) and asks(gate) == asks(left.node.gate) and not self._shared(key)
            if gate.allow_self_approval or left.voters.isdisjoint(self.turn.state.authors)
        }

    def _proved(self, standing: Collection[str]) -> Walk:
        """The ways by which a request that started on this version could have got these values and approvals."""

        def passable(edge: Edge) -> bool:
            node, left = self.nodes[edge.source], self.past.exits.get(edge.source)
            if node.gate and node.approves(edge) and node.key not in standing and not _skips(node.gate, self.known):
                return False
            if keys_set(node) and not (left and same(left.node.action, node.action)):
                return False
            return bool(self.known.takes(edge))

        return Walk(self.ways, passable, lambda edge: self.known.takes(edge) is not False)

    def _lack(self, policy: Policy, keys: Sequence[str]) -> str | None:
        """What a run from here could arrive without. It errs on the side of refusing."""
        watched = {path.root for path in policy.when.paths} if policy.when else set()
        standing = self._standing(watched)
        walk = self._proved(standing)
        # The policy was proved at publish for every run from Start, and so for whatever follows these nodes.
        proved = walk.spread([self.graph.start])
        if all(key in proved for key in keys) and all(
            walk.arrives(self.nodes[branch.node].edges[branch.edge].target, branch.node)
            for branch in self.turn.state.branches.values()
            if branch.arrived
        ):
            return None
        short = self._from_start(lambda edge: edge.source != policy.reaching)
        passed = any(key not in short for key in keys) and self.known.answer(policy.when) is not False
        if passed and (lack := self._missing(policy, standing, self.known, lambda gate: False)):
            return lack
        ended = {key for key in proved if not self.ways.place[key]}
        changing = self._changing(keys, ended)
        known = Known(self.graph, self.turn.variables, changing)
        voids = any(key in watched or self.graph.is_start_field(key) for key in changing)

        def arrives(without: str | None) -> bool:
            def passable(edge: Edge) -> bool:
                node = self.nodes[edge.source]
                barred = node.gate and node.key == without and _skips(node.gate, known) is False
                return node.key not in ended and known.takes(edge) is not False and not (barred and node.approves(edge))

            return policy.reaching in self._walk(passable, known).spread(keys)

        if known.answer(policy.when) is False or not arrives(None):
            return None
        return self._missing(policy, {} if voids else standing, known, lambda gate: not voids and not arrives(gate))

    def _changing(self, keys: Sequence[str], ended: Collection[str]) -> set[str]:
        """The keys that may change before the request is on proved ground again."""
        found: set[str] = set()
        for key in self._walk(lambda edge: edge.source not in ended).spread(keys):
            if key not in ended:
                edits = {name for edge in self.nodes[key].edges for name in edge.edits}
                # A new start field voids all approvals, and leaves the request as one from Start would be.
                fresh = key in self.consistent and not self.ways.place[key]
                found |= keys_set(self.nodes[key]) | {n for n in edits if not (fresh and self.graph.is_start_field(n))}
        return found

    def _missing(
        self, policy: Policy, standing: dict[str, set[UserId]], known: Known, ahead: Callable[[str], bool]
    ) -> str | None:
        """`ahead` tells whether a gate is certain still to approve."""
        for key in policy.requires:
            if key not in standing and not ahead(key):
                return _("an approval of the present values at “{step}”, as that step now is").format(
                    step=self.nodes[key].title
                )
        gates = {key: gate for key in policy.requires or self.nodes if (gate := self.nodes[key].gate)}
        counted = gates.keys() & standing.keys()
        people = len(set().union(*(standing[key] for key in counted)))
        for key, gate in gates.items():
            if people < policy.min_approvers and key not in standing and ahead(key):
                votes = _fewest(gate, known)
                people = people + votes if counted <= gate.distinct_from else max(people, votes)
                counted.add(key)
        if people < policy.min_approvers:
            return _("approvals by {least} different people, and only {count} are certain").format(
                least=policy.min_approvers, count=people
            )
        return None
