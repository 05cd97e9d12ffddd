"""A version as a picture: its nodes, transitions and their places, and nothing of what they do."""

import math
from functools import lru_cache
from typing import Any

from workflows.core import walks
from workflows.core.graph import Graph
from workflows.core.language import document
from workflows.core.language.findings import Report
from workflows.definitions.models import Version


def in_order(graph: Graph) -> list[str]:
    """Each node after all that lead to it, but for transitions that loop back."""
    after = {key: [edge.target for edge in reversed(node.edges)] for key, node in graph.nodes.items()}
    left = [key for event, _from, key in walks.depth_first([graph.start], after) if event == "leave"]
    return list(dict.fromkeys([*reversed(left), *graph.nodes]))


def _number(element: Any, name: str) -> float | None:
    value = float(element.get(name, "").strip() or "nan")
    return value if math.isfinite(value) else None


@lru_cache(maxsize=64)
def places(version_id: int, hash: str) -> tuple[dict[str, Any], dict[tuple[str, str, str], Any]]:
    """The designer's layout, which the compiled graph leaves out: by node, and by a transition's ends and label."""
    root = document.parse(Version.objects.values_list("xml", flat=True).get(pk=version_id, hash=hash), Report())
    assert root is not None
    nodes = {
        node.get("Key", "").strip(): {name.lower(): _number(node, name) for name in ("X", "Y", "Width", "Height")}
        for node in root.iterfind("{*}Nodes/{*}Node")
    }
    edges = {
        (edge.get("From", "").strip(), edge.get("To", "").strip(), edge.get("Label", "").strip()): {
            "label_x": _number(edge, "LabelX"),
            "label_y": _number(edge, "LabelY"),
            "from_side": edge.get("FromSide", "").strip().capitalize() or None,
            "to_side": edge.get("ToSide", "").strip().capitalize() or None,
        }
        for edge in root.iterfind("{*}Transitions/{*}Transition")
    }
    return nodes, edges
