"""How commands name what they work on: a stored workflow, and one of its versions or a file."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.definitions import comparing, publishing
from workflows.definitions.management import files
from workflows.definitions.models import Definition
from workflows.directory import tenancy

SOURCE = "an XML file, a version's number or hash, live or draft"


def read(path: str) -> bytes:
    try:
        return files.contents(path)
    except OSError as error:
        raise CommandError(_("%(path)s cannot be read: %(cause)s.") % {"path": path, "cause": error.strerror}) from None


def is_file(name: str) -> bool:
    return name.lower().endswith(".xml") or Path(name[:255]).is_file()


def source(definition: Definition, name: str | None) -> str | bytes:
    """By default the draft, else the live version."""
    if name and is_file(name):
        return read(name)
    return comparing.version(definition, name or ("draft" if definition.draft else "live")).xml


class WorkflowCommand(BaseCommand):
    """`run` may raise Refused."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("workflow", help="its id, name or slug")
        parser.add_argument("--company", metavar="SLUG", help="needed when there are several companies")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.run(options)
        except Refused as refusal:
            raise CommandError(refusal.detail) from None

    def definition(self, options: dict[str, Any]) -> Definition:
        self.check_migrations()
        return publishing.find(
            key=options["workflow"], user=None, company=tenancy.company_for(None, options["company"])
        )

    def run(self, options: dict[str, Any]) -> None:
        raise NotImplementedError
