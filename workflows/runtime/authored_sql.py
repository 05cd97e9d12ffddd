"""Runs a definition's SQL inside the engine's transaction, on the driver's own cursor."""

import re
import sqlite3
from collections import deque
from collections.abc import Iterable, Mapping
from functools import lru_cache
from time import monotonic
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections
from django.utils.translation import gettext as _
from psycopg.types.json import set_json_loads

from workflows import conf
from workflows.core import jsontext, sql
from workflows.core.errors import Refused
from workflows.core.expressions import Path, Unanswerable
from workflows.definitions import business_tables
from workflows.runtime import sql_values

_KEEP = "SELECT set_config('signoff.timeout', current_setting('statement_timeout'), true)"
_TIMEOUT = "set_config('statement_timeout', {}, true)"
# The limit is for the whole script: each statement gets what is left since the server received them all.
_LEFT = "greatest(1, {} - 1000 * extract(epoch FROM clock_timestamp() - statement_timestamp()))::bigint::text"
_RESTORE = "SELECT " + _TIMEOUT.format("current_setting('signoff.timeout')")
_RESET = "SET LOCAL statement_timeout TO DEFAULT"
_LOCK = "SELECT FROM signoff_runtime_instance WHERE id = %s FOR NO KEY UPDATE"

# The parameters of each statement of a script.
_Values = list[list[Any]]

