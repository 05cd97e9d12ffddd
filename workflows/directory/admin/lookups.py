from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.core.errors import Refused
from workflows.directory.admin import lookup_rows
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.admin.uploads import import_page
from workflows.directory.lookups import writing
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import LookupColumn, LookupTable
from workflows.directory.names import identifier
from workflows.directory.scoping import CompanyInline


class ColumnForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_name(self) -> str:
        name = identifier(self.cleaned_data["name"])
        if not name:
            raise forms.ValidationError(gettext("A column's name needs a letter or a digit."))
        return name

    def clean_type(self) -> str:
        column, kind = self.instance, str(self.cleaned_data["type"])
        if column.pk and kind != column.type:
            try:
                writing.converted(column, kind, writing.rows(column.table))
            except Refused as refusal:
                raise forms.ValidationError(refusal.detail) from None
        return kind


class ColumnInline(CompanyInline):
    model = LookupColumn
    form = ColumnForm
    extra = 0
    max_num = writing.MAX_COLUMNS

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        return super().get_formset(request, obj, validate_max=True, **kwargs)


@admin.register(LookupTable)
class LookupTableAdmin(DirectoryAdmin):
    change_form_template = "signoff/directory/table_form.html"
    inlines = (ColumnInline,)
    list_display = ("name", "company", "row_count", "description")
    list_filter = ("company",)
    list_select_related = ("company",)
    search_fields = ("name", "description")
    ordering = ("key",)
    fields = ("company", "name", "description")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("company",) if obj else ()

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "description":
            kwargs["widget"] = forms.Textarea({"rows": 2, "class": "vLargeTextField"})
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        table = super().get_object(request, object_id, from_field)
        if table and request.method == "POST" and connection.in_atomic_block:
            # The rows must stay as they are between checking a column's new type and converting them.
            return LookupTable.objects.select_for_update(no_key=True).filter(pk=table.pk).first()
        return table

    @admin.display(description=_("rows"))
    def row_count(self, table: LookupTable) -> str:
        label = gettext("Rows (%d)") % table.rows.count()
        return format_html('<a href="{}">{}</a>', self.url("rows", table.pk), label)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        before = list(LookupColumn.objects.filter(table=form.instance))
        formset.save()
        writing.refit(form.instance, before, request.user)

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        response = super().response_add(request, obj, post_url_continue)
        if "_save" in request.POST and "Location" in response and self.has_change_permission(request, obj):
            response["Location"] = self.url("rows", obj.pk)
        return response

    def get_urls(self) -> list[Any]:
        views: list[tuple[str, str, Any]] = [
            ("import/", "import", self.import_view),
            ("rows/", "rows", partial(lookup_rows.list_view, self)),
            ("rows/add/", "row_add", partial(lookup_rows.edit_view, self)),
            ("rows/<int:row_id>/", "row", partial(lookup_rows.edit_view, self)),
        ]
        own = [
            path(f"<object_id>/{route}", self.admin_site.admin_view(view), name=self.url_name(name))
            for route, name, view in views
        ]
        return [*own, *super().get_urls()]

    def import_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        table = self.fetch(request, object_id, to_change=True)

        def render(report: Any = None, **context: Any) -> HttpResponse:
            if report:
                blank = [""] * len(report.columns)
                context["edits"] = [
                    (old, new, list(zip(old or blank, new or blank, strict=True)))
                    for _row, old, new in report.edits[: context["shown_rows"]]
                ]
            return self.page(request, "import_table", _("Import rows"), original=table, report=report, **context)

        return import_page(request, partial(import_table, table), render, self.url("rows", table.pk))
