"""What an expression parses to. Every negative form (`!=`, `NOT IN`, `IS NOT NULL`) is a Not around the positive."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

from workflows.core.expressions.paths import Path


@dataclass(frozen=True, slots=True)
class Literal:
    value: bool | int | Decimal | str


@dataclass(frozen=True, slots=True)
class Aggregate:
    function: str  # SUM or COUNT
    path: Path


Operand = Literal | Path | Aggregate


@dataclass(frozen=True, slots=True)
class Compare:
    operator: str  # ==, <, <=, > or >=
    left: Operand
    right: Operand


@dataclass(frozen=True, slots=True)
class In:
    operand: Operand
    options: tuple[Operand, ...]


@dataclass(frozen=True, slots=True)
class Contains:
    whole: Operand
    part: Operand


@dataclass(frozen=True, slots=True)
class IsNull:
    operand: Operand


@dataclass(frozen=True, slots=True)
class Truth:
    """An operand that stands alone. The empty expression is `Truth(Literal(True))`."""

    operand: Operand


@dataclass(frozen=True, slots=True)
class Not:
    condition: Condition


@dataclass(frozen=True, slots=True)
class And:
    conditions: tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Or:
    conditions: tuple[Condition, ...]


Condition = Compare | In | Contains | IsNull | Truth | Not | And | Or
