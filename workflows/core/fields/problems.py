"""Reporting everything that is wrong with some data in one refusal."""

from collections.abc import Mapping
from itertools import islice

from workflows.core.errors import Refused
from workflows.core.graph import Field
from workflows.core.i18n import gettext as _

MAX_ERRORS = 100
MAX_IN_DETAIL = 10

# Keys and row numbers (from 1), outermost first.
Place = tuple[str | int, ...]
Problems = dict[Place, str]


def refusal(problems: Problems, fields: Mapping[str, Field] | None = None) -> Refused:
    reported = list(islice(problems.items(), MAX_ERRORS))
    sentences = [
        f"{_words(place, fields or {})}: {text}" if place else text for place, text in reported[:MAX_IN_DETAIL]
    ]
    if len(problems) > MAX_IN_DETAIL:
        sentences.append(_("And %(count)d more.") % {"count": len(problems) - MAX_IN_DETAIL})
    errors = {".".join(map(printable, place)): text for place, text in reported}
    return Refused("invalid", " ".join(sentences), errors=errors)


def printable(value: object) -> str:
    """A caller's key or value, made short and safe to store and send back."""
    text = str(value)
    text = text if len(text) <= 100 else text[:100] + "…"
    return text if text.isprintable() else repr(text)[1:-1]


def _words(place: Place, fields: Mapping[str, Field]) -> str:
    words = []
    for part in place:
        if isinstance(part, int):
            words.append(_("row %(number)d") % {"number": part})
        else:
            field = fields.get(part)
            words.append(field.title if field else printable(part))
            fields = field.fields if field else {}
    return ", ".join(words)
