"""A table's values: as they are stored, as they are compared, and as a workflow gets them.

A value is stored as text in one spelling for its type. An empty one is not stored, and matches nothing.
"""

import hashlib
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from workflows.core import jsontext
from workflows.directory import spellings, tabular
from workflows.directory.models import ColumnType
from workflows.directory.names import fold, storable

# A row's values by the id of their column, so that renaming a column touches no row.
Values = dict[int, str]

# No stored number is further from 1, and spelling out 1e999999999 would take all memory.
_MAX_EXPONENT = 400


def decode(data: str) -> Values:
    return {int(column): text for column, text in jsontext.loads(data).items()}


def read(kind: str, column: tabular.Column) -> list[str]:
    """Cells as people wrote them, in the stored spelling."""
    readers: dict[str, Callable[[], Sequence[Any]]] = {
        ColumnType.TEXT: column.texts,
        ColumnType.NUMBER: column.numbers,
        ColumnType.DATE: column.dates,
        ColumnType.BOOLEAN: column.booleans,
    }
    return ["" if value is None else tabular.as_text(value) for value in readers[kind]()]


def comparable(kind: str, value: Any) -> str:
    """What a stored text or a workflow's value is compared by in a column of this type. Empty equals nothing."""
    if value is None or isinstance(value, dict | list | tuple):
        return ""
    if kind == ColumnType.NUMBER or type(value) in (int, Decimal):
        try:
            number = Decimal(str(value) if isinstance(value, bool | float) else value)
        except (InvalidOperation, TypeError):
            return ""
        return spellings.plain(number) if number.is_finite() and abs(number.adjusted()) < _MAX_EXPONENT else ""
    text = str(value)
    return fold(text) if storable(text) else ""


def digest(compared: str) -> int:
    return int.from_bytes(hashlib.blake2b(compared.encode(), digest_size=8).digest(), signed=True)


def typed(kind: str, text: str | None) -> Any:
    """As in any context, a date stays ISO text."""
    if text is not None and kind == ColumnType.NUMBER:
        return Decimal(text) if "." in text else int(text)
    if text is not None and kind == ColumnType.BOOLEAN:
        return text == "true"
    return text
