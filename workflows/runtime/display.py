"""A request's values as text in the reader's language and time zone. Nothing here makes a query.

text(graph.fields["amount"], Decimal("1500.50"))   # "1,500.50", or "1.500,50" in Dutch; "" when empty
text(None, value)                                  # without a Field, by the value's own type
summary(graph, values)                             # .title "Desk", .values [("Amount", "1,500.50"), …] for a list row

For all of a request's values, with line items, names and files, use `{% field_values %}` of `signoff_values`.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, localcontext
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from babel import Locale, UnknownLocaleError, dates, numbers
from django.utils import timezone, translation
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from workflows.core import jsontext
from workflows.core.expressions import to_moment
from workflows.core.fields.normalising import MAX_DIGITS
from workflows.core.graph import Field, FieldType, Graph
from workflows.runtime.models import Instance

# Of requests, tasks and steps.
STATUS_NAMES = {
    "Active": gettext_lazy("In progress"),
    "Completed": gettext_lazy("Completed"),
    "Cancelled": gettext_lazy("Cancelled"),
    "Failed": gettext_lazy("Failed"),
    "Waiting": gettext_lazy("Up next"),
    "Pending": gettext_lazy("Waiting"),
    "Approved": gettext_lazy("Approved"),
    "Rejected": gettext_lazy("Rejected"),
    "Ignored": gettext_lazy("Not needed"),
    "Skipped": gettext_lazy("Skipped"),
}
_TONES = {
    **dict.fromkeys(("Active", "Pending", "queued"), "accent"),
    # Not Completed, which a rejected request is too.
    **dict.fromkeys(("Approved", "sent"), "good"),
    **dict.fromkeys(("Failed", "Rejected", "failed"), "bad"),
}

# What tells one request from another at a glance, best first.
_TELLING = (
    FieldType.DECIMAL,
    FieldType.DATE,
    FieldType.DATE_TIME,
    FieldType.INTEGER,
    FieldType.CHOICE,
    FieldType.TEXT,
    FieldType.USER,
    FieldType.EMAIL,
    FieldType.LIST,
    FieldType.LONG_TEXT,
)


class Summary(NamedTuple):
    """`title` is the first line of text that the request has, or empty."""

    title: str
    values: list[tuple[str, str]]


def status_name(status: str) -> str:
    return str(STATUS_NAMES.get(status, status))


def tone(status: str) -> str:
    """The CSS class of its badge. A delivery's status has one too."""
    return _TONES.get(status, "")


def locale() -> Locale:
    return _locale(translation.get_language() or "en")


@lru_cache(maxsize=200)
def _locale(language: str) -> Locale:
    for name in (language, language.partition("-")[0]):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(name, sep="-")
    return Locale("en")


def number(value: Decimal | int, *, grouped: bool = True) -> str:
    """With every digit that it has: nothing is rounded, and 1.50 keeps its zero."""
    places = max(0, -int(Decimal(value).as_tuple().exponent))
    pattern = ("#,##0" if grouped else "0") + ("." + "0" * places if places else "")
    with localcontext(prec=2 * MAX_DIGITS + 2):
        return numbers.format_decimal(value, pattern, locale=locale())


def json_text(value: Any) -> str:
    return msgspec.json.format(jsontext.dumps(value), indent=2)


def when(value: Any) -> str:
    """A date or a time, or its ISO text."""
    moment = value if isinstance(value, datetime) else to_moment(value)
    if isinstance(moment, datetime):
        with suppress(OverflowError, ValueError):
            local = timezone.localtime(moment)
            time = dates.format_time(local.time(), "medium" if local.second else "short", locale=locale())
            return f"{dates.format_date(local, locale=locale())}, {time} {local.tzname()}"
    elif moment:
        return dates.format_date(moment, locale=locale())
    return str(value)


def text(field: Field | None, value: Any, names: Mapping[str, str] | None = None) -> str:
    """`names` holds what to show for usernames and file ids."""
    kind = field.type if field else None
    if value is None or (value == [] and kind is FieldType.LIST):
        return ""
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, (int, Decimal)):
        # A short whole number may be a year or a code.
        short = kind is not FieldType.DECIMAL and isinstance(value, int) and abs(value) < 10_000
        return number(value, grouped=not short)
    if kind is FieldType.LIST and isinstance(value, list):
        return ngettext("%(count)d row", "%(count)d rows", len(value)) % {"count": len(value)}
    if not isinstance(value, str):
        return json_text(value)
    if kind in (FieldType.DATE, FieldType.DATE_TIME):
        return when(value)
    if kind is FieldType.FILE:
        return (names or {}).get(value) or _("A file")
    return (names or {}).get(value, value) if kind is FieldType.USER else value


def implied(name: str, value: Any) -> Field:
    """The Field that a value of a workflow without Fields would have had."""
    kinds = {bool: FieldType.BOOLEAN, int: FieldType.DECIMAL, Decimal: FieldType.DECIMAL}
    kind = kinds.get(type(value), FieldType.JSON)
    if isinstance(value, str):
        kind = FieldType.TEXT if value.isprintable() else FieldType.LONG_TEXT
    return Field(name=name, type=kind)


def labelled(graph: Graph, values: Mapping[str, Any]) -> Iterator[tuple[Field, Any]]:
    """The request's own values, in the order of its Fields. What actions saved is left out."""
    if graph.fields is None:
        return ((implied(key, value), value) for key, value in values.items() if key not in graph.saved_keys)
    return ((field, values.get(name)) for name, field in graph.fields.items())


def summary(graph: Graph, values: Mapping[str, Any], most: int = 3, names: Mapping[str, str] | None = None) -> Summary:
    def short(field: Field, value: Any) -> str:
        words = text(field if graph.fields else None, value, names)
        # A number is never cut short.
        line = " ".join(words[:400].split()) if isinstance(value, str) else words
        return Truncator(line).chars(80) if isinstance(value, str) and len(line) > 80 else line

    filled = [pair for pair in labelled(graph, values) if pair[0].type in _TELLING and pair[1] not in (None, "", [])]
    title = next((pair for pair in filled if pair[0].type is FieldType.TEXT and pair[0].at_start), None)
    rest = [pair for pair in filled if pair is not title]
    rest.sort(key=lambda pair: (not pair[0].at_start, _TELLING.index(pair[0].type)))
    return Summary(short(*title) if title else "", [(pair[0].title, short(*pair)) for pair in rest[:most]])


def headline(instance: Instance, most: int = 3) -> Summary:
    """A request's summary, whose title is never empty."""
    found = summary(instance.graph, instance.values, most)
    return found._replace(title=found.title or f"{instance.graph.title} {instance.entity_id}".strip())


def title(instance: Instance) -> str:
    return headline(instance, most=0).title
