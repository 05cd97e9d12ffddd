"""The record that a `<Binding>` ties a request to. Both calls run in the engine's transaction.

`fields` are the workflow's declared fields. They say what a column means where its own type does not: that an integer
is a flag or a user's id, or that text is JSON or a time.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import JSONField, Model, QuerySet, TextField, Value
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.graph import Binding, Field, FieldType
from workflows.definitions.business_tables import BindingError, Column, Target, quote, resolve
from workflows.directory.names import storable
from workflows.runtime import sql_values

_INTEGER_TYPE = re.compile(r"(tiny|small|medium|big)?int(eger|[248])?( unsigned)?")
_TEXT_TYPES = ("text", "character varying", "character", "citext")
_JSON_TYPES = ("json", "jsonb")

# The columns that pick the row, each with the values that it may hold.
_Identity = list[tuple[Column, list[Any]]]
_Fields = Mapping[str, Field] | None


def read(binding: Binding, entity_id: str, company_id: int, *, fields: _Fields = None) -> dict[str, Any] | None:
    """Locks the row and gives the bound fields' values. None when the company has no such row."""
    with _refusing():
        target = resolve(binding, company_id)
        identity = _identity(target, entity_id, company_id)
        rows = _select(target, identity) if identity else []
        if not _matched(len(rows), binding, entity_id):
            return None
        found = zip(target.fields.items(), rows[0][1:], strict=True)
        return {name: _from_column(column, _meaning(column, name, fields), value) for (name, column), value in found}


def write(
    binding: Binding,
    entity_id: str,
    company_id: int,
    *,
    status: str | None = None,
    replacing: str = "",
    values: Mapping[str, Any] | None = None,
    fields: _Fields = None,
) -> bool:
    """Sets the status, and those of `values` that are bound. Says whether the company has such a row.

    With `replacing`, the row must have that status.
    """
    with _refusing():
        target = resolve(binding, company_id)
        changes = {
            column: _for_column(column, _meaning(column, name, fields), values[name])
            for name, column in target.fields.items()
            if values and name in values
        }
        if status is not None and target.status:
            changes[target.status] = status
        if not (identity := _identity(target, entity_id, company_id)):
            return False
        if replacing and target.status:
            identity.append((target.status, [replacing]))
        count = _update(target, identity, changes) if changes else len(_select(target, identity))
        return _matched(count, binding, entity_id)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except BindingError as error:
        raise Refused("step_failed", str(error)) from None
    except ValidationError as error:
        raise sql_values.failure(ValueError(" ".join(error.messages))) from error
    except sql_values.FAILURES as error:
        raise sql_values.failure(error) from error


def _matched(count: int, binding: Binding, entity_id: str) -> bool:
    if count > 1:
        message = _("Several rows of %(table)s have the key %(id)s. Bind by a unique column.")
        raise Refused("step_failed", message % {"table": binding.table or binding.model, "id": entity_id})
    return count == 1


def _identity(target: Target, entity_id: str, company_id: int) -> _Identity | None:
    """None when no row can match."""
    wanted = [(target.key, str(entity_id)), *([(target.tenant, str(company_id))] if target.tenant else [])]
    try:
        return [(column, _spellings(target.model, column, text)) for column, text in wanted]
    except (ValueError, ValidationError):
        return None


def _spellings(model: type[Model] | None, column: Column, text: str) -> list[Any]:
    """Raises when the column cannot hold the text. PostgreSQL would say so too, but by ending the transaction."""
    if not storable(text):
        raise ValueError(text)
    value: Any = text
    if model:
        value = _field(model, column).to_python(text)
    elif _INTEGER_TYPE.fullmatch(column.type) or (not column.type and text.isdigit()):
        value = int(text)
    elif column.type == "uuid" and connection.vendor == "postgresql":
        value = UUID(text)
    elif column.type == "char(32)" and "-" in text:
        with suppress(ValueError):
            value = UUID(text)
    # One spelling for each key: were 007 to find row 7, one record could have two requests at once.
    if (isinstance(value, int | UUID) and str(value) != text) or (isinstance(value, int) and value.bit_length() > 63):
        raise ValueError(text)
    if model or connection.vendor == "postgresql":
        return [value]
    return [text, sql_values.for_sqlite(value, column.type)]


def _field(model: type[Model], column: Column) -> Any:
    return model._meta.get_field(column.name)


