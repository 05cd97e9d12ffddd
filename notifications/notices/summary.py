"""A request in a few words and values, for somebody who is not looking at its page."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from django.utils import formats, timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from workflows.core.graph import FieldType
from workflows.runtime.models import Instance

_MOST_VALUES = 12


def brief(text: str, length: int) -> str:
    words = " ".join(text[: 4 * length].split())
    return words if len(words) <= length else words[: length - 1] + "…"


def title(instance: Instance) -> str:
    graph = instance.graph
    lines = (field.name for field in (graph.fields or {}).values() if field.type is FieldType.TEXT and field.at_start)
    if words := next(filter(None, (instance.values.get(name) for name in lines)), None):
        return f"{brief(str(words), 80)} ({graph.title})"
    return f"{graph.title} {brief(instance.entity_id, 80)}".strip()


def moment(at: datetime) -> str:
    local = timezone.localtime(at)
    return f"{formats.date_format(local, 'DATETIME_FORMAT')} {local.tzname()}"


def values(instance: Instance) -> tuple[list[tuple[str, str]], bool]:
    """The first filled values with their labels, and whether there are more."""
    graph = instance.graph
    own = {key: value for key, value in instance.values.items() if key not in graph.saved_keys}
    found = ((f.title, own.get(f.name), f.type) for f in graph.fields.values()) if graph.fields else _leaves(own, "")
    filled = list(islice((each for each in found if each[1] not in (None, "", [])), _MOST_VALUES + 1))
    shown = [(brief(label, 60), _text(value, kind)) for label, value, kind in filled[:_MOST_VALUES]]
    return shown, len(filled) > _MOST_VALUES


def _leaves(context: Mapping[str, Any], path: str) -> Iterator[tuple[str, Any, FieldType | None]]:
    for key, value in context.items():
        yield from _leaves(value, f"{path}{key} ") if isinstance(value, dict) else [(path + key, value, None)]


def _text(value: Any, kind: FieldType | None) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, int | Decimal):
        # Never cut short or rounded. A whole number may be a year or a code, so only an amount is grouped.
        return formats.number_format(value, force_grouping=kind is FieldType.DECIMAL)
    if isinstance(value, list | dict):
        return ngettext("%(count)d item", "%(count)d items", len(value)) % {"count": len(value)}
    with suppress(ValueError, OverflowError):
        if kind is FieldType.DATE:
            return formats.date_format(date.fromisoformat(value))
        if kind is FieldType.DATE_TIME:
            return moment(datetime.fromisoformat(value))
    return _("A file") if kind is FieldType.FILE else brief(value, 300)
