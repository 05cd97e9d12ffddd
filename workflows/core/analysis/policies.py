"""Proves each policy over every path, or shows a run that breaks it."""

from collections.abc import Callable, Iterator
from functools import partial

from workflows.core.analysis import wording
from workflows.core.analysis.diagrams import TooComplex
from workflows.core.analysis.examples import Examples
from workflows.core.analysis.model import paths_read
from workflows.core.analysis.moves import Cause, How, Move, Moves
from workflows.core.analysis.regions import parallel
from workflows.core.analysis.replay import replay
from workflows.core.analysis.search import Search, Way
from workflows.core.analysis.witness import Breach, breach_of
from workflows.core.analysis.wording import Remark, short
from workflows.core.graph import Policy
from workflows.core.i18n import gettext as _
from workflows.core.simulation import Played, plain

# The gates whose approval stands, each with the fewest people who gave it. None once that is enough.
Standing = frozenset[tuple[str, int]] | None
# Examples are looked for among the plainest runs first. Only the last search covers every run.
_PLAINEST_FIRST = ((Cause.BESIDE, Cause.ADMINISTRATOR), (Cause.BESIDE,), ())
_WAYS = 4


class _Demand:
    """One part of a policy: that these gates' approvals stand, by so many different people."""

    def __init__(self, moves: Moves, policy: Policy, watched: frozenset[str], gates: set[str], people: int) -> None:
        self.moves, self.policy, self.watched, self.people = moves, policy, watched, people
        self.graph, self.regions = moves.graph, moves.regions
        # The engine asks a parallel branch again when a start field changes, but not for the policy's other keys,
        # nor for a key that a SetVariables brings into a context without <Fields>.
        unseen = {scope for key, scope, keys in self.regions.changes if scope and self._unasked(key, keys)}
        moves.sets.spend(len(gates) * len(unseen))
        self.gates = {key for key in gates if not any(parallel(self.regions.scope[key], each) for each in unseen)}

    def _unasked(self, node: str, keys: frozenset[str]) -> bool:
        declared = self.graph.fields is not None or self.graph.nodes[node].action is None
        return any(not declared if self.graph.is_start_field(key) else key in self.watched for key in keys)

    def _voids(self, move: Move) -> bool:
        return any(key in self.watched or self.graph.is_start_field(key) for key in move.changed)

    def remember(self, standing: Standing, move: Move, *, beside: bool) -> Standing:
        if move.how is How.RESTART:
            return frozenset()
        if move.changed and (beside or move.how is not How.SPLIT) and self._voids(move):
            kept = () if standing is None or self._unasked(move.node.key, move.changed) else standing
            standing = frozenset(each for each in kept if parallel(self.regions.scope[each[0]], move.scope))
        key, gate = move.node.key, move.node.gate
        if standing is None:
            return None
        if gate and move.how is How.APPROVE and key in self.gates and (move.votes >= self.people or gate.distinct_from):
            standing |= {(key, min(move.votes, self.people))}
        # Inside branches that change values, it still matters where the approvals were given.
        fragile = any(self.regions.inside(fork) for fork, _index in self.regions.scope[key][:1])
        if (move.how is How.APPROVE or move.node.key in self.regions.joins) and not fragile and self.met(standing):
            return None
        return standing

    def met(self, standing: Standing) -> bool:
        """People at two gates are different for certain only where DistinctFrom says so."""
        if standing is None:
            return True
        stack = [(0, sorted(standing))]
        while stack:
            people, others = stack.pop()
            if people >= self.people:
                return True
            for position, (key, votes) in enumerate(others):
                gate = self.graph.nodes[key].gate
                self.moves.sets.spend(len(others))
                stack.append((people + votes, [o for o in others[:position] if gate and o[0] in gate.distinct_from]))
        return False

    def ways(self, without: tuple[Cause, ...]) -> Iterator[Callable[[], Way]]:
        """The ways on which a run may arrive without it."""
        nothing: Standing = frozenset()
        search = Search(self.moves, nothing, partial(self.remember, beside=Cause.BESIDE not in without), without)
        applies = self.moves.logic.of(self.policy.when).true
        for arrival in search.arrivals():
            node, through, branch = arrival.place
            there = node == self.policy.reaching and branch is None and not any(through)
            if there and self.moves.sets.both(arrival.values, applies) and not self.met(arrival.memory):
                yield partial(search.way_to, arrival, applies)