def _objects(model: type[Model], identity: _Identity) -> QuerySet[Any]:
    """By the base manager, since the default one may hide rows."""
    return model._base_manager.using(DEFAULT_DB_ALIAS).filter(*((column.name, value) for column, (value,) in identity))


def _where(identity: _Identity) -> tuple[str, list[Any]]:
    tests = []
    for column, values in identity:
        # As text, a column of any other type can be compared without an error.
        known = connection.vendor == "sqlite" or column.type in _TEXT_TYPES or not isinstance(values[0], str)
        tests.append(f"{_name(column.name)}{'' if known else '::text'} IN ({', '.join(['%s'] * len(values))})")
    return " AND ".join(tests), [value for _column, values in identity for value in values]


def _name(name: str) -> str:
    return quote(name).replace("%", "%%")


def _select(target: Target, identity: _Identity) -> list[tuple[Any, ...]]:
    """At most two rows, each of the key and the bound fields."""
    columns = (target.key, *target.fields.values())
    # JSON is read as text, since the drivers would read its numbers as binary floats.
    if target.model:
        wanted = [Cast(name, TextField()) if type in _JSON_TYPES else name for name, type in columns]
        return list(_objects(target.model, identity).select_for_update().order_by().values_list(*wanted)[:2])
    if connection.vendor == "sqlite":
        # The plus hides the declared type from Django's converters, which read "true" as false and odd dates as null.
        listed, lock = [f"+{_name(name)}" for name, _type in columns], ""
    else:
        listed, lock = (
            [_name(name) + ("::text" if type in _JSON_TYPES else "") for name, type in columns],
            " FOR UPDATE",
        )
    where, parameters = _where(identity)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(listed)} FROM {_name(target.table)} WHERE {where} LIMIT 2{lock}", parameters)
        return list(cursor.fetchall())


def _meaning(column: Column, name: str, fields: _Fields) -> FieldType | None:
    declared = fields[name].type if fields and name in fields else None
    if column.type in _JSON_TYPES or declared is FieldType.LIST:
        return FieldType.JSON
    if column.type in ("bool", "boolean"):
        return FieldType.BOOLEAN
    return FieldType.DATE_TIME if column.type in ("datetime", "timestamp") else declared


def _from_column(column: Column, meaning: FieldType | None, value: Any) -> Any:
    """What does not fit its meaning is left as it is, for the field's own check to name."""
    if meaning is FieldType.JSON and isinstance(value, str):
        try:
            return jsontext.loads(value) if value else None
        except (ValueError, RecursionError):
            raise BindingError(_("The record's %s does not hold JSON that can be read.") % column.name) from None
    if meaning is FieldType.BOOLEAN and value in (0, 1):
        return bool(value)
    if meaning is FieldType.DATE_TIME and isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    return sql_values.from_database(value)


def _for_column(column: Column, meaning: FieldType | None, value: Any) -> Any:
    if value is None:
        return None
    if meaning is FieldType.JSON:
        return jsontext.dumps(value)
    is_integer = _INTEGER_TYPE.fullmatch(column.type)
    if meaning is FieldType.USER and (is_integer or column.type in ("uuid", "char(32)")):
        # The context knows people by username.
        users = get_user_model()
        return (
            users._default_manager.filter(**{users.USERNAME_FIELD: value}).values_list("pk", flat=True).first() or value
        )
    return int(value) if isinstance(value, bool) and is_integer else value


def _update(target: Target, identity: _Identity, changes: Mapping[Column, Any]) -> int:
    if model := target.model:
        values = {column.name: _for_field(_field(model, column), value) for column, value in changes.items()}
        return _objects(model, identity).update(**values)
    where, parameters = _where(identity)
    assignments = ", ".join(f"{_name(column.name)} = %s" for column in changes)
    written = [
        sql_values.for_sqlite(value, column.type) if connection.vendor == "sqlite" else sql_values.for_postgresql(value)
        for column, value in changes.items()
    ]
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {_name(target.table)} SET {assignments} WHERE {where}", written + parameters)
        return int(cursor.rowcount)


def _for_field(field: Any, value: Any) -> Any:
    if isinstance(field, JSONField) and value is not None:
        # It is JSON text already, which the field's own encoder would quote.
        text = Value(value, TextField())
        return Cast(text, JSONField()) if connection.vendor == "postgresql" else text
    # Text columns have no null by Django's convention.
    return "" if value is None and field.empty_strings_allowed and not field.null else field.to_python(value)
