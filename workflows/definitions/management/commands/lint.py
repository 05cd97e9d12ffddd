"""`signoff lint FILE…`: the publish checks that need no database."""

from typing import Any

from django.core.management.base import CommandError
from django.utils.translation import ngettext

from workflows import conf
from workflows.core.language import compile_xml
from workflows.definitions.management.files import FileCommand


class Command(FileCommand):
    help = "Checks workflow XML files and prints each finding as file:line: level: message."
    requires_system_checks = []

    def handle(self, *args: Any, files: list[str], **options: Any) -> None:
        errors = 0
        for path in files:
            source = self.read(path)
            errors += 1 if source is None else self.report(path, compile_xml(source, conf.limits()).findings)
        if errors:
            raise CommandError(ngettext("%(count)d error.", "%(count)d errors.", errors) % {"count": errors})
