"""Querysets that are compiled once and then run on the driver, in Django's connection and transaction.

Building and compiling a permission check costs the ORM some fifty times what the database needs to answer it.
"""

import itertools
import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import psycopg
from django.contrib.auth import get_user_model
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BigIntegerField, CharField, DateTimeField, Expression, Field, Func, QuerySet, TextField

TEXT: Any = CharField()
NUMBER: Any = BigIntegerField()
MOMENT: Any = DateTimeField()


@lru_cache(maxsize=1)
def user_field() -> Any:
    return get_user_model()._meta.pk


class Reader:
    """One call's hold on the connection. `with` gives its cursor, and raises the driver's errors as Django's."""

    def __init__(self) -> None:
        self.connection = connections[DEFAULT_DB_ALIAS]
        self.postgresql = self.connection.vendor == "postgresql"
        self._cursor: Any = None

    def __enter__(self) -> Any:
        connection = self.connection
        connection.validate_no_broken_transaction()
        if self._cursor is None:
            connection.close_if_health_check_failed()
            connection.ensure_connection()
            raw = connection.connection
            # Django's cursor binds on the client, and so can never use a prepared statement.
            self._cursor = psycopg.RawCursor(raw) if self.postgresql else raw.cursor()
        return self._cursor

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if kind:
            # SQLite's cursor keeps a statement that failed. Left to the garbage collector, freeing it could make the
            # thread with the write lock wait for a connection that is waiting for that lock.
            cursor, self._cursor = self._cursor, None
            with suppress(sqlite3.Error):
                cursor.close()
            self.connection.wrap_database_errors.__exit__(kind, error, traceback)

    def rows(self, sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
        with self as cursor:
            return cursor.execute(spell((sql,), self.postgresql), parameters).fetchall()  # type: ignore[no-any-return]

    def value(self, field: "Field[Any, Any]", value: Any) -> Any:
        """A key or a time as the database takes it."""
        return value if value is None or type(value) is int else field.get_db_prep_value(value, self.connection)


@lru_cache(maxsize=1024)
def spell(statements: tuple[str, ...], postgresql: bool) -> str:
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


class Someone(NamedTuple):
    """Stands for an active user in a rule that takes a user object. The key may be a Parameter."""

    pk: Any
    is_superuser: bool = False
    is_active: bool = True


class JsonList(Func):
    """An aggregate that Django does not know as one, and so adds no GROUP BY for. It may give NULL for no rows."""

    function = "json_group_array"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="json_agg(%(expressions)s)::text")


class Query:
    """Decorates a function that builds a `values_list` queryset. So a rule is written once, for the ORM.

    The function gets a maker of parameters, and the shape that the caller asks for.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        @lru_cache(maxsize=2048)
        def compiled(postgresql: bool, *shape: Any) -> tuple[str, Sequence[Any], list[Any]]:
            compiler = build(Parameter, *shape).query.get_compiler(DEFAULT_DB_ALIAS)
            sql, places = compiler.as_sql()
            return sql, places, list(compiler.get_converters([column for column, *_ in compiler.select]).items())

        self._compiled = compiled

    def __call__(self, reader: Reader, values: Sequence[Any], *shape: Any) -> list[tuple[Any, ...]]:
        """Takes values and gives rows as the driver has them."""
        sql, places, _converters = self._compiled(reader.postgresql, *shape)
        return reader.rows(sql, [values[place.index] if type(place) is Parameter else place for place in places])

    def fetch(self, values: Sequence[Any], *shape: Any) -> list[list[Any]]:
        """Takes values and gives rows as the ORM has them."""
        reader = Reader()
        sql, places, converters = self._compiled(reader.postgresql, *shape)
        given = [reader.value(p.output_field, values[p.index]) if type(p) is Parameter else p for p in places]
        rows = list(map(list, reader.rows(sql, given)))
        for row, (position, (steps, column)) in itertools.product(rows, converters):
            for step in steps:
                row[position] = step(row[position], column, reader.connection)
        return rows


def padded(values: Sequence[Any]) -> list[Any]:
    """Fills a list up to a power of four, so that queries for lists of any length come in a few shapes.

    Not with NULL: PostgreSQL would find a plan without those terms cheaper, and plan the query anew for each call.
    """
    size = 1
    while size < len(values):
        size *= 4
    return [*values, *list(values[:1]) * (size - len(values))]
