"""The parts of a form as its templates see them: an Entry for each field and cell, a Row for each row of a List."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.forms.utils import flatatt
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from workflows.attachments.models import Attachment
from workflows.core.graph import DATED, NUMERIC, Field, FieldType
from workflows.runtime import display

# Past this many options a cell suggests as you type: a thousand rows would each repeat the whole list.
_OPTIONS_IN_A_CELL = 25
_COLUMNS_IN_A_TABLE = 6


@dataclass(slots=True, eq=False)
class Entry:
    field: Field
    # The input's name and id. A row's part in it is a key that stays when other rows go.
    name: str
    # The title, after those of the lists and rows around it.
    place: str
    in_row: bool
    initial: Any = None
    # Whether it is of a request or a row that exists already.
    existing: bool = False
    # What the input held at first, and what it holds now.
    shown: str = ""
    text: str = ""
    value: Any = None
    error: str = ""
    file: Attachment | None = None
    rows: list[Row] = dataclasses.field(default_factory=list)
    # What a script copies to add a row. Its key stands in for the new one.
    spare: Row | None = None
    next_key: int = 0
    focused: bool = False

    @property
    def touched(self) -> bool:
        return _lines(self.text) != _lines(self.shown)

    @property
    def blank(self) -> bool:
        return not self.text.strip() and not self.error and all(row.blank for row in self.rows)

    @property
    def widget(self) -> str:
        kind = self.field.type
        if kind is FieldType.BOOLEAN:
            # A box cannot tell "no" from "not answered".
            if not self.field.required and not (self.existing and self.initial is None):
                return "checkbox"
            return "select" if self.in_row else "radios"
        if kind is FieldType.CHOICE:
            return "suggest" if self.in_row and len(self.field.options) > _OPTIONS_IN_A_CELL else "select"
        return "textarea" if kind in (FieldType.LONG_TEXT, FieldType.JSON) else kind.lower()

    @property
    def options(self) -> list[tuple[str, str]]:
        if self.field.type is FieldType.BOOLEAN:
            return [("true", _("Yes")), ("false", _("No"))]
        # A value that the workflow no longer offers stays until somebody picks another.
        return [(option, option) for option in dict.fromkeys((*self.field.options, self.shown)) if option]

    @property
    def column(self) -> str:
        """The same for this cell in every row."""
        return re.sub(r"\.(\d+|__\d+__)(?=\.)", "", self.name)

    @property
    def numeric(self) -> bool:
        return self.field.type in NUMERIC

    @property
    def inputmode(self) -> str:
        if self.field.type is FieldType.EMAIL:
            return "email"
        # A phone's number pad has no minus.
        return "decimal" if self.numeric and self.field.min is not None and self.field.min >= 0 else ""

    @property
    def attributes(self) -> SafeString:
        """Those that every kind of input has."""
        helped = bool(self.help) and not self.in_row
        found = {
            "id": self.name,
            "aria-label": self.in_row and self.place,
            "aria-describedby": f"{self.name}-note" + (f" {self.name}-help" if helped else ""),
            "aria-required": self.field.required and self.widget != "file" and "true",
            "aria-invalid": bool(self.error) and "true",
            "inputmode": self.inputmode or False,
            "autofocus": self.focused,
        }
        return flatatt(found)

    @property
    def help(self) -> str:
        if self.field.type is not FieldType.DATE_TIME:
            return self.field.help
        zone = _("Time zone: %(zone)s.") % {"zone": timezone.get_current_timezone_name()}
        return f"{self.field.help} {zone}".strip()

    @property
    def reading(self) -> str:
        """How a typed number or date was understood, where that is not plain to see."""
        if self.error or self.field.type not in NUMERIC + DATED:
            return ""
        words = display.text(self.field, self.value)
        return "" if words in ("", self.text.strip()) else _("Read as %(value)s") % {"value": words}

    @property
    def tabular(self) -> bool:
        columns = self.field.fields.values()
        return len(columns) <= _COLUMNS_IN_A_TABLE and not any(column.fields for column in columns)

    @property
    def kept_rows(self) -> list[Row]:
        return [row for row in self.rows if row.existing or not row.blank]

    def walk(self) -> Iterator[Entry]:
        yield self
        for row in self.rows:
            for cell in row.cells:
                yield from cell.walk()


@dataclass(slots=True, eq=False)
class Row:
    key: str
    name: str
    place: str
    existing: bool
    cells: list[Entry]

    @property
    def blank(self) -> bool:
        return all(cell.blank for cell in self.cells)


def _lines(text: str) -> str:
    """A browser sends every kind of line end as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
