"""Whether two parts of a definition mean the same, however they are spelled and wherever they stand in the file."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from workflows.core.expressions import Expression
from workflows.core.graph import Rule


def meaning(part: Any, *without: str) -> Any:
    """A value that is equal for equal meanings. `without` names attributes of `part` itself to leave out."""
    if isinstance(part, Expression):
        return meaning(part.tree)
    if isinstance(part, Rule) and part.path:
        without = (*without, "value")
    if is_dataclass(part):
        names = [f.name for f in fields(part) if f.compare and f.name not in ("line", *without)]
        return type(part).__name__, *(meaning(getattr(part, name)) for name in names)
    if isinstance(part, Mapping):
        return frozenset((key, meaning(value)) for key, value in part.items())
    if isinstance(part, tuple | list):
        return tuple(map(meaning, part))
    # To Python, true is 1.
    return (part,) if isinstance(part, bool) else part


def same(first: Any, second: Any, *without: str) -> bool:
    return bool(meaning(first, *without) == meaning(second, *without))
