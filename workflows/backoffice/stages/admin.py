"""Adds stage lists to the admin's workflows: a way to add one, its pages, and a section of the publish page."""

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from workflows.backoffice.definitions.admin import PAGES, DefinitionAdmin
from workflows.backoffice.definitions.review import Review, Section, section
from workflows.backoffice.stages import display, editing, versions
from workflows.definitions.models import Definition
from workflows.directory.models import Company

PAGES.extend([("stages/", editing.edit, "stages"), ("stages/import/", editing.matrix, "stages_import")])
admin.site.unregister(Definition)


@admin.register(Definition)
class DefinitionAdminWithStages(DefinitionAdmin):
    change_list_template = "signoff/stages/workflows.html"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.add_stages_view)
        return [path("add/stages/", view, name="signoff_definitions_definition_add_stages"), *super().get_urls()]

    def add_stages_view(self, request: HttpRequest) -> HttpResponse:
        if not (companies := self.companies(request, "add")):
            raise PermissionDenied
        return editing.add(request, self.admin_site, Company.objects.filter(pk__in=companies))


@section(15)
def _table(review: Review) -> Section | None:
    # A table that the XML has left behind would mislead the person who publishes.
    if (stored := versions.current(review.page.definition)) is None or stored.edited:
        return None
    return Section(_("Stages"), "signoff/stages/summary.html", display.text(stored.table))
