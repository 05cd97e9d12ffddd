"""Telling which user a text means: a primary key or a username. Text that fits two different users means nobody."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import IntegerField, Model, Q

from workflows.directory.names import storable


def key(text: str, model: type[Model] | None = None) -> Any:
    """The primary key, by default a user's, that a text spells, or None. `007` and `+7` do not spell 7."""
    field = (model or get_user_model())._meta.pk
    if len(text) > 255 or not storable(text):
        return None
    if isinstance(field, IntegerField) and not text[-1:].isdigit():  # Most texts are names, and raising is slow.
        return None
    try:
        value = field.to_python(text)
    except ValidationError:
        return None
    if isinstance(value, UUID):
        return value if text.lower() in (str(value), value.hex) else None
    if isinstance(value, int) and abs(value) >= 2**63:
        return None
    return value if str(value) == text else None


def candidates(texts: Iterable[str]) -> Q:
    """A filter for every user whom one of the texts might mean."""
    names = [text for text in texts if storable(text)]
    keys = [value for value in map(key, names) if value is not None]
    return Q(pk__in=keys) | Q(**{f"{get_user_model().USERNAME_FIELD}__in": names})


def match(texts: Iterable[str], rows: Iterable[tuple[Any, str]]) -> dict[str, Any]:
    """The primary key for each text that means exactly one of the `(pk, username)` rows."""
    by_name = {username: pk for pk, username in rows}
    keys = set(by_name.values())
    found = {}
    for text in texts:
        meant = {key(text), by_name.get(text)} & keys
        if len(meant) == 1:
            found[text] = meant.pop()
    return found
