"""Compiled versions. A hash never names other XML, so each is compiled once per process."""

from threading import Lock

from workflows.core import language
from workflows.core.errors import Refused
from workflows.core.graph import Graph
from workflows.definitions.models import Definition, Version

KEPT = 512

_graphs: dict[str, Graph] = {}
_lock = Lock()


def graph_of(version_id: int, hash: str) -> Graph:
    graph = _graphs.get(hash)
    if graph is None:
        graph = language.load(Version.objects.values_list("xml", flat=True).get(pk=version_id, hash=hash))
        with _lock:
            if len(_graphs) >= KEPT:
                del _graphs[next(iter(_graphs))]
            _graphs[hash] = graph
    return graph


def live_graph(definition: Definition) -> Graph | None:
    """None also when the live version can no longer be loaded, so that one that mends it can be published."""
    try:
        return graph_of(definition.live.pk, definition.live.hash) if definition.live else None
    except Refused:
        return None
