"""From whatever a caller passes to the values that a context holds: str, int, Decimal, bool, None, list and dict."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

from workflows.core import jsontext
from workflows.core.characters import UNSTORABLE
from workflows.core.errors import Refused
from workflows.core.fields.problems import Place, Problems, refusal
from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, Limits

# On each side of the decimal point.
MAX_DIGITS = 64
_TOO_BIG = 10**MAX_DIGITS


def plain(value: object, limits: Limits = DEFAULT_LIMITS) -> Any:
    """A normalised copy of `value`. Raises Refused: `invalid` or `too_large`."""
    problems: Problems = {}
    copy = Normaliser(limits, problems).copy(value, ())
    if problems:
        raise refusal(problems)
    check_bytes(copy, limits)
    return copy


def check_size(context: object, limits: Limits = DEFAULT_LIMITS) -> None:
    """Refuses a context, already normalised, that has grown past the size or depth limit."""
    level = [context]
    for _depth in range(limits.context_depth):
        members = (item.values() if type(item) is dict else item if type(item) is list else () for item in level)
        level = [member for group in members for member in group if isinstance(member, (dict, list))]
        if not level:
            return check_bytes(context, limits)
        if len(level) > limits.context_bytes:
            raise too_big(limits)
    raise too_deep(limits)


def check_bytes(context: object, limits: Limits) -> None:
    if len(jsontext.encode(context)) > limits.context_bytes:
        raise too_big(limits)


def check_text(name: str, value: object, max_length: int) -> str:
    """`value`, if it is text that can be stored: a comment, a label or an id."""
    if not isinstance(value, str):
        raise refusal({(name,): _("Must be text.")})
    if len(value) > max_length:
        message = _("%(name)s is longer than the limit of %(limit)d characters.")
        raise Refused("too_large", message % {"name": name, "limit": max_length})
    try:
        return _text(value)
    except ValueError as error:
        raise refusal({(name,): str(error)}) from None


def too_big(limits: Limits) -> Refused:
    message = _("The data is larger than the limit of %(limit)d bytes (context_bytes).")
    return Refused("too_large", message % {"limit": limits.context_bytes})


def too_deep(limits: Limits) -> Refused:
    message = _("The data is nested deeper than the limit of %(limit)d levels (context_depth).")
    return Refused("too_large", message % {"limit": limits.context_depth})


class Normaliser:
    """Copies a value. A part that is refused is noted in `problems` and becomes None."""

    __slots__ = ("_limits", "_problems", "_room")

    def __init__(self, limits: Limits, problems: Problems) -> None:
        self._limits = limits
        self._problems = problems
        # Spent never faster than JSON would spend it, so that huge or self-repeating input stops early.
        self._room = limits.context_bytes

    def copy(self, value: object, place: Place) -> Any:
        try:
            if isinstance(value, str):
                self._spend(len(value))
                return _text(value)
            if type(value) is Decimal:
                return number(value)
            if isinstance(value, (list, tuple)):
                self._enter(len(value), place)
                return [self.copy(item, (*place, row)) for row, item in enumerate(value, 1)]
            if isinstance(value, (dict, Mapping)):
                return self._object(value, place)
            return _scalar(value)
        except ValueError as error:
            self._problems[place] = str(error)
            return None

    def _object(self, value: Mapping[Any, Any], place: Place) -> dict[str, Any]:
        self._enter(len(value), place)
        copy: dict[str, Any] = {}
        size = 0
        for key, item in value.items():
            if type(key) is not str or not key.isascii() or "\0" in key:
                if not isinstance(key, str):
                    raise ValueError(_("Keys must be text, not %(type)s.") % {"type": type(key).__name__})
                key = self.copy(key, (*place, key))
                if key is None:
                    continue
            else:
                size += len(key)
            # Most values are short ASCII text or whole numbers: spare them the calls.
            if type(item) is str and item.isascii() and len(item) < 1000 and "\0" not in item:
                size += len(item)
                copy[key] = item
            elif item is None or (type(item) is int and abs(item) < _TOO_BIG):
                copy[key] = item
            else:
                copy[key] = self.copy(item, (*place, key))
        self._spend(size)
        return copy

    def _enter(self, members: int, place: Place) -> None:
        if len(place) >= self._limits.context_depth:
            raise too_deep(self._limits)
        self._spend(2 * members)

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise too_big(self._limits)


def _text(value: str) -> str:
    if found := UNSTORABLE.search(value):
        if found[0] == "\0":
            raise ValueError(_("Must not contain a NUL character."))
        raise ValueError(_("Must be valid Unicode, but contains a lone surrogate."))
    # Unlike str(), this gives the text of a subclass, such as an enum's member, whatever its own __str__ says.
    return str.__str__(value)


def _scalar(value: object) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        if abs(value) >= _TOO_BIG:
            raise _too_many_digits()
        return int(value)
    if isinstance(value, (float, Decimal)):
        return number(Decimal(float.__repr__(value) if isinstance(value, float) else value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise ValueError(_("A value of type %(type)s cannot be stored.") % {"type": type(value).__name__})


def number(value: Decimal) -> Decimal:
    """`value` if it is finite and of a sane size, without a positive exponent or a minus on zero."""
    if not value.is_finite():
        raise ValueError(_("Must be a finite number."))
    text = str(value)
    if len(text) > MAX_DIGITS or "E" in text or "e" in text:
        if value.adjusted() >= MAX_DIGITS or int(value.as_tuple().exponent) < -MAX_DIGITS:
            raise _too_many_digits()
        value = Decimal(f"{value:f}")
    return value or value.copy_abs()


def _too_many_digits() -> ValueError:
    message = _("A number may have at most %(limit)d digits on each side of the point.")
    return ValueError(message % {"limit": MAX_DIGITS})
