"""`signoff publish FILE… [--company SLUG]`: creates or updates and publishes, all of the files or none."""

from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.core.language import Compiled
from workflows.definitions import publishing
from workflows.definitions.management.files import FileCommand
from workflows.definitions.models import Definition
from workflows.directory import tenancy
from workflows.directory.models import Company
from workflows.directory.names import fold


class Command(FileCommand):
    help = "Publishes workflow XML files. If one has an error, none is published. An unchanged file changes nothing."
    requires_migrations_checks = True

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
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
        self.say("\n".join(outcomes))

    def _publish(self, path: str, company: Company) -> str:
        """Says what became of the file. Empty when it was refused."""
        if (source := self.read(path)) is None:
            return ""
        compiled = publishing.validate(xml=source, company=company)
        if self.report(path, compiled.findings):
            return ""
        if (other := self.paths.setdefault(fold(compiled.name), path)) != path:
            self.refuse(path, _("%(path)s has the same Name.") % {"path": other})
            return ""
        try:
            return f"{path}: {_make_live(compiled, company)}"
        except Refused as refusal:
            self.refuse(path, refusal.detail)
            return ""


def _make_live(compiled: Compiled, company: Company) -> str:
    named = (each for each in Definition.objects.filter(company=company) if fold(each.name) == fold(compiled.name))
    if (definition := next(named, None)) is None:
        return _("Published %s.") % publishing.create(company=company, xml=compiled.text, publish=True, user=None).live
    digest, draft = publishing.hash_of(compiled.text), definition.draft
    if definition.live and definition.live.hash == digest:
        # Someone's draft is left alone when the file is what is live.
        said = [_("%s is unchanged.") % definition.live]
    else:
        said = [
            _("Published %s.")
            % publishing.save(definition=definition, xml=compiled.text, publish=True, user=None).version
        ]
        if draft and draft.hash != digest:
            said.append(_("It replaces the draft, version %s, which stays in the history.") % draft.number)
    if not definition.is_active:
        said.append(_("It is inactive, so it cannot be started."))
    return " ".join(said)
