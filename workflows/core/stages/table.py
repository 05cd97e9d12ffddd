"""A stage list as its author typed it. Numbers are text, so that a wrong one can be shown again beside its message."""

from collections.abc import Collection
from enum import StrEnum
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from workflows.core.graph import FieldType

MOST_ROWS = 500
MOST_FIELDS = 40
MOST_CONDITIONS = 8


class Kind(StrEnum):
    NOBODY = ""
    MANAGER = "manager"
    SECOND_MANAGER = "second_manager"
    ROLE = "role"
    USER = "user"
    # Whoever a field names. Of several fields, the first that names somebody.
    FIELD = "field"


NAMED = (Kind.ROLE, Kind.USER, Kind.FIELD)


class Operator(StrEnum):
    IS = "is"
    IS_NOT = "is_not"
    OVER = "over"
    AT_LEAST = "at_least"
    UNDER = "under"
    AT_MOST = "at_most"
    ONE_OF = "one_of"
    NONE_OF = "none_of"
    CONTAINS = "contains"
    EMPTY = "empty"
    FILLED = "filled"


class Starters(StrEnum):
    EVERYONE = "everyone"
    ROLES = "roles"
    PERMITTED = "permitted"


class _Part(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Who(_Part, frozen=True):
    kind: Kind = Kind.NOBODY
    name: str = ""


class Condition(_Part, frozen=True):
    """Without a field, the value is an expression."""

    field: str = ""
    operator: Operator = Operator.IS
    value: str = ""


class Row(_Part, frozen=True):
    order: str
    who: Who
    # All of them must hold.
    conditions: tuple[Condition, ...] = ()
    title: str = ""

    @property
    def rank(self) -> int | None:
        return whole(self.order)


class Field(_Part, frozen=True):
    name: str = ""
    label: str = ""
    type: FieldType = FieldType.TEXT
    required: bool = False
    options: str = ""
    min: str = ""
    max: str = ""
    help: str = ""
    check: str = ""
    message: str = ""


class Settings(_Part, frozen=True):
    starters: Starters = Starters.EVERYONE
    starter_roles: str = ""
    # Stands in for a manager, or a field's person, who is missing or may not approve.
    fallback: Who = Who()
    # Is asked when no row applies.
    otherwise: Who = Who()
    send_back: bool = True
    distinct: bool = True
    deadline_days: str = ""
    remind_days: str = ""
    calendar: str = ""
    # Here the manager is the late approver's.
    escalate_to: Who = Who()


class Table(_Part, frozen=True):
    fields: tuple[Field, ...] = ()
    rows: tuple[Row, ...] = ()
    settings: Settings = Settings()

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)

    def with_person(self, names: Collection[str], new: str) -> "Table":
        """With `new` wherever it has a user of one of these names."""

        def swap(who: Who) -> Who:
            return Who(Kind.USER, new) if who.kind is Kind.USER and who.name.strip() in names else who

        people = {name: swap(getattr(self.settings, name)) for name in ("fallback", "otherwise", "escalate_to")}
        rows = tuple(replace(row, who=swap(row.who)) for row in self.rows)
        return replace(self, rows=rows, settings=replace(self.settings, **people))

    def stages(self) -> dict[int, list[tuple[int, Row]]]:
        """The rows, each with its position, by ascending order."""
        ranked = sorted(enumerate(self.rows), key=lambda entry: entry[1].rank or 0)
        return {rank: list(rows) for rank, rows in groupby(ranked, lambda entry: entry[1].rank or 0)}


# What a message is about: ("row", position), ("field", position), ("setting", name) or the whole table.
Spot = tuple[str, int | str]
WHOLE: Spot = ("table", "")


def whole(text: str) -> int | None:
    """A number from 1 to 9999."""
    return int(text) or None if text.isascii() and text.isdigit() and len(text) <= 4 else None


def listed(text: str) -> list[str]:
    return [part for each in text.split(",") if (part := each.strip())]
