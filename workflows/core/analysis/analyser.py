"""All analysis of one workflow, on one allowance of steps."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from workflows.core.analysis import wording
from workflows.core.analysis.branches import Branches
from workflows.core.analysis.diagrams import EVERYTHING, TooComplex
from workflows.core.analysis.examples import Examples
from workflows.core.analysis.model import Model, conditions
from workflows.core.analysis.moves import Cause, How, Move, Moves
from workflows.core.analysis.policies import Prover, too_complex
from workflows.core.analysis.replay import replay
from workflows.core.analysis.search import Search
from workflows.core.analysis.witness import ends_unreviewed
from workflows.core.analysis.wording import Remark
from workflows.core.graph import Edge, Graph, NodeType
from workflows.core.i18n import gettext as _
from workflows.core.limits import Limits
from workflows.core.simulation import plain

_FRESH, _APPROVED, _CHANGED = range(3)


class Analyser:
    """For a graph that has passed the structural checks."""

    def __init__(self, graph: Graph, limits: Limits) -> None:
        self.graph, self.limits = graph, limits

    @cached_property
    def _parts(self) -> tuple[Moves, Examples] | None:
        with suppress(TooComplex):
            model = Model(self.graph, self.limits)
            return Moves(model), Examples(model)
        return None

    def policies(self) -> Iterator[Remark]:
        """One for each policy that is not proved."""
        prover = Prover(*self._parts) if self.graph.policies and self._parts else None
        for policy in self.graph.policies:
            if remark := prover.remark(policy) if prover else too_complex(policy):
                yield remark

    def branches(self) -> Iterator[Remark]:
        if not self.graph.policies and not any(any(conditions(node)) for node in self.graph.nodes.values()):
            return
        with suppress(TooComplex):
            if self._parts:
                yield from Branches(*self._parts).remarks()
                return
        message = _("Not every branch was checked for gaps: the search is past its limit.")
        yield Remark(False, message, self.graph.nodes[self.graph.start].line, self.graph.start)

    def late_change(self, edge: Edge) -> Remark | None:
        """A run in which a start field changes on this transition after an approval, and which ends without another."""

        def remember(memory: int, move: Move) -> int:
            if memory == _CHANGED and move.node.gate:
                memory = _APPROVED
            if move.how is How.APPROVE or (memory and move.edge is edge and move.changed):
                return _APPROVED if move.how is How.APPROVE else _CHANGED
            return memory

        with suppress(TooComplex):
            if self._parts:
                moves, examples = self._parts
                search = Search(moves, _FRESH, remember, [Cause.BESIDE, Cause.ADMINISTRATOR])
                ends = (a for a in search.arrivals() if self.graph.nodes[a.place.node].type is NodeType.END)
                arrival = next((each for each in ends if each.memory == _CHANGED), None)
                played = arrival and replay(examples, search.way_to(arrival, EVERYTHING))
                if played and ends_unreviewed(played.run):
                    message = _("For example: %(story)s.") % {"story": wording.story(played, sorted(moves.model.keys))}
                    return Remark(True, message, edge.line, edge.source, edge, plain(played.script))
        return None
