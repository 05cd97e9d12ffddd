"""Whether two parts of a definition mean the same, however they are spelled and wherever they stand in the file."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from workflows.core.expressions import Expression
from workflows.core.graph import Rule


@cache
def _attributes(kind: type) -> list[str] | None:
    return [f.name for f in fields(kind) if f.compare and f.name != "line"] if is_dataclass(kind) else None


def meaning(part: Any, *without: str) -> Any:
    """A value that is equal for equal meanings. `without` names attributes of `part` itself to leave out."""
    if part is None or isinstance(part, str):
        return part
    if isinstance(part, Expression):
        return meaning(part.tree)
    if isinstance(part, Rule) and part.path:
        without = (*without, "value")
    if (names := _attributes(part.__class__)) is not None:
        return part.__class__, *[meaning(getattr(part, name)) for name in names if name not in without]
    if isinstance(part, Mapping):
        return frozenset((key, meaning(value)) for key, value in part.items())
    if isinstance(part, tuple | list):
        return tuple(map(meaning, part))
    # To Python, true is 1.
    return (part,) if isinstance(part, bool) else part


def same(first: Any, second: Any, *without: str) -> bool:
    return first is second or bool(meaning(first, *without) == meaning(second, *without))
