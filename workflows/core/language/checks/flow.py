"""The graph as a whole: every node can be reached, can reach an End, and lies on no loop that never waits."""

from workflows.core.graph import NodeType
from workflows.core.i18n import gettext as _
from workflows.core.language.builder import MANUAL, Draft
from workflows.core.language.findings import Report
from workflows.core.language.forks import Forks
from workflows.core.walks import depth_first, reach, reverse


def check(draft: Draft, forks: Forks, report: Report) -> None:
    graph, nodes = draft.graph, draft.graph.nodes
    after = {key: [edge.target for edge in node.edges if edge.target in nodes] for key, node in nodes.items()}
    reached = reach([graph.start], after.__getitem__) if graph.start else nodes
    # A node that is already reported for its type or its transitions is given the benefit of the doubt.
    ends = [key for key, node in nodes.items() if node.type is NodeType.END or not draft.items[key].type]
    if not ends:
        report.error(draft.root.place, _('There is no End node. Add <Node Key="done" Type="End"/> to <Nodes>.'))
    doubtful = [key for key, node in nodes.items() if not node.edges or len(after[key]) < len(node.edges)]
    ending = reach(ends + doubtful, reverse(nodes, after.__getitem__).__getitem__) if ends else nodes
    for key, item in draft.items.items():
        if key not in reached and item.type != NodeType.START:
            message = _('Nothing leads from Start to "%(key)s". Add a transition to it, or remove it.')
            report.error(item.place, message, key=key)
        elif key not in ending:
            report.error(item.place, _('No path leads from "%(key)s" to an End. Add a way out.'), key=key)

    waiting = {key for key, node in nodes.items() if node.type in MANUAL or node.type is NodeType.DELAY}
    waiting |= forks.held_joins(graph, waiting)
    automatic = {key: targets for key, targets in after.items() if key not in waiting}
    loops = {(source, target) for event, source, target in depth_first(automatic, automatic) if event == "loop"}
    for edge in draft.edges():
        if (edge.source, edge.target) in loops:
            message = _(
                'The way from "%(source)s" back to "%(target)s" closes a loop that never waits. Put a Standard, '
                "Approval or Delay node in it."
            )
            report.error(draft.place(edge), message, source=edge.source, target=edge.target)
