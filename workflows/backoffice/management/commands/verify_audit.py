from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from workflows.audit import keys
from workflows.backoffice.audit import console, sealing, verification
from workflows.directory.names import storable


class Command(BaseCommand):
    help = "Checks that nothing in the audit trail has been altered or removed, and then signs what is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        files: dict[str, Any] = {"type": Path, "action": "append", "default": [], "metavar": "FILE"}
        parser.add_argument("--checkpoint", **files, help="A checkpoint kept earlier, which must still be there.")
        either = parser.add_mutually_exclusive_group()
        either.add_argument("--public-key", **files, help="Trust this key, not the host's. Nothing is written.")
        either.add_argument("--accept-restore", metavar="REASON", help="Declare that a backup has been restored.")

    @console.refusals()
    def handle(
        self, *args: Any, checkpoint: list[Path], public_key: list[Path], accept_restore: str | None, **options: Any
    ) -> None:
        if accept_restore is not None:
            if not (accept_restore.strip() and storable(accept_restore)):
                raise CommandError(_("Give the reason for the restore."))
            sealing.accept_restore(accept_restore)
        report = verification.everything(
            console.progress(self), [*map(keys.read_public, public_key)] or None, checkpoint
        )
        for line in (*console.lines(report.findings), *report.notes):
            self.stdout.write(line)
        counts = _("%(instances)d requests, %(entries)d entries, %(changes)d changes and %(checkpoints)d checkpoints")
        self.stdout.write(_("Checked %s.") % (counts % vars(report)))
        if report.faults:
            words = ngettext(
                "The trail does not verify: %d fault.", "The trail does not verify: %d faults.", report.faults
            )
            raise CommandError(words % report.faults)
        if report.unsigned:
            self.stdout.write(_("%d entries and changes were not yet in a checkpoint.") % report.unsigned)
        if not public_key:
            sealing.seal()
        self.stdout.write(_("The trail is intact."))
