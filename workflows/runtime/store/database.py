"""Runs SQL without the ORM's cost per statement, in Django's connection and transaction."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

from workflows.core import jsontext


class Shape(NamedTuple):
    """A write, as SQL for one row's values and, for PostgreSQL, as SQL for many rows in one JSON text."""

    one: str
    many: str = ""
    columns: tuple[str, ...] = ()


Statement = tuple[Shape, Sequence[Any]]


def insert(table: str, columns: str) -> Shape:
    names = tuple(columns.split(", "))
    head = f"INSERT INTO {table} ({columns})"
    many = f"{head} SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
    return Shape(f"{head} VALUES ({', '.join(['%s'] * len(names))})", many, names)


def update(table: str, columns: str) -> Shape:
    """Its last value is the row's id."""
    names = columns.split(", ")
    one = f"UPDATE {table} SET {', '.join(f'{name} = %s' for name in names)} WHERE id = %s"
    source = f"json_populate_recordset(NULL::{table}, %s) AS new WHERE {table}.id = new.id"
    return Shape(one, f"UPDATE {table} SET {', '.join(f'{n} = new.{n}' for n in names)} FROM {source}", (*names, "id"))


# Past this many statements, joining them would fill the server's cache with shapes that never come again.
_JOINED = 12


class Database:
    """One call's hold on the connection."""

    def __init__(self) -> None:
        self.connection = connections[DEFAULT_DB_ALIAS]
        self.postgresql = self.connection.vendor == "postgresql"
        self._cursor: Any = None

    def _open(self) -> Any:
        connection = self.connection
        connection.validate_no_broken_transaction()
        if self._cursor is None:
            connection.close_if_health_check_failed()
            connection.ensure_connection()
            raw = connection.connection
            # Django's cursor binds on the client, and so can never use a prepared statement.
            self._cursor = psycopg.RawCursor(raw) if self.postgresql else raw.cursor()
        return self._cursor

    def rows(self, sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
        with self.connection.wrap_database_errors:
            return self._open().execute(_spell((sql,), self.postgresql), parameters).fetchall()  # type: ignore[no-any-return]

    def is_one_statement(self, statements: Sequence[Statement]) -> bool:
        return self.postgresql and len(statements) <= _JOINED

    def write(self, statements: Sequence[Statement]) -> None:
        """No two statements may touch the same row, and none may depend on another: their order is not kept."""
        with self.connection.wrap_database_errors:
            cursor = self._open()
            if self.is_one_statement(statements):
                sql = _spell(tuple([shape.one for shape, _values in statements]), True)
                cursor.execute(sql, [value for _shape, values in statements for value in values])
                return
            grouped: dict[Shape, list[Sequence[Any]]] = defaultdict(list)
            for shape, values in statements:
                grouped[shape].append(values)
            for shape, rows in grouped.items():
                if self.postgresql and shape.many:
                    text = jsontext.dumps([dict(zip(shape.columns, row, strict=True)) for row in rows])
                    # Not prepared: a plan that was made while the table was small would go on reading all of it.
                    cursor.execute(_spell((shape.many,), True), [text], prepare=False)
                else:
                    cursor.executemany(_spell((shape.one,), self.postgresql), rows)

    def moment(self, value: datetime | None) -> Any:
        return value if self.postgresql else self.connection.ops.adapt_datetimefield_value(value)

    def value(self, field: "Field[Any, Any]", value: Any) -> Any:
        """A key as the database takes it."""
        return value if value is None or type(value) is int else field.get_db_prep_value(value, self.connection)


@lru_cache(maxsize=1024)
def _spell(statements: tuple[str, ...], postgresql: bool) -> str:
    """Statements with `%s` placeholders as one text for the driver. Several become a common table expression."""
    *first, last = statements
    sql = "WITH " + ", ".join(f"w{n} AS ({sql})" for n, sql in enumerate(first)) + " " + last if first else last
    numbers = itertools.count(1)
    return re.sub("%[s%]", lambda m: "%" if m[0] == "%%" else f"${next(numbers)}" if postgresql else "?", sql)


class Parameter(Expression):
    """A place in a queryset that is filled each time its SQL runs."""

    def __init__(self, index: int, output_field: "Field[Any, Any]") -> None:
        super().__init__(output_field)
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


class Query:
    """A `values_list` queryset, compiled once. So a rule such as who holds a role is written once, for the ORM.

    `build` gets a maker of parameters, and the shape that the caller asks for. Rows come as the driver gives them.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self.build = build
        self.compiled: dict[Any, tuple[str, Sequence[Any]]] = {}

    def __call__(self, database: Database, values: Sequence[Any], *shape: Any) -> list[tuple[Any, ...]]:
        key = database.postgresql, shape
        if (compiled := self.compiled.get(key)) is None:
            query = self.build(Parameter, *shape).query
            compiled = self.compiled[key] = query.get_compiler(connection=database.connection).as_sql()
        sql, places = compiled
        return database.rows(sql, [values[place.index] if type(place) is Parameter else place for place in places])


def padded(values: Sequence[Any]) -> list[Any]:
    """Fills a list up to a power of four, so that queries for lists of any length come in a few shapes.

    Not with NULL: PostgreSQL would find a plan without those terms cheaper, and plan the query anew for each call.
    """
    size = 1
    while size < len(values):
        size *= 4
    return [*values, *list(values[:1]) * (size - len(values))]
