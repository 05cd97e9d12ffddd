"""Whole tables, read and written past `save()`, signals and defaults, so that every value stays as it is."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

Migrations = Collection[tuple[str, str]]
_quote = connection.ops.quote_name


def models_at(loader: MigrationLoader, migrations: Migrations) -> dict[str, Any]:
    """By table, as they were when these migrations had been applied, whatever the code has added since."""
    if unknown := sorted(set(migrations) - set(loader.disk_migrations)):
        raise CommandError(f"This data is from a newer Signoff: it has the migration {'.'.join(unknown[0])}.")
    state = loader.project_state([key for key in migrations if key in loader.graph.nodes])
    stored = (model for model in state.apps.get_models(include_auto_created=True) if not model._meta.proxy)
    return {model._meta.db_table: model for model in stored if model._meta.managed}


def columns(model: Any) -> dict[str, Any]:
    return {field.column: field for field in model._meta.local_concrete_fields}


@contextmanager
def snapshot() -> Iterator[None]:
    """All that is read inside is of one moment, and holds no writer up."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")  # Django's own would take the write lock.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def read(model: Any) -> Iterator[tuple[Any, ...]]:
    names = [field.attname for field in columns(model).values()]
    yield from model._base_manager.order_by("pk").values_list(*names).iterator(chunk_size=200)


def last_key(model: Any) -> int | None:
    if not (key := model._meta.auto_field):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(sql, [_quote(model._meta.db_table), key.column])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        return cursor.fetchone()[0]  # type: ignore[no-any-return]


def clear(tables: Iterable[str]) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(tables), reset_sequences=True))


def write(model: Any, names: list[str], rows: Iterable[list[Any]], last_key: int | None) -> None:
    """Takes values as JSON has them."""
    fields, table = [columns(model)[name] for name in names], model._meta.db_table
    target = f"{_quote(table)} ({', '.join(map(_quote, names))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        database = cursor.db  # `connection` is a proxy, which would be looked up for each value.
        prepared: Any = (
            [
                None if value is None and field.null else field.get_db_prep_value(field.to_python(value), database)
                for field, value in zip(fields, row, strict=True)
            ]
            for row in rows
        )
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for values in prepared:
                    copy.write_row(values)
            if last_key:
                sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
                cursor.execute(sql, [_quote(table), model._meta.auto_field.column, last_key])
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})", prepared)
            if last_key:
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last_key])
