"""The table that the editor's form holds, and what its buttons do to it.

The whole table travels in one hidden input, and the visible inputs are laid over it. So a long table can show most of
its rows as text, and stay below Django's limit on the number of inputs.
"""

import re
from typing import Any, NamedTuple

import msgspec
from django.core.exceptions import BadRequest
from django.http import QueryDict
from django.utils.text import slugify
from msgspec.structs import replace

from workflows.core.graph import NUMERIC
from workflows.core.stages import checks
from workflows.core.stages.conditions import VALUELESS
from workflows.core.stages.table import NAMED, Condition, Field, Kind, Operator, Row, Table, Who

_BUTTON = re.compile(r"([a-z_]+)(?::([0-9]{1,4}))?(?::([0-9]{1,4}))?")


class Edit(NamedTuple):
    table: Table
    # The position of the row that is being worked on.
    row: int | None = None
    # The id of the control at which the person goes on.
    focus: str = ""


def table(data: QueryDict) -> Table:
    try:
        before = msgspec.json.decode(data.get("table", "").encode(errors="replace"), type=Table)
        if message := checks.too_large(before):
            raise BadRequest(message)
        typed = msgspec.convert(_overlaid(before, "t", data), Table)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise BadRequest(str(error)) from None
    return replace(typed, fields=tuple(map(_named, typed.fields)))


def _overlaid(part: Any, name: str, data: QueryDict) -> Any:
    """An input's name is its path, such as `t-rows-0-who-name`."""
    if isinstance(part, tuple):
        return [_overlaid(each, f"{name}-{position}", data) for position, each in enumerate(part)]
    if isinstance(part, msgspec.Struct):
        values = {key: _overlaid(each, f"{name}-{key}", data) for key, each in msgspec.structs.asdict(part).items()}
        # What the page hides must not count.
        if isinstance(part, Who) and values["kind"] not in NAMED:
            values["name"] = ""
        if isinstance(part, Condition) and values["field"] and values["operator"] in VALUELESS:
            values["value"] = ""
        if isinstance(part, Field) and values["type"] != "Choice":
            values["options"] = ""
        return values
    if (typed := data.get(name)) is None:
        return part
    return bool(typed) if isinstance(part, bool) else typed.strip().encode(errors="replace").decode()


def _named(field: Field) -> Field:
    return field if field.name else replace(field, name=slugify(field.label, allow_unicode=True).replace("-", "_"))


def press(before: Table, button: str) -> Edit:
    """A button's value is its verb, then the positions of its row or field and of its condition: `drop:2:0`."""
    found = _BUTTON.fullmatch(button)
    verb, at, inner = (found[1], int(found[2] or 0), int(found[3] or 0)) if found else ("", 0, 0)
    rows, fields, focus = list(before.rows), list(before.fields), ""
    row = None
    if verb == "add_field":
        focus = f"t-fields-{len(fields)}-label"
        fields.append(Field())
    elif verb == "remove_field":
        del fields[at : at + 1]
        focus = "add-field"
    elif verb == "add_row":
        row, focus = len(rows), "who-kind"
        rows.append(Row(str(max((each.rank or 0 for each in rows), default=0) + 1), Who(Kind.ROLE)))
    elif verb == "remove_row":
        del rows[at : at + 1]
        focus = "add-row"
    elif at < len(rows) and verb in ("up", "down"):
        row, focus = min(max(at + (1 if verb == "down" else -1), 0), len(rows) - 1), verb
        # The orders stay where they are, and the approvers change places.
        rows[at], rows[row] = replace(rows[row], order=rows[at].order), replace(rows[at], order=rows[row].order)
    elif at < len(rows) and verb in ("edit", "add_condition", "remove_condition"):
        row, focus, conditions = at, "order", list(rows[at].conditions)
        if verb == "add_condition":
            focus = f"conditions-{len(conditions)}-field"
            conditions.append(_likely_condition(before))
        elif verb == "remove_condition":
            del conditions[inner : inner + 1]
            focus = "add-condition"
        rows[at] = replace(rows[at], conditions=tuple(conditions))
    ranked = sorted(range(len(rows)), key=lambda position: (rows[position].rank is None, rows[position].rank))
    after = replace(before, fields=tuple(fields), rows=tuple(rows[position] for position in ranked))
    if checks.too_large(after):
        return Edit(before)
    if row is None:
        return Edit(after, None, focus)
    return Edit(after, ranked.index(row), f"t-rows-{ranked.index(row)}-{focus}")


def _likely_condition(table: Table) -> Condition:
    if number := next((field for field in table.fields if field.type in NUMERIC), None):
        return Condition(number.name, Operator.OVER)
    return Condition(table.fields[-1].name if table.fields else "")
