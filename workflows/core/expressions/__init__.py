"""Guards, `When` conditions and `Check`s: parsed once, then evaluated as closures. See docs/expressions.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workflows.core.expressions.evaluation import Test, compile_test
from workflows.core.expressions.paths import Path, Unanswerable
from workflows.core.expressions.syntax import ExpressionError, Parser, parse_path
from workflows.core.expressions.tree import (
    Aggregate,
    And,
    Compare,
    Condition,
    Contains,
    In,
    IsNull,
    Literal,
    Not,
    Operand,
    Or,
    Truth,
)
from workflows.core.expressions.values import to_moment, to_number
from workflows.core.limits import DEFAULT_LIMITS, Limits

__all__ = [
    "Aggregate",
    "And",
    "Compare",
    "Condition",
    "Contains",
    "Expression",
    "ExpressionError",
    "In",
    "IsNull",
    "Literal",
    "Not",
    "Operand",
    "Or",
    "Path",
    "Truth",
    "Unanswerable",
    "parse",
    "parse_path",
    "to_moment",
    "to_number",
]


@dataclass(frozen=True, slots=True)
class Expression:
    source: str
    tree: Condition = field(repr=False)
    # Each path that it reads, once, in the order written.
    paths: tuple[Path, ...] = field(repr=False)
    _test: Test = field(repr=False, compare=False)

    def holds(self, variables: Mapping[str, Any]) -> bool:
        """Raises Unanswerable rather than guess."""
        return self._test(variables)

    def __str__(self) -> str:
        return self.source


def parse(text: str, limits: Limits = DEFAULT_LIMITS) -> Expression:
    parser = Parser(text, limits)
    tree = parser.parse()
    return Expression(text, tree, tuple(dict.fromkeys(parser.paths)), compile_test(tree))
