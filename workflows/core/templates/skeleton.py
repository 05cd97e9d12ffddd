"""A skeleton is the author's text with a HOLE for each printed value.

A destination reads its syntax from the skeleton alone, so no value has a say in where it, or any other value, stands.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

HOLE = "\0"  # refused in a template's source


@dataclass(frozen=True, slots=True)
class Printed:
    """A value in the output, still to be escaped."""

    value: Any
    text: str
    raw: bool


def fill(skeleton: str, values: Iterator[Printed], encode: Callable[[str], str]) -> str:
    """Takes one of `values` for each hole."""
    first, *rest = skeleton.split(HOLE)
    return first + "".join([encode(next(values).text) + text for text in rest])
