from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import gettext as _

from workflows.backoffice.audit import console, erasure, subjects
from workflows.directory.names import storable


class Command(BaseCommand):
    help = "Shows what erasing a person's data would do or, with --confirm, does it. It cannot be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--confirm", metavar="REASON", help="Erase, and keep this reason on the trail.")
        parser.add_argument(
            "--partly", action="store_true", help="Leave what is in the way, and the account, for later."
        )

    @console.refusals()
    def handle(self, *args: Any, username: str, confirm: str | None, partly: bool, **options: Any) -> None:
        subject = subjects.Subject(subjects.key_of(username))
        if confirm is None:
            tally = erasure.preview(subject, console.progress(self))
            self.stdout.write(_("Nothing has been erased. These names would go: %s") % ", ".join(subject.names))
        elif confirm.strip() and storable(confirm):
            tally = erasure.erase(subject, None, confirm, console.progress(self), partly=partly)
            self.stdout.write(_("Erased in part. Run this again later.") if tally.blocked else _("Erased."))
        else:
            raise CommandError(_("Give the reason for the erasure."))
        words = _(
            "Own requests: %(own)d, with %(files)d files. Other people's requests: %(others)d. "
            "Changes: %(changes)d. Failed starts: %(failed_starts)d. Requests in the way: %(blocked)d."
        )
        for line in (words % vars(tally), *console.lines(tally.obstacles)):
            self.stdout.write(line)
