"""What the templates need to show a table, as text or as inputs."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec
from django.contrib.auth import get_user_model
from django.utils.translation import gettext as _

from workflows.core.graph import FieldType
from workflows.core.stages import wording
from workflows.core.stages.table import (
    MOST_CONDITIONS,
    MOST_FIELDS,
    MOST_ROWS,
    Field,
    Kind,
    Spot,
    Starters,
    Table,
    listed,
)
from workflows.definitions.grants import roles_in
from workflows.directory import access
from workflows.directory.models import Calendar

# Of a longer table, one row at a time has inputs.
OPEN_ROWS = 15
_SUGGESTIONS = 1000

# Its place, its level and its message.
Remark = tuple[Spot, str, str]


def text(table: Table, remarks: Iterable[Remark] = ()) -> dict[str, Any]:
    said: defaultdict[Spot, list[tuple[str, str]]] = defaultdict(list)
    for spot, level, message in remarks:
        said[spot].append((level, message))
    settings = table.settings
    rows = [
        {
            "row": row,
            "id": f"t-rows-{position}",
            "who": wording.approver(row.who),
            "when": wording.when(row, table),
            "remarks": said["row", position],
            "together": position > 0 and row.rank == table.rows[position - 1].rank,
            "full": len(row.conditions) >= MOST_CONDITIONS,
        }
        for position, row in enumerate(table.rows)
    ]
    return {
        "rows": rows,
        "fields": [(field, f"t-fields-{n}", said["field", n]) for n, field in enumerate(table.fields)],
        "settings": settings,
        "otherwise": settings.otherwise.kind and wording.approver(settings.otherwise),
        "fallback": settings.fallback.kind and wording.approver(settings.fallback),
        "table_remarks": said["table", ""],
        "setting_remarks": {name: found for (kind, name), found in said.items() if kind == "setting"},
        "errors": sum(level == "error" for found in said.values() for level, _message in found),
    }


def inputs(table: Table, company_id: int, open_row: int | None) -> dict[str, Any]:
    kinds = {
        Kind.MANAGER: _("Manager"),
        Kind.SECOND_MANAGER: _("Manager's manager"),
        Kind.ROLE: _("Role"),
        Kind.USER: _("User"),
        Kind.FIELD: _("Person in a field"),
    }
    named = [(kind, kinds[kind]) for kind in (Kind.ROLE, Kind.USER)]
    titles = {field.name: field.label or field.name for field in table.fields if field.name}
    # A condition on a field that is gone must not silently become one on another.
    lost = {each.field: each.field for row in table.rows for each in row.conditions if each.field not in titles}
    username = get_user_model().USERNAME_FIELD
    suggestions = {
        "role": roles_in(company_id).order_by("name").values_list("name", flat=True)[:_SUGGESTIONS],
        "user": access.people(company_id).order_by(username).values_list(username, flat=True)[:_SUGGESTIONS],
        "field": [field.name for field in table.fields if field.type is FieldType.USER],
        "calendar": Calendar.objects.filter(company=company_id).values_list("name", flat=True),
    }
    return {
        "state": msgspec.json.encode(table).decode(),
        "open_rows": range(len(table.rows)) if len(table.rows) <= OPEN_ROWS else [open_row],
        "rows_full": len(table.rows) >= MOST_ROWS,
        "fields_full": len(table.fields) >= MOST_FIELDS,
        "suggestions": suggestions | {f"values-{field.name}": _values(field) for field in table.fields},
        "choices": {
            "approver": kinds.items(),
            "otherwise": [("", _("Nobody: every request needs a row")), *kinds.items()],
            "fallback": [("", _("Nobody: tell an administrator")), *named, (Kind.MANAGER, _("Requester's manager"))],
            "escalate_to": [("", _("Nobody")), (Kind.MANAGER, _("The approver's manager")), *named],
            "field": (titles | lost | {"": _("An expression")}).items(),
            "operator": wording.operators().items(),
            "type": _types().items(),
            "starters": [
                (Starters.EVERYONE, _("Everyone")),
                (Starters.ROLES, _("These roles")),
                (Starters.PERMITTED, _("Those with the start permission")),
            ],
        },
    }


def _values(field: Field) -> list[str]:
    return [_("yes"), _("no")] if field.type is FieldType.BOOLEAN else listed(field.options)


def _types() -> dict[FieldType, str]:
    return {
        FieldType.TEXT: _("Text"),
        FieldType.LONG_TEXT: _("Long text"),
        FieldType.DECIMAL: _("Amount"),
        FieldType.INTEGER: _("Whole number"),
        FieldType.CHOICE: _("Choice"),
        FieldType.BOOLEAN: _("Yes or no"),
        FieldType.DATE: _("Date"),
        FieldType.DATE_TIME: _("Date and time"),
        FieldType.EMAIL: _("E-mail address"),
        FieldType.USER: _("Person"),
        FieldType.FILE: _("File"),
    }
