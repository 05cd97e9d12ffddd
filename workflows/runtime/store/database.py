"""Runs SQL without the ORM's cost per statement, in Django's connection and transaction."""

import itertools
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet

Statement = tuple[str, Sequence[Any]]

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
                sql = _spell(tuple([sql for sql, _values in statements]), True)
                cursor.execute(sql, [value for _sql, values in statements for value in values])
                return
            grouped: dict[str, list[Sequence[Any]]] = {}
            for sql, values in statements:
                grouped.setdefault(sql, []).append(values)
            for sql, many in grouped.items():
                cursor.executemany(_spell((sql,), self.postgresql), many)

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
        self.compiled: dict[Any, Statement] = {}

    def __call__(self, database: Database, values: Sequence[Any], *shape: Any) -> list[tuple[Any, ...]]:
        key = database.postgresql, shape
        if (compiled := self.compiled.get(key)) is None:
            query = self.build(Parameter, *shape).query
            compiled = self.compiled[key] = query.get_compiler(connection=database.connection).as_sql()
        sql, places = compiled
        return database.rows(sql, [values[place.index] if type(place) is Parameter else place for place in places])


def padded(values: Sequence[Any]) -> list[Any]:
    """Fills a list up to a power of four, so that queries for lists of any length come in a few shapes."""
    size = 1
    while size < len(values):
        size *= 4
    return [*values, *[None] * (size - len(values))]
