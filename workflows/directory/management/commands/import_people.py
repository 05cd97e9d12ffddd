from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from workflows.conf import limits
from workflows.core.errors import Refused
from workflows.directory.people.importing import import_people


class Command(BaseCommand):
    help = "Adds and updates people from a CSV or XLSX file, all or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="username, email, name, company, roles, manager, approval_limit")
        parser.add_argument("--preview", action="store_true", help="List what would change, and change nothing.")

    def handle(self, *args: Any, file: Path, preview: bool, **options: Any) -> None:
        try:
            with file.open("rb") as source:
                report = import_people(source.read(limits().upload_bytes + 1), preview=preview)
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}") from error
        except Refused as error:
            raise CommandError(_("%s: nothing was imported.") % file + f"\n{error}") from error
        for label, names in (
            (_("Ignored columns"), report.ignored_columns),
            (_("New companies"), report.companies),
            (_("New roles"), report.roles),
        ):
            if names:
                self.stdout.write(f"{label}: {', '.join(names)}")
        if preview:
            for line in report.lines:
                changes = "; ".join(f"{name}: {old or '-'} -> {new or '-'}" for name, old, new in line.changes)
                self.stdout.write(f"{'+' if line.added else '~'} {line.username} ({line.company}) {changes}")
        self.stdout.write(report.summary + (" " + _("This is a preview: nothing was imported.") if preview else ""))
