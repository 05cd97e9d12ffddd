"""Writes rows without the ORM's cost per statement."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from workflows.core import jsontext
from workflows.prepared import Reader, spell


class Shape(NamedTuple):
    """A write, as SQL for one row's values. PostgreSQL has it also for many rows in one JSON text, and for one row
    that is written only if the first write of the same statement found its row."""

    one: str
    many: str = ""
    columns: tuple[str, ...] = ()
    following: str = ""


Statement = tuple[Shape, Sequence[Any]]


def insert(table: str, columns: str) -> Shape:
    names = tuple(columns.split(", "))
    head = f"INSERT INTO {table} ({columns})"
    many = f"{head} SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
    places = ", ".join(["%s"] * len(names))
    return Shape(f"{head} VALUES ({places})", many, names, f"{head} SELECT {places} FROM w0")


def where(sql: str) -> Shape:
    """An UPDATE or DELETE that ends in its conditions, joined by AND."""
    return Shape(sql, following=f"{sql} AND EXISTS (SELECT FROM w0)")


def update(table: str, columns: str) -> Shape:
    """Its last value is the row's id."""
    names = columns.split(", ")
    one = f"UPDATE {table} SET {', '.join(f'{name} = %s' for name in names)} WHERE id = %s"
    source = f"json_populate_recordset(NULL::{table}, %s) AS new WHERE {table}.id = new.id"
    many = f"UPDATE {table} SET {', '.join(f'{name} = new.{name}' for name in names)} FROM {source}"
    return where(one)._replace(many=many, columns=(*names, "id"))


# Past this many statements, joining them would fill the server's cache with shapes that never come again.
_JOINED = 12


class Database(Reader):
    def __init__(self) -> None:
        super().__init__()
        # What calls like this one ask about people, and the answers that came with the first read.
        self.habit: dict[str, str] = {}
        self.foreseen: dict[tuple[int, str, str], Any] = {}

    def is_one_statement(self, statements: Sequence[Statement]) -> bool:
        return self.postgresql and len(statements) <= _JOINED

    def write(self, statements: Sequence[Statement]) -> None:
        """No two statements may touch the same row, and none may depend on another: their order is not kept."""
        with self as cursor:
            if self.is_one_statement(statements):
                sql = spell(tuple([shape.one for shape, _values in statements]), True)
                cursor.execute(sql, [value for _shape, values in statements for value in values])
                return
            grouped: dict[Shape, list[Sequence[Any]]] = defaultdict(list)
            for shape, values in statements:
                grouped[shape].append(values)
            for shape, rows in grouped.items():
                if self.postgresql and shape.many:
                    text = jsontext.dumps([dict(zip(shape.columns, row, strict=True)) for row in rows])
                    # Not prepared: a plan that was made while the table was small would go on reading all of it.
                    cursor.execute(spell((shape.many,), True), [text], prepare=False)
                else:
                    cursor.executemany(spell((shape.one,), self.postgresql), rows)

    def write_if_unchanged(self, statements: Sequence[Statement], stamp: str) -> bool:
        """All in one statement, or nothing. The first updates the row that had this stamp, and the last inserts one."""
        (first, own), *rest = statements
        sql = spell((f"{first.one} AND xmin = %s RETURNING 1", *[shape.following for shape, _values in rest]), True)
        with self as cursor:
            cursor.execute(sql, [*own, stamp, *[value for _shape, row in rest for value in row]])
        return bool(cursor.rowcount)

    def moment(self, value: datetime | None) -> Any:
        return value if self.postgresql else self.connection.ops.adapt_datetimefield_value(value)
