"""`signoff publish FILE… [--company SLUG]`: creates or updates and publishes, all of the files or none."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core.errors import Refused
from workflows.core.language import Finding
from workflows.definitions import publishing
from workflows.definitions.models import Definition
from workflows.directory import tenancy
from workflows.directory.models import Company
from workflows.directory.names import fold


class Command(BaseCommand):
    help = "Publishes workflow XML files. If one has an error, none is published. An unchanged file changes nothing."
    requires_migrations_checks = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument("--company", metavar="SLUG", help="needed when there are several companies")

    def handle(self, *args: Any, files: list[str], company: str | None, **options: Any) -> None:
        with transaction.atomic():
            try:
                owner = tenancy.company_for(None, company)
            except Refused as refusal:
                slugs = ", ".join(Company.objects.order_by("slug").values_list("slug", flat=True)[:20])
                hint = " " + _("Use --company with one of: %(slugs)s.") % {"slugs": slugs} if slugs else ""
                raise CommandError(refusal.detail + hint) from None
            self.paths: dict[str, str] = {}
            outcomes = [self._publish(path, owner) for path in dict.fromkeys(files)]
            if not all(outcomes):
                raise CommandError(_("Nothing was published."))
        self.stdout.write("\n".join(outcomes))

    def _publish(self, path: str, company: Company) -> str:
        """Says what became of the file. Empty when it was refused."""
        try:
            with Path(path).open("rb") as file:
                source = file.read(conf.limits().definition_bytes + 1)
        except OSError as error:
            return self._refuse(path, _("The file cannot be read: %(cause)s.") % {"cause": error.strerror})
        compiled = publishing.validate(xml=source, company=company)
        for finding in compiled.findings:
            self.stdout.write(f"{path}:{finding}")
        if compiled.errors:
            return ""
        if (other := self.paths.setdefault(fold(compiled.name), path)) != path:
            return self._refuse(path, _("%(path)s has the same Name.") % {"path": other})
        named = (each for each in Definition.objects.filter(company=company) if fold(each.name) == fold(compiled.name))
        definition = next(named, None)
        # Someone's draft is left alone when the file is what is live.
        unchanged = definition and definition.live and definition.live.hash == publishing.hash_of(compiled.text)
        try:
            if definition is None:
                definition = publishing.create(company=company, xml=source, publish=True, user=None)
            elif not unchanged:
                publishing.save(definition=definition, xml=source, publish=True, user=None)
        except Refused as refusal:
            return self._refuse(path, refusal.detail)
        outcome = _("%(name)s is unchanged.") if unchanged else _("Published %(name)s.")
        inactive = "" if definition.is_active else " " + _("It is inactive, so it cannot be started.")
        return f"{path}: {outcome % {'name': definition.live}}{inactive}"

    def _refuse(self, path: str, message: str) -> str:
        self.stdout.write(f"{path}:{Finding(1, 'error', message)}")
        return ""
