"""What a person may start from a page."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.core.graph import Graph, NodeType
from workflows.definitions import access
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Definition
from workflows.directory.names import fold


@dataclass(frozen=True, slots=True)
class Offer:
    definition: Definition
    graph: Graph
    # Naming the record of a workflow that touches data takes the start permission, whatever StartableBy says.
    may_name_record: bool

    @property
    def needs_record(self) -> bool:
        return bool(self.graph.binding and self.graph.binding.fields)

    @property
    def usable(self) -> bool:
        return self.may_name_record or not self.needs_record

    @property
    def description(self) -> str:
        return self.graph.nodes[self.graph.start].description

    @property
    def approvals(self) -> list[str]:
        return list(dict.fromkeys(node.title for node in self.graph.nodes.values() if node.type is NodeType.APPROVAL))

    def fits(self, words: list[str]) -> bool:
        graph = self.graph
        text = fold(" ".join([graph.title, graph.name, graph.category, self.description, self.definition.company.name]))
        return all(word in text for word in words)


def _offers(user: Any, definitions: QuerySet[Definition]) -> list[Offer]:
    permitted = Exists(access.permitted(user, access.Right.START).filter(pk=OuterRef("pk")))
    rows: Any = definitions.select_related("company").annotate(live_hash=F("live__hash"), permitted=permitted)
    graphs = [(row, graph_of(row.live_id, row.live_hash)) for row in rows]
    return [Offer(row, graph, row.permitted or not graph.touches_data) for row, graph in graphs]


def offers(user: Any) -> list[Offer]:
    """In all of the user's companies, by category and title. Those without a category come last."""
    found = [offer for offer in _offers(user, access.startable(user)) if offer.usable]
    return sorted(found, key=lambda o: (not o.graph.category, fold(o.graph.category), fold(o.graph.title)))


def offer(user: Any, definition_id: int) -> Offer:
    found = _offers(user, access.startable(user).filter(pk=definition_id))
    if not found:
        raise Refused("not_found", _("There is no such workflow, or it is not one that you can start now."))
    if not found[0].usable:
        raise Refused("forbidden", _("This workflow starts from a record. Naming one needs the start permission."))
    return found[0]
