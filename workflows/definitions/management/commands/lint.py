"""`signoff lint FILE…`: the publish checks that need no database."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from workflows import conf
from workflows.core.language import Finding, compile_xml


def _findings(path: str) -> tuple[Finding, ...]:
    limits = conf.limits()
    try:
        with Path(path).open("rb") as file:
            # One byte past the limit is enough to refuse a file of any size.
            source = file.read(limits.definition_bytes + 1)
    except OSError as error:
        return (Finding(1, "error", _("The file cannot be read: %(cause)s.") % {"cause": error.strerror}),)
    return compile_xml(source, limits).findings


class Command(BaseCommand):
    help = "Checks workflow XML files and prints each finding as file:line: level: message."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")

    def handle(self, *args: Any, files: list[str], **options: Any) -> None:
        errors, encoding = 0, getattr(self.stdout, "encoding", None) or "utf-8"
        for path in files:
            for finding in _findings(path):
                # A finding quotes the file, whose characters a terminal or a Windows pipe may lack.
                self.stdout.write(f"{path}:{finding}".encode(encoding, "backslashreplace").decode(encoding))
                errors += finding.level == "error"
        if errors:
            raise CommandError(ngettext("%(count)d error.", "%(count)d errors.", errors) % {"count": errors})
