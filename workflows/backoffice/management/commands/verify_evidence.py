from argparse import ArgumentParser
from hashlib import file_digest
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from workflows.audit import keys
from workflows.backoffice.audit import console, packs


class Command(BaseCommand):
    help = "Checks an evidence pack against a public key. It needs no database."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", type=Path)
        parser.add_argument("files", type=Path, nargs="*", help="Files that should be attachments of the request.")
        # Never the pack's own copy: a forger would have put theirs there.
        parser.add_argument("--public-key", type=Path, required=True, metavar="FILE")

    @console.refusals()
    def handle(self, *args: Any, pack: Path, files: list[Path], public_key: Path, **options: Any) -> None:
        document = packs.check(pack, [keys.read_public(public_key)])
        if document["faults"]:
            raise CommandError(
                _("The pack is genuine, and says that the record was not: %s") % " ".join(document["faults"])
            )
        for path in files:
            with path.open("rb") as file:
                if file_digest(file, "sha256").hexdigest() not in {each["sha256"] for each in document["files"]}:
                    raise CommandError(_("%s is not one of this request's files.") % path)
        self.stdout.write(
            _("The evidence for request %(instance)s of %(workflow)s, made %(made_at)s, is genuine.") % document
        )
        for each in document["decisions"]:
            who = _("%(by)s for %(on_behalf_of)s") % each if each["on_behalf_of"] else each["by"] or _("The system")
            self.stdout.write(f"{each['at']}  {each['node']}  {each['decision'] or each['type']}  {who}")
