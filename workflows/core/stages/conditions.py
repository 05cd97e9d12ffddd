"""From a row's picked conditions to an expression."""

from decimal import Decimal

from workflows.core import expressions
from workflows.core.graph import DATED, NUMERIC, FieldType
from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.stages.table import Condition, Field, Operator, Row, Table, listed

_TEXTS = (FieldType.TEXT, FieldType.LONG_TEXT, FieldType.EMAIL)
_ORDERS = {Operator.OVER: ">", Operator.AT_LEAST: ">=", Operator.UNDER: "<", Operator.AT_MOST: "<="}
_SYMBOLS = {Operator.IS: "==", Operator.IS_NOT: "!=", Operator.CONTAINS: "CONTAINS", **_ORDERS}
_LISTS = {Operator.ONE_OF: "IN", Operator.NONE_OF: "NOT IN"}
VALUELESS = {Operator.EMPTY: "IS NULL", Operator.FILLED: "IS NOT NULL"}


def expression(row: Row, table: Table, limits: Limits = DEFAULT_LIMITS) -> str:
    """Empty for a row that always applies. Raises ValueError, with what to correct."""
    parts = []
    for position, condition in enumerate(row.conditions):
        if not condition.field:
            parts.append(_raw(condition.value, limits, alone=len(row.conditions) == 1))
        elif field := table.field(condition.field):
            _check_operator(condition, field, row.conditions[:position])
            parts.append(_picked(condition, field))
        else:
            raise ValueError(_("There is no field “%(name)s”. Pick another.") % {"name": condition.field})
    return expressions.parse(" AND ".join(parts), limits).source


def _raw(text: str, limits: Limits, *, alone: bool) -> str:
    if not text:
        raise ValueError(_("A condition is empty. Pick a field, write an expression, or remove it."))
    # Parsed on its own, so that a stray bracket cannot take in the conditions beside it.
    expressions.parse(text, limits)
    return text if alone else f"({text})"


def _check_operator(condition: Condition, field: Field, before: tuple[Condition, ...]) -> None:
    operator, message = condition.operator, ""
    filled = field.required or any(c.field == field.name and c.operator is Operator.FILLED for c in before)
    if operator in _ORDERS and field.type not in NUMERIC + DATED:
        message = _("Only numbers and dates can be compared by size, and “%(field)s” is neither.")
    elif operator in _ORDERS and not filled:
        message = _("An empty “%(field)s” cannot be compared. Make it required, or first test that it is filled in.")
    elif operator is Operator.CONTAINS and field.type not in _TEXTS:
        message = _("“%(field)s” is no text, so it cannot contain one. Use “is”.")
    elif operator in _LISTS and field.type is FieldType.BOOLEAN:
        message = _("“%(field)s” is yes or no. Use “is”.")
    elif operator not in VALUELESS and not listed(condition.value):
        message = _("Give the value to compare “%(field)s” with.")
    if message:
        raise ValueError(message % {"field": field.label or field.name})


def _picked(condition: Condition, field: Field) -> str:
    operator, variable = condition.operator, f"@{field.name}"
    if operator in VALUELESS:
        return f"{variable} {VALUELESS[operator]}"
    if field.type is FieldType.BOOLEAN:
        # A box that was left empty counts as no, or leaving it out would skip the approvers for both answers.
        return f"{variable} {'==' if _yes(condition.value) == (operator is Operator.IS) else '!='} true"
    if operator not in _LISTS:
        return f"{variable} {_SYMBOLS[operator]} {_literal(condition.value, field)}"
    if field.type in NUMERIC and "," in condition.value.replace(", ", ""):
        raise ValueError(_("Put a comma and a space between numbers, and no separator in them: 1000, 2500.50."))
    return f"{variable} {_LISTS[operator]} ({', '.join(_literal(each, field) for each in listed(condition.value))})"


def _yes(text: str) -> bool:
    if text.casefold() in ("yes", "true", _("yes")):
        return True
    if text.casefold() in ("no", "false", _("no")):
        return False
    raise ValueError(_("“%(value)s” is not yes or no.") % {"value": text[:60]})


def _literal(text: str, field: Field) -> str:
    if field.type in NUMERIC:
        if len(text) > 60 or (number := expressions.to_number(text)) is None:
            raise ValueError(
                _("“%(value)s” is not a plain number. Write it as 1500 or 1500.50.") % {"value": text[:60]}
            )
        return f"{Decimal(number):f}"
    if field.type in DATED and expressions.to_moment(text) is None:
        raise ValueError(_("“%(value)s” is not a date. Write it as 2027-12-31.") % {"value": text[:60]})
    return "'" + text.replace("'", "''") + "'"
