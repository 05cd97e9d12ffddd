"""The publish checks that need a definition which can run: they analyse it, and play runs on it."""

from workflows.core.analysis import Analyser, Remark
from workflows.core.graph import Graph
from workflows.core.i18n import gettext as _
from workflows.core.language import scenarios
from workflows.core.language.builder import Draft
from workflows.core.language.checks import choices
from workflows.core.language.checks.approvals import late_changes
from workflows.core.language.findings import Place, Report
from workflows.core.language.forks import Forks
from workflows.core.limits import Limits

# Each example takes a search of its own.
_MOST_LATE_EXAMPLES = 3


def check(draft: Draft, forks: Forks, graph: Graph, limits: Limits, report: Report) -> None:
    """`graph` is the draft's, with its Fork regions marked, and so has transitions of its own."""
    twins = [
        pair for key in graph.nodes for pair in zip(draft.graph.nodes[key].edges, graph.nodes[key].edges, strict=True)
    ]
    places = {id(marked): draft.place(edge) for edge, marked in twins}
    marked = {id(edge): twin for edge, twin in twins}
    analyser = Analyser(graph, limits)

    def note(remark: Remark) -> None:
        place = places[id(remark.edge)] if remark.edge else Place(remark.line, remark.node)
        report.add(place, "error" if remark.blocks else "warning", remark.message, remark.example)

    for remark in (*analyser.policies(), *analyser.branches()):
        note(remark)
    late = list(late_changes(draft, forks))
    for number, (edge, name, place) in enumerate(late):
        message = _(
            'The start field "%(name)s" can change here after an approval, and the request can then end without '
            'another. Lead back to an Approval, or declare the field with AtStart="false" if it needs none.'
        ) % {"name": name}
        shown = analyser.late_change(marked[id(edge)]) if number < _MOST_LATE_EXAMPLES else None
        report.add(place, "error", f"{message} {shown.message}" if shown else message, shown.example if shown else None)
    choices.check(draft, forks, report, {place for _edge, _name, place in late})
    scenarios.check(draft.root, graph, limits, report)
