"""What the commands that take workflow files share."""

from collections.abc import Sequence
from pathlib import Path

from django.core.management.base import BaseCommand, CommandParser
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core.language import Finding


def contents(path: str) -> bytes:
    """One byte past the limit is enough to refuse a file of any size."""
    with Path(path).open("rb") as file:
        return file.read(conf.limits().definition_bytes + 1)


class FileCommand(BaseCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")

    def read(self, path: str) -> bytes | None:
        """None, and a finding, when the file cannot be read."""
        try:
            return contents(path)
        except OSError as error:
            self.refuse(path, _("The file cannot be read: %(cause)s.") % {"cause": error.strerror})
            return None

    def report(self, path: str, findings: Sequence[Finding]) -> int:
        """Prints the findings and counts the errors."""
        for finding in findings:
            self.say(f"{path}:{finding}")
        return sum(finding.level == "error" for finding in findings)

    def refuse(self, path: str, message: str) -> None:
        self.report(path, [Finding(1, "error", message)])

    def say(self, text: str) -> None:
        # The text quotes the file, whose characters a terminal or a Windows pipe may lack.
        encoding = getattr(self.stdout, "encoding", None) or "utf-8"
        self.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
