"""Reading a dotted path from the variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workflows.core.i18n import gettext as _


class Unanswerable(Exception):
    """An expression has no safe answer for these values.

    `variable` is the dotted name without its `@`. `empty` says that the cause is a null.
    """

    def __init__(self, variable: str, message: str, empty: bool = False) -> None:
        super().__init__(variable, message, empty)
        self.variable = variable
        self.message = message
        self.empty = empty

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, slots=True)
class Path:
    parts: tuple[str, ...]
    # As written, with or without its `@`.
    source: str = field(default="", compare=False)

    @property
    def root(self) -> str:
        return self.parts[0]

    @property
    def name(self) -> str:
        return ".".join(self.parts)

    def __str__(self) -> str:
        return f"@{self.name}"

    def read(self, variables: Mapping[str, Any]) -> Any:
        """A path through lists gives one flat list; a path through null gives null."""
        parts = self.parts
        try:
            value = variables[parts[0]]
            return value if len(parts) == 1 else _descend(value, parts[1:], strict=True)
        except KeyError:
            raise Unanswerable(self.name, _("%(variable)s is not in the context.") % {"variable": self}) from None

    def get(self, variables: Mapping[str, Any]) -> Any:
        """As `read`, but an absent key is null."""
        try:
            value = variables[self.parts[0]]
        except KeyError:
            return None
        return _descend(value, self.parts[1:], strict=False)


def _descend(value: Any, parts: tuple[str, ...], strict: bool) -> Any:
    for index, part in enumerate(parts):
        if isinstance(value, dict):
            value = value[part] if strict else value.get(part)
        elif isinstance(value, list):
            rest = parts[index:]
            found: list[Any] = []
            for row in value:
                item = _descend(row, rest, strict)
                if isinstance(item, list):
                    found += item
                else:
                    found.append(item)
            return found
        elif value is None or not strict:
            return None
        else:
            raise KeyError(part)
    return value
