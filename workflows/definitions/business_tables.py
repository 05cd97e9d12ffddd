"""The host's tables, as authored SQL and bindings see them: which are off limits, and what a binding names."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db import DEFAULT_DB_ALIAS, connection, router
from django.db.models import JSONField, Model
from django.utils.translation import gettext as _

from workflows.core import sql
from workflows.core.graph import Binding
from workflows.core.language.findings import Report
from workflows.directory.models import Company

_COLUMNS = {
    "postgresql": "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute"
    " WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped",
    "sqlite": "SELECT name, lower(type) FROM pragma_table_info(%s)",
}


class BindingError(ValueError):
    """A binding does not fit the database."""


class Column(NamedTuple):
    """A table's column, or a model's field by its `attname`, with its declared type."""

    name: str
    type: str = ""


@dataclass(frozen=True, slots=True)
class Target:
    """A binding, with its names as the database or the model spells them."""

    table: str
    model: type[Model] | None
    key: Column
    status: Column | None
    tenant: Column | None
    fields: Mapping[str, Column]


@cache
def account_tables() -> frozenset[str]:
    """The tables of the host's user model, its parents, roles and permissions, in lower case."""
    user = get_user_model()._meta
    links: list[Any] = [field for field in user.many_to_many if field.name in ("groups", "user_permissions")]
    models = [user.model, *user.get_parent_list(), *(link.remote_field.through for link in links)]
    return frozenset(model._meta.db_table.lower().rpartition(".")[2].strip('"') for model in models)


def is_protected(table: str) -> bool:
    return sql.is_protected(table) or table.lower() in account_tables()


def columns_of(table: str) -> list[Column]:
    """Empty when there is no such table."""
    with connection.cursor() as cursor:
        cursor.execute(_COLUMNS[connection.vendor], [quote(table) if connection.vendor == "postgresql" else table])
        return [Column(*row) for row in cursor.fetchall()]


def quote(name: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in name.split(".", 1))


def resolve(binding: Binding, company_id: int) -> Target:
    """Looks the names up afresh, since the host migrates its tables without telling Signoff."""
    model, table, columns = _model(binding.model) if binding.model else _table(binding.table)
    if any(is_protected(part.strip('"')) for part in table.split(".")):
        raise BindingError(sql.off_limits(binding.model or table))
    if not (binding.tenant or binding.shared) and Company.objects.exclude(pk=company_id).exists():
        raise BindingError(
            _('There are several companies, so the binding needs a TenantColumn, a TenantField or Shared="true".')
        )
    folded = {name.casefold(): found for name, found in columns.items()}

    def column(name: str) -> Column:
        if found := columns.get(name) or folded.get(name.casefold()):
            return found
        message = (
            _('The model %(table)s has no field "%(name)s".') if model else _('%(table)s has no column "%(name)s".')
        )
        raise _unknown(message, name, columns, table=binding.model or table)

    return Target(
        table=table,
        model=model,
        key=Column(model._meta.pk.attname) if model and binding.primary_key == "id" else column(binding.primary_key),
        status=column(binding.status) if binding.status else None,
        tenant=column(binding.tenant) if binding.tenant else None,
        fields={name: column(name) for name in binding.fields},
    )


def _unknown(message: str, name: str, known: Collection[str], **values: str) -> BindingError:
    return BindingError(f"{message % {'name': name, **values}} {Report().hint(name, known)}".strip())


def _table(name: str) -> tuple[None, str, dict[str, Column]]:
    for spelling in dict.fromkeys((name, name.lower())):
        if columns := columns_of(spelling):
            return None, spelling, {column.name: column for column in columns}
    known = [table for table in connection.introspection.table_names() if not is_protected(table)]
    raise _unknown(_('There is no table "%(name)s".'), name, known)


def _model(label: str) -> tuple[type[Model], str, dict[str, Column]]:
    try:
        model = apps.get_model(label)
    except (LookupError, ValueError):
        known = [other._meta.label for other in apps.get_models() if not is_protected(other._meta.db_table)]
        raise _unknown(_('There is no model "%(name)s".'), label, known) from None
    if router.db_for_write(model) != DEFAULT_DB_ALIAS:
        raise BindingError(_("%(name)s is in another database than the workflow's transaction.") % {"name": label})
    # A field that is inherited from a protected model is in that model's table.
    fields = [field for field in model._meta.concrete_fields if not is_protected(field.model._meta.db_table)]
    types = {field: "json" if isinstance(field, JSONField) else field.db_type(connection) or "" for field in fields}
    columns = {name: Column(field.attname, types[field]) for field in fields for name in (field.name, field.attname)}
    return model, model._meta.db_table, columns
