"""What an Apply card shows of a proposal that has passed the checks."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from workflows.core import diff
from workflows.core.errors import Refused
from workflows.core.graph import Graph
from workflows.core.language import Compiled
from workflows.definitions import comparing
from workflows.definitions.graphs import live_graph
from workflows.definitions.models import Definition


def _base(definition: Definition, canvas: str, proposed: Graph) -> tuple[str, Graph]:
    """A canvas with errors has no meaning to compare with, but the proposal's SQL must be shown all the same."""
    with suppress(Refused):
        return "canvas", comparing.graph(canvas)
    if live := live_graph(definition):
        return "live", live
    return "nothing", replace(proposed, nodes={}, fields=None, policies=(), triggers=(), binding=None)


def describe(definition: Definition, canvas: str, proposed: Compiled, graph: Graph) -> dict[str, Any]:
    compared_with, base = _base(definition, canvas, graph)
    changes = diff.changes(base, graph)
    return {
        "xml": proposed.text,
        "compared_with": compared_with,
        "diff": {"changes": [asdict(change) for change in changes], **diff.marks(changes)},
        "warnings": [finding.message for finding in proposed.findings],
    }
