"""The way by which a request came to where it is, without the rounds that were abandoned."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from workflows.audit.journal import AuditEvent
from workflows.core.events import EventType
from workflows.core.graph import Graph, NodeType
from workflows.runtime.timeline import FILLING


class Trail:
    def __init__(self, graph: Graph, events: Sequence[AuditEvent]) -> None:
        # Each node of this round, in the order of entry, with the events by which people filled its tasks.
        self.filled: dict[str, list[AuditEvent]] = {graph.start: []}
        self._came_from: dict[str, str] = {}
        self._led_to: dict[str, list[str]] = defaultdict(list)
        self._guards: dict[str, list[dict[str, Any]]] = {}
        for event in events:
            node = event.node or ""
            if event.type == EventType.MOVED:
                self._move(graph, node, event.data)
            elif event.type in (EventType.REOPENED, EventType.RESTARTED):
                self._enter(node)
            elif event.type == EventType.MIGRATED:
                for source, target in event.data["moves"]:
                    votes = self.filled.pop(source, [])
                    self._enter(target)
                    self.filled[target] = votes if target in event.data["kept"] else []
            elif event.type in FILLING and node in self.filled:
                self.filled[node].append(event)

    def _move(self, graph: Graph, source: str, facts: dict[str, Any]) -> None:
        target = facts["to"]
        if "guards" in facts:
            self._guards[source] = facts["guards"]
        if target not in self.filled:
            self._came_from[target] = source
            self._led_to[source].append(target)
        elif target in graph.nodes and graph.nodes[target].type is NodeType.JOIN:
            return
        self._enter(target)

    def _enter(self, node: str) -> None:
        """Entering a node again abandons all that followed from it."""
        later = self._led_to.pop(node, [])
        while later:
            key = later.pop()
            self.filled.pop(key, None)
            self._came_from.pop(key, None)
            later += self._led_to.pop(key, [])
        self.filled[node] = []

    def guards_before(self, node: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """The guards that sent it to a node, nearest first: the one that held or, on a fallback, all that failed."""
        passed = {node}
        while (source := self._came_from.get(node)) and source not in passed:
            passed.add(source)
            tried = self._guards.get(source, [])
            held = [guard for guard in tried if guard["to"] == node and guard["result"]]
            yield from ((source, guard) for guard in held or tried if held or not guard["result"])
            node = source
