"""The pages for a lookup table's rows, whose columns no model describes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import tabular
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.lookups import cells, writing
from workflows.directory.models import ColumnType, LookupColumn
from workflows.directory.names import fold, storable
from workflows.directory.scoping import MAX_SEARCH


class RowForm(forms.Form):
    """Values are typed as they would be in a file. `seen` is the row as it stood when the form was opened."""

    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, columns: list[LookupColumn], old: cells.Values | None, data: Any) -> None:
        self.columns, self.old = columns, old or {}
        self.version = str(cells.digest(repr(sorted(self.old.items()))))
        initial = {f"column_{pk}": text for pk, text in self.old.items()}
        super().__init__(data, initial=initial | {"seen": self.version})
        for column in columns:
            widget: forms.Widget = forms.TextInput({"class": "vTextField"})
            if column.type == ColumnType.BOOLEAN:
                widget = forms.Select(choices=[("", "-"), ("true", _("Yes")), ("false", _("No"))])
            elif column.type == ColumnType.DATE:
                widget = forms.DateInput({"type": "date"})
            elif "\n" in self.old.get(column.pk, ""):
                widget = forms.Textarea({"rows": 3, "class": "vLargeTextField"})
            self.fields[f"column_{column.pk}"] = forms.CharField(label=column.name, required=False, widget=widget)

    def clean(self) -> dict[str, Any]:
        self.values: cells.Values = {}
        for column in self.columns:
            name = f"column_{column.pk}"
            try:
                if text := self._read(column, self.cleaned_data.get(name, "").replace("\r\n", "\n")):
                    self.values[column.pk] = text
            except Refused as refusal:
                self.add_error(name, refusal.detail)
        if not self.values and not self.errors:
            self.add_error(None, _("Fill in at least one value."))
        return self.cleaned_data

    def _read(self, column: LookupColumn, typed: str) -> str:
        # A stored 1.125 is known to mean just that, though typed anew it could be a thousand and more.
        if typed == self.old.get(column.pk):
            return typed
        return cells.read(column.type, tabular.Column([typed], lambda _index: column.name))[0]


def list_view(model_admin: DirectoryAdmin, request: HttpRequest, object_id: str) -> HttpResponse:
    table = model_admin.fetch(request, object_id)
    columns = list(table.columns.all())
    query = request.GET.get("q", "")[:MAX_SEARCH]
    rows = table.rows.order_by("pk") if storable(query) else table.rows.order_by("pk").none()
    for word in fold(query).split():
        rows = rows.filter(search__contains=word)
    page = Paginator(rows.values_list("pk", "data"), 100).get_page(request.GET.get("p"))
    words = {(ColumnType.BOOLEAN.value, "true"): _("Yes"), (ColumnType.BOOLEAN.value, "false"): _("No")}
    shown = [
        (pk, [words.get((column.type, text), text) for column in columns for text in [values.get(column.pk, "")]])
        for pk, data in page
        for values in [cells.decode(data)]
    ]
    may_change = model_admin.has_change_permission(request, table)
    context = {"columns": columns, "rows": shown, "page": page, "query": query, "may_change": may_change}
    return model_admin.page(request, "rows", _("Rows"), original=table, **context)


def edit_view(
    model_admin: DirectoryAdmin, request: HttpRequest, object_id: str, row_id: int | None = None
) -> HttpResponse:
    table = model_admin.fetch(request, object_id, to_change=True)
    old = None if row_id is None else cells.decode(get_object_or_404(table.rows, pk=row_id).data)
    form = RowForm(list(table.columns.all()), old, request.POST if request.method == "POST" else None)
    deleting = "_delete" in request.POST and old is not None
    if form.is_valid() or deleting:
        try:
            if old is not None and request.POST.get("seen") != form.version:
                raise Refused("stale", _("Someone else has just changed this row. Open it again."))
            writing.save_row(table, writing.Edit(row_id, old, None if deleting else form.values), request.user)
        except Refused as refusal:
            form.add_error(None, refusal.detail)
        else:
            messages.success(request, _("The row was deleted.") if deleting else _("The row was saved."))
            return redirect(model_admin.url("row_add" if "_addanother" in request.POST else "rows", table.pk))
    title = _("Add row") if old is None else _("Change row")
    return model_admin.page(request, "row_form", title, original=table, form=form, exists=old is not None)