class Prover:
    def __init__(self, moves: Moves, examples: Examples) -> None:
        self.moves, self.examples, self.graph = moves, examples, moves.graph

    def remark(self, policy: Policy) -> Remark | None:
        """None when it is proved."""
        watched = frozenset(path.root for path in (policy.when.paths if policy.when else ()))
        demands = [({key}, 1) for key in policy.requires]
        if policy.min_approvers > bool(policy.requires):
            gates = policy.requires or [key for key, node in self.graph.nodes.items() if node.gate]
            demands.append((set(gates), policy.min_approvers))
        doubt = None
        try:
            for gates_, people in demands:
                demand = _Demand(self.moves, policy, watched, gates_, people)
                if way := next(demand.ways(()), None):
                    doubt = doubt or self._doubt(policy, way())
                    if shown := self._example(demand):
                        return shown
        except TooComplex:
            return doubt or too_complex(policy)
        return doubt

    def _example(self, demand: _Demand) -> Remark | None:
        policy = demand.policy
        for without in _PLAINEST_FIRST:
            for _try, find in zip(range(_WAYS), demand.ways(without), strict=False):
                played = replay(self.examples, way := find(), few_people=demand.people > 1)
                if played and (breach := breach_of(policy, played.run, demand.watched)):
                    return self._broken(policy, way, played, breach)
        return None

    def _broken(self, policy: Policy, way: Way, played: Played, breach: Breach) -> Remark:
        nodes = self.graph.nodes
        keys = [path.root for path in (policy.when.paths if policy.when else ())]
        keys += [path.root for leg in way.legs for path in paths_read(leg.move.node)]
        facts: dict[str, object] = {
            "name": short(policy.name),
            "end": short(nodes[policy.reaching].title),
            "story": wording.story(played, dict.fromkeys(keys)),
        }
        if breach.missing:
            facts["gate"] = short(nodes[breach.missing].title)
            if breach.outdated:
                what = _('A request can reach "%(end)s" with values that changed after "%(gate)s" approved')
                advice = _('After the change, lead it back to "%(gate)s".')
                if self.graph.fields is None:
                    advice += " " + _('A value that needs no approval belongs in <Fields>, with AtStart="false".')
            else:
                what = _('A request can reach "%(end)s" without approval at "%(gate)s"')
                advice = _('See that every such request is approved at "%(gate)s", or narrow the policy.')
        else:
            facts |= {"count": breach.people, "least": policy.min_approvers}
            what = _('A request can reach "%(end)s" approved by only %(count)s of the %(least)s people needed')
            advice = _("Add approvers, or keep one person from approving twice with DistinctFrom.")
        if outside := next((move for cause, move in way.needs if cause is Cause.RESULT), None):
            facts["step"] = short(outside.node.title)
            verdict = _('The policy "%(name)s" cannot be proved: it depends on what "%(step)s" returns.')
        else:
            verdict = _('The policy "%(name)s" can be broken.')
        message = " ".join([verdict, what + _(", like this: %(story)s."), advice]) % facts
        return Remark(True, message, policy.line, policy.reaching, example=plain(played.script))

    def _doubt(self, policy: Policy, way: Way) -> Remark:
        reasons = {
            Cause.RESULT: _('it depends on what "%(step)s" returns'),
            Cause.TEMPLATE: _('it depends on a value that "%(step)s" works out'),
            Cause.BUILT_IN: _('it depends on a built-in value, such as the date, that may change at "%(step)s"'),
            Cause.BESIDE: _('it depends on a value that a parallel branch may change around "%(step)s"'),
            Cause.ADMINISTRATOR: _('it depends on a field that an administrator may update at "%(step)s"'),
        }
        known = (reasons[c] % {"step": short(move.node.title)} for c, move in way.needs if c in reasons)
        steps = [short(leg.move.node.title, 40) for leg in way.legs if leg.move.edge]
        steps[3:-6] = ["…"] * (len(steps) > 9)
        path = " → ".join([*steps, short(self.graph.nodes[policy.reaching].title, 40)])
        reason = next(known, _("the path %(path)s could not be ruled out") % {"path": path})
        message = _(
            'The policy "%(name)s" cannot be proved: %(reason)s. Route these requests to the approval by the '
            "policy's own condition, after the last step that can change their values."
        )
        return Remark(True, message % {"name": short(policy.name), "reason": reason}, policy.line, policy.reaching)


def too_complex(policy: Policy) -> Remark:
    message = _(
        'The policy "%(name)s" cannot be proved: the search is past its limit. Use fewer policies '
        "or simpler conditions, or split the workflow."
    )
    return Remark(True, message % {"name": short(policy.name)}, policy.line, policy.reaching)
