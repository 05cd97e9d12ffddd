"""What a template is parsed into."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias


class TemplateError(ValueError):
    """A template cannot be parsed or rendered. The message is for its author."""


@dataclass(frozen=True, slots=True)
class Constant:
    value: Any


@dataclass(frozen=True, slots=True)
class Path:
    keys: tuple[str, ...]
    up: int = 0  # how many `../` lead it
    data: bool = False  # starts with `@`: the first key is index, key, first, last or root
    spread: bool = False  # a key after a list is read from each of its rows


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: tuple["Expression", ...]
    options: Mapping[str, "Expression"]


Expression: TypeAlias = Constant | Path | Call


@dataclass(frozen=True, slots=True)
class Output:
    expression: Expression
    raw: bool


@dataclass(frozen=True, slots=True)
class Branch:
    kind: str  # if, unless, each, with, or section for a bare `{{#name}}`
    subject: Expression
    include_zero: Expression
    body: list["Node"]


@dataclass(frozen=True, slots=True)
class Block:
    """The first branch that applies is rendered. An else-if chain is flat, so its length costs no depth."""

    branches: list[Branch]
    otherwise: list["Node"]


Node: TypeAlias = str | Output | Block
