"""What keeps a table from becoming XML that says the same. All else is found in the XML, by the publish checks."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.stages import conditions
from workflows.core.stages.table import (
    MOST_CONDITIONS,
    MOST_FIELDS,
    MOST_ROWS,
    NAMED,
    WHOLE,
    Kind,
    Row,
    Settings,
    Spot,
    Starters,
    Table,
    Who,
    listed,
    whole,
)

_NOT_IN_A_LINE = re.compile("[\x00-\x1f\ud800-\udfff\ufffd-\uffff]")
_is_name = re.compile(r"[^\W\d]\w*").fullmatch


def too_large(table: Table) -> str:
    conditions = max((len(row.conditions) for row in table.rows), default=0)
    if len(table.rows) <= MOST_ROWS and len(table.fields) <= MOST_FIELDS and conditions <= MOST_CONDITIONS:
        return ""
    message = _("A stage list has at most %(rows)d rows, %(conditions)d conditions in a row, and %(fields)d fields.")
    return message % {"rows": MOST_ROWS, "conditions": MOST_CONDITIONS, "fields": MOST_FIELDS}


def problems(table: Table, limits: Limits = DEFAULT_LIMITS) -> list[tuple[Spot, str]]:
    if message := too_large(table):
        return [(WHOLE, message)]
    found: list[tuple[Spot, str]] = [] if table.rows else [(WHOLE, _("Add a row: somebody has to approve."))]
    parts: dict[Spot, Any] = {("field", position): field for position, field in enumerate(table.fields)}
    parts |= {("row", position): row for position, row in enumerate(table.rows)}
    parts |= {("setting", name): getattr(table.settings, name) for name in Settings.__struct_fields__}
    found += [(spot, _("This holds a character that cannot be saved.")) for spot in parts if _garbled(parts[spot])]
    for position, field in enumerate(table.fields):
        if not _is_name(field.name):
            found.append((("field", position), _("Give the field a name of letters, digits and _, no digit first.")))
    for position, row in enumerate(table.rows):
        found += [(("row", position), message) for message in _row(row, table, limits)]
    return found + [(("setting", name), message) for name, message in _settings(table.settings)]


def _garbled(part: Any) -> bool:
    if isinstance(part, Struct | tuple):
        return any(map(_garbled, astuple(part) if isinstance(part, Struct) else part))
    return isinstance(part, str) and bool(_NOT_IN_A_LINE.search(part))


def _row(row: Row, table: Table, limits: Limits) -> Iterator[str]:
    if row.rank is None:
        yield _("The order is a whole number from 1 to 9999.")
    if row.who.kind is Kind.NOBODY or (row.who.kind in NAMED and not listed(row.who.name)):
        yield _("Say who approves.")
    elif row.who.kind is Kind.FIELD and not all(map(_is_name, listed(row.who.name))):
        yield _("Give the name of the field that holds the approver, such as owner.")
    elif table.settings.distinct and (twin := next((each for each in table.rows if _asked_twice(each, row)), None)):
        message = _("The same person approves at order %(order)s, and nobody may approve at two stages.")
        yield message % {"order": twin.order}
    try:
        conditions.expression(row, table, limits)
    except ValueError as error:
        yield str(error)


def _asked_twice(first: Row, second: Row) -> bool:
    """Only where that is plain to see. Otherwise the request that meets both rows raises an incident."""
    if first.who != second.who or first.who.kind is Kind.ROLE or not 0 < (first.rank or 0) < (second.rank or 0):
        return False
    return set(first.conditions) <= set(second.conditions) or set(second.conditions) <= set(first.conditions)


def _settings(settings: Settings) -> Iterator[tuple[str, str]]:
    if settings.starters is Starters.ROLES and not listed(settings.starter_roles):
        yield "starter_roles", _("Name the roles that may start it.")
    for name in ("fallback", "otherwise", "escalate_to"):
        who: Who = getattr(settings, name)
        if who.kind in NAMED and not listed(who.name):
            yield name, _("Say who is meant.")
        elif name != "otherwise" and (who.kind in (Kind.FIELD, Kind.SECOND_MANAGER) or re.search("[,;]", who.name)):
            yield name, _("Name one role or one person, without a comma or semicolon.")
    for name in ("deadline_days", "remind_days"):
        if getattr(settings, name) and not whole(getattr(settings, name)):
            yield name, _("Give a whole number of days, from 1 to 9999.")
    if not settings.deadline_days and (settings.remind_days or settings.calendar or settings.escalate_to.kind):
        yield "deadline_days", _("A reminder, a calendar or an escalation needs a deadline.")
