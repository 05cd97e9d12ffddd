"""Every change to a table's rows goes through here, which keeps the index and the audit trail in step with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.utils.translation import gettext as _

from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.directory import history, tabular
from workflows.directory.lookups import cells
from workflows.directory.lookups.cells import Values
from workflows.directory.models import LookupColumn, LookupKey, LookupRow, LookupTable
from workflows.directory.names import fold

MAX_COLUMNS = 100
ROWS_PER_EVENT = 100
_BATCH = 2000


class Edit(NamedTuple):
    """An added row has no id and no `old`; a removed one has no `new`."""

    row: int | None
    old: Values | None
    new: Values | None


@contextmanager
def locked(table: LookupTable) -> Iterator[None]:
    with transaction.atomic():
        if not LookupTable.objects.select_for_update(no_key=True).filter(pk=table.pk).first():
            raise Refused("not_found", _("The lookup table has been deleted."))
        yield


def rows(table: LookupTable) -> dict[int, Values]:
    return {pk: cells.decode(data) for pk, data in table.rows.order_by("pk").values_list("pk", "data")}


def save_row(table: LookupTable, edit: Edit, by: Any) -> None:
    """Adds, changes or removes one row, unless it no longer holds `edit.old`."""
    with locked(table):
        if edit.row is not None:
            stored = table.rows.filter(pk=edit.row).first()
            if stored is None or cells.decode(stored.data) != edit.old:
                raise Refused("stale", _("Someone else has just changed this row. Open it again."))
        if edit.old != edit.new:
            columns = list(table.columns.all())
            write(table, columns, [edit])
            verb = "row_added" if edit.old is None else "row_removed" if edit.new is None else "row_changed"
            history.event(table, verb, by, old=_named(columns, edit.old), new=_named(columns, edit.new))


def converted(column: LookupColumn, kind: str, stored: dict[int, Values]) -> dict[int, str]:
    """A column's values under another type, by row. Refuses if one does not fit."""
    filled = [values for values in stored.values() if column.pk in values]

    def place(index: int) -> str:
        return _("The row of “%s”") % filled[index][min(filled[index])][:60]

    texts = cells.read(kind, tabular.Column([values[column.pk] for values in filled], place))
    return dict(zip((pk for pk, values in stored.items() if column.pk in values), texts, strict=True))


def refit(table: LookupTable, before: Sequence[LookupColumn], by: Any) -> None:
    """Fits the rows to columns that were just added, renamed, retyped or removed. Call it under `locked`."""
    columns = list(table.columns.all())
    old, new = ({column.name: column.type for column in each} for each in (before, columns))
    if old != new:
        history.event(table, "columns_changed", by, old=old, new=new)
    types = {column.pk: column.type for column in columns}
    affected = [column for column in before if types.get(column.pk) != column.type]
    if not affected:
        return
    stored = rows(table)
    texts = {c.pk: converted(c, types[c.pk], stored) for c in affected if c.pk in types}
    edits = [
        Edit(pk, values, {c: texts[c][pk] if c in texts else text for c, text in values.items() if c in types} or None)
        for pk, values in stored.items()
    ]
    # A value that keeps its spelling may still be compared in another way now, so the index starts afresh.
    LookupKey.objects.filter(column__in=list(types)).delete()
    write(table, columns, [edit._replace(old=None) for edit in edits])
    record(table, "rows_changed", [*before, *columns], [edit for edit in edits if edit.old != edit.new], by)


def write(table: LookupTable, columns: Sequence[LookupColumn], edits: Sequence[Edit]) -> None:
    """Call it under `locked`. The index loses each `old` and gains each `new`."""
    keys = connection.ops.quote_name(LookupKey._meta.db_table)

    types = {column.pk: column.type for column in columns}

    def index(row: int | None, values: Values | None, but: Values | None) -> Iterator[tuple[int, int, int | None]]:
        for column, text in (values or {}).items():
            if not but or but.get(column) != text:
                yield column, cells.digest(cells.comparable(types[column], text)), row

    for start in range(0, len(edits), _BATCH):
        batch = edits[start : start + _BATCH]
        table.rows.filter(pk__in=[pk for pk, _old, new in batch if pk and new is None]).delete()
        kept = [
            (LookupRow(pk=pk, table=table, data=jsontext.dumps(new), search=fold(" ".join(new.values()))), old, new)
            for pk, old, new in batch
            if new is not None
        ]
        LookupRow.objects.bulk_create(
            [each[0] for each in kept], update_conflicts=True, unique_fields=["id"], update_fields=["data", "search"]
        )
        gone = [key for pk, old, new in batch for key in index(pk, old, but=new)]
        come = [key for row, old, new in kept for key in index(row.pk, new, but=old)]
        # Model objects for these would take most of a large import's time.
        with connection.cursor() as cursor:
            if gone:
                cursor.executemany(f"DELETE FROM {keys} WHERE column_id = %s AND digest = %s AND row_id = %s", gone)
            if come:
                numbers = ",".join("({:d},{:d},{:d})".format(*key) for key in come)
                cursor.execute(f"INSERT INTO {keys} (column_id, digest, row_id) VALUES {numbers}")


def record(
    table: LookupTable, verb: str, columns: Sequence[LookupColumn], edits: Sequence[Edit], by: Any, **detail: Any
) -> None:
    """`old` and `new` are lists of equal length, in which a row that was not there, or is gone, is null."""
    for start in range(0, len(edits), ROWS_PER_EVENT):
        batch = edits[start : start + ROWS_PER_EVENT]
        old, new = [_named(columns, edit.old) for edit in batch], [_named(columns, edit.new) for edit in batch]
        history.event(table, verb, by, old=old, new=new, **detail)


def _named(columns: Sequence[LookupColumn], values: Values | None) -> dict[str, str] | None:
    if values is None:
        return None
    return {name: values[pk] for pk, name in {column.pk: column.name for column in columns}.items() if pk in values}
