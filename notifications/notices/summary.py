"""A request in a few words and values, for somebody who is not looking at its page."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from django.utils.translation import ngettext

from workflows.core.graph import Field
from workflows.runtime import display
from workflows.runtime.models import Instance

_MOST_VALUES = 12


def brief(text: str, length: int) -> str:
    words = " ".join(text[: 4 * length].split())
    return words if len(words) <= length else words[: length - 1] + "…"


def title(instance: Instance) -> str:
    graph = instance.graph
    if graph.fields and (words := display.summary(graph, instance.values, most=0).title):
        return f"{words} ({graph.title})"
    return f"{graph.title} {brief(instance.entity_id, 80)}".strip()


def values(instance: Instance) -> tuple[list[tuple[str, str]], bool]:
    """The first filled values with their labels, and whether there are more."""
    graph = instance.graph
    own = {key: value for key, value in instance.values.items() if key not in graph.saved_keys}
    found = ((f.title, own.get(f.name), f) for f in graph.fields.values()) if graph.fields else _leaves(own, "")
    filled = list(islice((each for each in found if each[1] not in (None, "", [])), _MOST_VALUES + 1))
    shown = [(brief(label, 60), _text(field, value)) for label, value, field in filled[:_MOST_VALUES]]
    return shown, len(filled) > _MOST_VALUES


def _leaves(context: Mapping[str, Any], path: str) -> Iterator[tuple[str, Any, Field | None]]:
    for key, value in context.items():
        yield from _leaves(value, f"{path}{key} ") if isinstance(value, dict) else [(path + key, value, None)]


def _text(field: Field | None, value: Any) -> str:
    if isinstance(value, list | dict):
        return ngettext("%(count)d item", "%(count)d items", len(value)) % {"count": len(value)}
    # A number is never cut short.
    return brief(display.text(field, value), 300) if isinstance(value, str) else display.text(field, value)
