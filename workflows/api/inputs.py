"""Request bodies. DRF would turn `"7"` into 7 and drop a misspelt key; here both are refused, with their place."""

from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from workflows import conf
from workflows.core.errors import Refused
from workflows.core.fields.problems import MAX_ERRORS, Place, refusal


class Text(serializers.CharField):
    """Text that may be left out, null or empty."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_blank": True, "allow_null": True, **options})


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "integer"}]})
class Key(serializers.CharField):
    """A name or an id, as text or as a whole number. It is read as text."""


@extend_schema_field({"type": "object", "additionalProperties": {}})
class Object(serializers.Field[Any, Any, Any, Any]):
    """Any JSON object, passed on as it is. It may be left out or null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_null": True, **options})

    def to_internal_value(self, data: Any) -> Any:
        return data

    def to_representation(self, value: Any) -> Any:
        return value


@extend_schema_field({})
class Anything(Object):
    """Any JSON value, passed on as it is."""


_KINDS: tuple[tuple[Any, tuple[type, ...], Any], ...] = (
    (Anything, (), ""),
    (Key, (str, int), gettext_lazy("Must be text or a whole number.")),
    (serializers.CharField | serializers.UUIDField, (str,), gettext_lazy("Must be text.")),
    (serializers.DateTimeField | serializers.DateField, (str,), gettext_lazy("Must be text.")),
    (serializers.BooleanField, (bool,), gettext_lazy("Must be true or false.")),
    (serializers.IntegerField, (int,), gettext_lazy("Must be a whole number.")),
    (serializers.DecimalField, (int, Decimal), gettext_lazy("Must be a number.")),
    (serializers.ListField | serializers.ListSerializer, (list,), gettext_lazy("Must be a list.")),
    (Object | serializers.DictField | serializers.Serializer, (dict,), gettext_lazy("Must be an object.")),
)


@cache
def _kind(field: type) -> tuple[tuple[type, ...], Any]:
    return next(((types, text) for classes, types, text in _KINDS if issubclass(field, classes)), ((), ""))


def _misfits(field: Any, value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    types, message = _kind(field.__class__)
    if value is None or not types:
        return
    if type(value) not in types:
        yield place, str(message)
    elif isinstance(field, serializers.Serializer):
        known = field.fields
        for key, item in value.items():
            if key in known:
                yield from _misfits(known[key], item, (*place, key))
            elif near := get_close_matches(key[:100], list(known), 1):
                yield (*place, key), _("Unknown key. Did you mean '%s'?") % near[0]
            else:
                yield (*place, key), _("Unknown key. The keys are: %s.") % (", ".join(known) or "-")
    elif type(value) is list:
        if len(value) > (most := field.max_length or conf.limits().batch_items):
            raise Refused("too_large", _("A batch holds at most {limit} items.").format(limit=most))
        for row, item in enumerate(value, 1):
            yield from _misfits(field.child, item, (*place, row))


def _messages(detail: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            step = () if key == "non_field_errors" else (key + 1 if isinstance(key, int) else key,)
            yield from _messages(inner, (*place, *step))
    elif all(isinstance(item, str) for item in detail):
        yield place, " ".join(detail)
    else:
        yield from _messages(dict(enumerate(detail)), place)


def invalid(detail: Any) -> Refused:
    """DRF's nested errors as a refusal, with rows counted from 1 as in all of Signoff's messages."""
    return refusal(dict(islice(_messages(detail, ()), MAX_ERRORS)))


@cache
def _shared(shape: "type[Input]") -> "Input":
    """Building a serializer's fields costs more than the engine's whole step. Validating leaves no state in them."""
    return shape()


class Input(serializers.Serializer[Any]):
    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise Refused("invalid", _("The body must be a JSON object."))
        shape = _shared(cls)
        if misfits := dict(islice(_misfits(shape, data, ()), MAX_ERRORS)):
            raise refusal(misfits)
        try:
            return dict(shape.run_validation(data))
        except serializers.ValidationError as error:
            raise invalid(error.detail) from None
