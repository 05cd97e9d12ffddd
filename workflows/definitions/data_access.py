"""How a version's SQL and binding differ from the live one's. New or changed ones need their own permission."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from workflows.core.graph import Binding
from workflows.core.language import Compiled, builder
from workflows.definitions.graphs import live_graph
from workflows.definitions.models import Definition


@dataclass(frozen=True, slots=True)
class Difference:
    """`old` is empty for what is new, and `new` for what is gone."""

    place: str
    old: str
    new: str


def is_new(definition: Definition, compiled: Compiled) -> bool:
    """Whether the XML has SQL or a binding that the live version does not have in the same place."""
    return bool(compiled.data_access and compiled.data_access - _live(definition))


def differences(definition: Definition, compiled: Compiled) -> list[Difference]:
    live = _live(definition)
    old, new = _by_place(live - compiled.data_access), _by_place(compiled.data_access - live)
    return [Difference(place, old.get(place, ""), new.get(place, "")) for place in sorted(old | new)]


def _live(definition: Definition) -> frozenset[tuple[object, ...]]:
    return builder.data_access(graph) if (graph := live_graph(definition)) else frozenset()


def _by_place(items: frozenset[tuple[Any, ...]]) -> dict[str, str]:
    places = {
        "binding": _("The binding"),
        "transition": _("SQL on the transition “{2}” from {0} to {1}"),
        "action": _("SQL at the node {0}"),
        "compensate": _("SQL that compensates the node {0}"),
    }
    found: dict[str, list[str]] = {}
    for kind, *where, what in items:
        found.setdefault(places[kind].format(*where), []).append(_spell(what) if kind == "binding" else what.strip())
    return {place: "\n\n".join(sorted(texts)) for place, texts in found.items()}


def _spell(binding: Binding) -> str:
    part = "Field" if binding.model else "Column"
    attributes = {
        "Table": binding.table,
        "Model": binding.model,
        "PrimaryKey": binding.primary_key,
        f"Status{part}": binding.status,
        "CancelStatus": binding.cancel_status,
        f"Tenant{part}": binding.tenant,
        "Shared": "true" if binding.shared else "",
        "Fields": ", ".join(binding.fields),
    }
    return " ".join(f'{name}="{value}"' for name, value in attributes.items() if value)
