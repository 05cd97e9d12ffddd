from argparse import ArgumentParser
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db.models import Q
from django.utils.translation import gettext as _

from workflows.backoffice.audit import console, exports, subjects
from workflows.backoffice.audit.forms import FilterForm
from workflows.backoffice.audit.search import Filters, Scope
from workflows.definitions.models import Definition
from workflows.directory import references, tenancy
from workflows.directory.names import storable


class Command(BaseCommand):
    help = "Writes the audit trail as CSV, XLSX or an XES event log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="By default, standard output.")
        parser.add_argument("--format", choices=exports.FORMATS, help="By default the file's extension, or csv.")
        parser.add_argument("--company", metavar="SLUG")
        parser.add_argument("--workflow", help="Its id, name or slug.")
        parser.add_argument("--person", metavar="USERNAME")
        parser.add_argument("--type", help="Such as decided, or definition_published.")
        parser.add_argument("--since", metavar="DATE", help="The first day, as 2027-01-31.")
        parser.add_argument("--until", metavar="DATE", help="The last day.")

    def _filters(self, options: dict[str, Any]) -> Filters:
        given = {name: options[name] for name in ("type", "since", "until")}
        if options["company"]:
            given["company"] = tenancy.company_for(None, options["company"]).pk
        if name := options["workflow"]:
            meant = (
                Q(name=name) | Q(slug=name) | Q(pk=references.key(name, Definition)) if storable(name) else Q(pk=None)
            )
            found = Definition.objects.filter(meant, Q(company=given["company"]) if "company" in given else Q())
            if len(found) != 1:
                words = (
                    _("Several workflows are called %r. Give --company.") if found else _("There is no workflow %r.")
                )
                raise CommandError(words % name)
            given["workflow"] = found[0].pk
        form = FilterForm(given, Scope(None))
        if not form.is_valid():
            raise CommandError(
                "\n".join(f"--{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
            )
        return replace(form.filters(), person=subjects.key_of(options["person"]) if options["person"] else "")

    @console.refusals()
    def handle(self, *args: Any, file: Path | None, format: str | None, **options: Any) -> None:
        format = format or (file.suffix[1:].lower() if file else "") or "csv"
        if format not in exports.FORMATS:
            raise CommandError(_("Name the file .csv, .xlsx or .xes, or give --format."))
        chunks = exports.FORMATS[format].write(Scope(None), self._filters(options), console.progress(self))
        binary = getattr(self.stdout, "buffer", None)
        if file is None and format == "xlsx" and (binary is None or self.stdout.isatty()):
            raise CommandError(_("A workbook needs a file to go to."))
        if file is None and binary is None:
            for chunk in chunks:
                self.stdout.write(chunk.decode(), ending="")
            return
        with file.open("wb") if file else nullcontext(binary) as target:
            assert target
            target.writelines(chunks)
