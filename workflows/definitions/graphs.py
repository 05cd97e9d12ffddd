"""Compiled versions. A hash never names other XML, so each is compiled once per process."""

from threading import Lock

from workflows.core import language
from workflows.core.graph import Graph
from workflows.definitions.models import Version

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
