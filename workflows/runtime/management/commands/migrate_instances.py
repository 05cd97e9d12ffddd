"""`signoff migrate_instances WORKFLOW`: moves a workflow's Active instances to another version."""

from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core.errors import Refused
from workflows.core.state import Status
from workflows.definitions.management.sources import WorkflowCommand
from workflows.runtime import arguments, migrating


class Command(WorkflowCommand):
    help = "Moves a workflow's Active instances to its live version, or another. Those that cannot move safely stay."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--to", metavar="VERSION", help="a published version's number or hash; by default the live one")
        add("--map", action="append", default=[], metavar="OLD=NEW", help="where a node's requests go; repeatable")
        add("--instance", action="append", metavar="ID", help="only this one; repeatable")
        add("--reason", default="", help="for the audit trail")
        add("--dry-run", action="store_true", help="say what would happen, and change nothing")

    def run(self, options: dict[str, Any]) -> None:
        if not all("=" in pair for pair in options["map"]):
            raise CommandError(_("Write a mapping as OLD=NEW, with the keys of two nodes."))
        moved, stuck = self._migrate(options)
        words = (
            _("Would move: {moved}. Cannot move: {stuck}.")
            if options["dry_run"]
            else _("Moved: {moved}. Not moved: {stuck}.")
        )
        if stuck:
            raise CommandError(words.format(moved=moved, stuck=stuck))
        self.stdout.write(words.format(moved=moved, stuck=stuck))

    def _migrate(self, options: dict[str, Any]) -> tuple[int, int]:
        definition = self.definition(options)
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
