"""A table's parts in the reader's words."""

from decimal import Decimal

from workflows.core.expressions import to_number
from workflows.core.graph import NUMERIC
from workflows.core.i18n import gettext as _
from workflows.core.stages.conditions import VALUELESS
from workflows.core.stages.table import Condition, Kind, Operator, Row, Table, Who


def operators() -> dict[Operator, str]:
    return {
        Operator.IS: _("is"),
        Operator.IS_NOT: _("is not"),
        Operator.OVER: _("is over"),
        Operator.AT_LEAST: _("is at least"),
        Operator.UNDER: _("is under"),
        Operator.AT_MOST: _("is at most"),
        Operator.ONE_OF: _("is one of"),
        Operator.NONE_OF: _("is none of"),
        Operator.CONTAINS: _("contains"),
        Operator.EMPTY: _("is empty"),
        Operator.FILLED: _("is filled in"),
    }


def approver(who: Who) -> str:
    return {
        Kind.NOBODY: _("nobody"),
        Kind.MANAGER: _("the requester's manager"),
        Kind.SECOND_MANAGER: _("the manager's manager"),
        Kind.ROLE: _("someone in %(name)s"),
        Kind.USER: _("the user %(name)s"),
        Kind.FIELD: _("the person in the field %(name)s"),
    }[who.kind] % {"name": who.name}


def amount(number: Decimal | int) -> str:
    return f"{Decimal(number):,f}"


def when(row: Row, table: Table) -> str:
    return _(" and ").join(_condition(each, table) for each in row.conditions) or _("Always")


def _condition(condition: Condition, table: Table) -> str:
    if not condition.field:
        return f"({condition.value})"
    field, value = table.field(condition.field), "" if condition.operator in VALUELESS else condition.value
    if field and field.type in NUMERIC and (number := to_number(value)) is not None:
        value = amount(number)
    return f"{(field and field.label) or condition.field} {operators()[condition.operator]} {value}".rstrip()
