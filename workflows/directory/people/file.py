"""The rows of a people file."""

import re
from dataclasses import dataclass
from typing import Any

from django.contrib.auth import get_user_model
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import tabular
from workflows.directory.names import fold

COLUMNS = ("username", "email", "name", "company", "roles", "manager", "approval_limit")
ALIASES = {
    "user_name": "username",
    "e_mail": "email",
    "email_address": "email",
    "e_mail_address": "email",
    "full_name": "name",
    "role": "roles",
    "approvallimit": "approval_limit",
}


@dataclass(frozen=True)
class Person:
    """`account` has the user's fields that the row fills; `place`, the membership's that the file has columns for."""

    row: int
    username: str
    company: str
    account: dict[str, str]
    place: dict[str, Any]


def read(content: bytes) -> tuple[list[Person], list[str]]:
    """The people, and the names of the columns that mean nothing here."""
    sheet = tabular.read(content, COLUMNS, ALIASES)
    if "username" not in sheet.columns:
        raise Refused("invalid", _("The file has no username column. Its headings can be: %s.") % ", ".join(COLUMNS))
    columns: dict[str, list[Any]] = {
        name: column.numbers() if name == "approval_limit" else column.texts()
        for name, column in sheet.columns.items()
        if name in COLUMNS
    }
    people = [
        _person(row, {name: values[index] for name, values in columns.items()}) for index, row in enumerate(sheet.rows)
    ]
    return people, [name for name in sheet.columns if name not in COLUMNS]


def _person(row: int, cells: dict[str, Any]) -> Person:
    model = get_user_model()
    account = {}
    if cells.get("email"):
        account[model.get_email_field_name()] = cells["email"]
    if name := " ".join(cells.get("name", "").split()):
        first, _space, last = name.partition(" ")
        account |= {"first_name": first, "last_name": last, "name": name, "full_name": name}
    # A host's user may have any of these fields. Its username, which may be the address, is never changed.
    fields = {each.name for each in model._meta.fields} - {model.USERNAME_FIELD}
    place: dict[str, Any] = {name: cells[name] for name in ("manager", "approval_limit") if name in cells}
    if "roles" in cells:
        names = (" ".join(name.split()) for name in re.split(r"[|,;\n]", cells["roles"]))
        place["roles"] = list({fold(name): name for name in names if name}.values())
    return Person(
        row=row,
        username=model.normalize_username(cells["username"]),
        company=" ".join(cells.get("company", "").split()),
        account={name: value for name, value in account.items() if name in fields},
        place=place,
    )
