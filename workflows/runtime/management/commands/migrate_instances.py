"""`signoff migrate_instances WORKFLOW`: moves a workflow's Active instances to another version."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core.errors import Refused
from workflows.core.state import Status
from workflows.definitions import publishing
from workflows.directory import tenancy
from workflows.runtime import arguments, migrating


class Command(BaseCommand):
    help = "Moves a workflow's Active instances to its live version, or another. Those that cannot move safely stay."
    requires_migrations_checks = True

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("workflow", help="its id, name or slug")
        add("--to", metavar="VERSION", help="a published version's number or hash; by default the live one")
        add("--map", action="append", default=[], metavar="OLD=NEW", help="where a node's requests go; repeatable")
        add("--instance", action="append", metavar="ID", help="only this one; repeatable")
        add("--reason", default="", help="for the audit trail")
        add("--dry-run", action="store_true", help="say what would happen, and change nothing")
        add("--company", metavar="SLUG", help="needed when there are several companies")

    def handle(self, *args: Any, **options: Any) -> None:
        if not all("=" in pair for pair in options["map"]):
            raise CommandError(_("Write a mapping as OLD=NEW, with the keys of two nodes."))
        try:
            moved, stuck = self._migrate(options)
        except Refused as refusal:
            raise CommandError(refusal.detail) from None
        words = (
            _("Would move: {moved}. Cannot move: {stuck}.")
            if options["dry_run"]
            else _("Moved: {moved}. Not moved: {stuck}.")
        )
        if stuck:
            raise CommandError(words.format(moved=moved, stuck=stuck))
        self.stdout.write(words.format(moved=moved, stuck=stuck))

    def _migrate(self, options: dict[str, Any]) -> tuple[int, int]:
        company = tenancy.company_for(None, options["company"])
        definition = publishing.find(key=options["workflow"], user=None, company=company)
        target = migrating.target(definition, options["to"])
        rows = definition.instances.filter(status=Status.ACTIVE).exclude(version_hash=target.hash)
        if options["instance"]:
            rows = definition.instances.filter(pk__in=(wanted := set(map(arguments.instance, options["instance"]))))
            if rows.count() < len(wanted):
                raise CommandError(_("Not every --instance is a request of this workflow."))
        keys = [str(key) for key in rows.order_by("pk").values_list("pk", flat=True)]
        mapping = migrating.read_mapping(dict(pair.split("=", 1) for pair in options["map"]))
        reason, size = arguments.text("reason", options["reason"]), conf.limits().batch_items
        stuck = 0
        for start in range(0, len(keys), size):
            batch = keys[start : start + size]
            results = migrating.migrate(batch, None, target, mapping, reason, dry_run=options["dry_run"])
            for key, result in zip(batch, results, strict=True):
                stuck += isinstance(result, Refused)
                said = [_("Cannot move."), result.detail] if isinstance(result, Refused) else result.notes
                self.stdout.write(f"{key}: {' '.join(said)}")
        return len(keys) - stuck, stuck