_SMALLEST_ROW = len('{"a":1},')
_STEPS_BETWEEN_CLOCK_READS = 10_000
_TABLE_ACCESS = (sqlite3.SQLITE_READ, sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
_OTHER_ACCESS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


class TransactionLost(DatabaseError):
    """SQLite has rolled back the whole transaction, with what the caller had written in it.

    It is no Refused, which a caller would take to mean that only the one call was undone.
    """

    def __init__(self, refusal: Refused) -> None:
        super().__init__(f"{refusal.detail} " + _("SQLite has rolled back the whole transaction."))
        self.refusal = refusal


def run(text: str, variables: Mapping[str, Any], *, want_result: bool = False) -> Any:
    """After a refusal the caller must roll back, which also ends the time limit on PostgreSQL.

    With `want_result`, gives what the last statement did: a row, None, a list of rows, or `{"rows": n}` for a write.
    """
    values = _values(text, variables)
    database = connections[DEFAULT_DB_ALIAS]
    database.validate_no_broken_transaction()
    if database.connection is None:
        database.ensure_connection()
    if database.vendor == "sqlite":
        return _on_sqlite(database, _script(text), values, want_result)
    return _on_postgresql(database.connection, [(text, values)], want_result)


class Outbox:
    """Scripts whose result nobody needs. With `gather`, PostgreSQL gets a whole batch's in one message.

    A refusal then comes late, and does not tell whose script it was.
    """

    def __init__(self, *, gather: bool = False) -> None:
        self.gather = gather
        self.gathered = 0
        self.waiting: list[tuple[str, _Values]] = []

    def add(self, text: str, variables: Mapping[str, Any]) -> None:
        if self.gather:
            self.waiting.append((text, _values(text, variables)))
            self.gathered += 1
        else:
            run(text, variables)

    def send(self, locking: str = "") -> None:
        """With an instance's id, the message first locks it. The transaction must then be the engine's own."""
        if self.waiting:
            scripts, self.waiting = self.waiting, []
            _on_postgresql(connections[DEFAULT_DB_ALIAS].connection, scripts, False, locking)


def _values(text: str, variables: Mapping[str, Any]) -> _Values:
    return [[_value(path, variables) for path in statement.paths] for statement in _script(text).statements]


@lru_cache(maxsize=1024)
def _script(text: str) -> sql.Script:
    try:
        script = sql.parse(text)
    except sql.SqlError as error:
        raise Refused("step_failed", str(error)) from None
    if protected := script.tables & business_tables.account_tables():
        raise Refused("step_failed", sql.off_limits(min(protected)))
    return script


def _value(parts: tuple[str, ...], variables: Mapping[str, Any]) -> Any:
    try:
        return variables[parts[0]] if len(parts) == 1 else Path(parts).read(variables)
    except (KeyError, Unanswerable):
        message = _("The SQL uses @%(name)s, which this request does not have.")
        raise Refused("step_failed", message % {"name": ".".join(parts)}) from None


def _too_slow() -> Refused:
    message = _("The SQL ran for longer than its limit of %(seconds)s seconds.")
    return Refused("step_failed", message % {"seconds": conf.limits().sql_seconds})


def _result(description: Iterable[Any], rows: Iterable[Any]) -> Any:
    names = [column[0] for column in description]
    if len(set(names)) < len(names):
        raise Refused("step_failed", _("Two columns of the SQL's result share a name. Name each with AS."))
    limit, size, kept = conf.limits().context_bytes, 0, []
    for row in rows:
        encoded = jsontext.encode(dict(zip(names, map(sql_values.from_database, row), strict=True)))
        size += max(len(encoded) + 1, _SMALLEST_ROW)
        if size > limit:
            message = _("The SQL's result is larger than the context's limit of %(limit)s bytes.")
            raise Refused("step_failed", message % {"limit": limit})
        kept.append(jsontext.loads(encoded))
    return kept[0] if len(kept) == 1 else kept or None


def _on_postgresql(connection: Any, scripts: list[tuple[str, _Values]], want_result: bool, locking: str = "") -> Any:
    limits = conf.limits()
    rows = limits.context_bytes // _SMALLEST_ROW + 1 if want_result else 0
    # Bound on the client: the server cannot type `$1 IS NULL`, nor take several statements with parameters.
    cursor = psycopg.ClientCursor(connection)
    try:
        if want_result:
            set_json_loads(jsontext.loads, cursor)
        parameters = [sql_values.for_postgresql(v) for _text, values in scripts for group in values for v in group]
        milliseconds = max(1, round(limits.sql_seconds * 1000))
        bodies = (_body(text, milliseconds, rows) for text, _values in scripts)
        parts = [f"SET LOCAL statement_timeout = {milliseconds}", *bodies]
        if locking:
            cursor.execute("; ".join([_LOCK, *parts, _RESET]), [locking, *parameters])
        else:
            cursor.execute("; ".join([_KEEP, *parts, _RESTORE]), parameters)
        if not want_result:
            return None
        cursor.set_result(-2)
        return {"rows": cursor.rowcount} if cursor.description is None else _result(cursor.description, cursor)
    except psycopg.errors.QueryCanceled as error:
        raise _too_slow() from error
    except sql_values.FAILURES as error:
        raise sql_values.failure(error) from error
    finally:
        cursor.close()


@lru_cache(maxsize=1024)
def _body(text: str, milliseconds: int, wanted_rows: int) -> str:
    """Rows that nobody wants stay on the server."""
    statements, parts = _script(text).statements, []
    for number, statement in enumerate(statements, 1):
        query = " %s ".join(piece.replace("%", "%%") for piece in statement.pieces)
        if statement.writes:
            parts.append(query)
        elif wanted_rows and number == len(statements):
            parts.append(f"SELECT * FROM ({query}) AS result LIMIT {wanted_rows}")
        else:
            parts.append(f"SELECT count(result.*) FROM ({query}) AS result")
    return f"; SELECT {_TIMEOUT.format(_LEFT.format(milliseconds))}; ".join(parts)


def _on_sqlite(database: Any, script: sql.Script, values: _Values, want_result: bool) -> Any:
    connection: sqlite3.Connection = database.connection
    deadline = monotonic() + conf.limits().sql_seconds
    cursor = connection.cursor()
    connection.set_progress_handler(lambda: monotonic() > deadline, _STEPS_BETWEEN_CLOCK_READS)
    try:
        for statement, group in zip(script.statements, values, strict=True):
            deque(cursor, maxlen=0)
            parameters = [_sqlite_parameter(statement, index, value) for index, value in enumerate(group)]
            cursor.execute(_authorized(statement), parameters)
        if not want_result:
            deque(cursor, maxlen=0)
            return None
        if cursor.description:
            return _result(cursor.description, cursor)
        # The driver does not count the rows of a write that begins with WITH.
        return {"rows": cursor.execute("SELECT changes()").fetchone()[0]}
    except sql_values.FAILURES as error:
        refusal = _too_slow() if monotonic() > deadline else sql_values.failure(error)
        if database.in_atomic_block and not connection.in_transaction:
            raise _lost(database, refusal) from error
        raise refusal from error
    finally:
        connection.set_progress_handler(None, 0)
        cursor.close()


def _lost(database: Any, refusal: Refused) -> Exception:
    """Tells Django that every open block has failed. The new transaction keeps later writes from committing alone."""
    database.connection.execute("BEGIN")
    # Without a savepoint, nobody counts on keeping a part of the transaction.
    counted_on = any(database.savepoint_ids)
    database.savepoint_ids[:] = [None] * len(database.savepoint_ids)
    database.needs_rollback = True
    return TransactionLost(refusal) if counted_on else refusal


@lru_cache(maxsize=4096)
def _authorized(statement: sql.Statement) -> str:
    """The statement's text, once SQLite's own parser has agreed with the scanner about what it touches.

    Setting an authorizer expires every prepared statement of the connection, so this is done once per process.
    """
    query = " ? ".join(statement.pieces)
    words = set(re.findall(r"\w+", query.lower()))

    def authorize(action: int, table: str | None, *_details: str | None) -> int:
        if action in _TABLE_ACCESS and table:
            # A table that the text does not name is reached by the host's own foreign key, view or trigger.
            allowed = table.lower() not in words or not business_tables.is_protected(table)
        else:
            allowed = action in _OTHER_ACCESS
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    connection = connections[DEFAULT_DB_ALIAS].connection
    connection.set_authorizer(authorize)
    try:
        connection.execute(f"EXPLAIN {query}", [None] * len(statement.paths)).close()
    finally:
        connection.set_authorizer(None)
    return query


def _sqlite_parameter(statement: sql.Statement, index: int, value: Any) -> Any:
    plain = sql_values.for_sqlite(value)
    if sql_values.depends_on_column(value) and (name := sql.columns_met(statement)[index]):
        columns = (column for table in sorted(statement.tables) for column in business_tables.columns_of(table))
        spellings = (sql_values.for_sqlite(value, column.type) for column in columns if column.name.lower() == name)
        return next((spelling for spelling in spellings if spelling != plain), plain)
    return plain
