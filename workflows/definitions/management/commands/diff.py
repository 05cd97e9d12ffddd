"""`signoff diff WORKFLOW [NEW]` or `signoff diff OLD.xml NEW.xml`: what differs in meaning."""

from itertools import groupby
from textwrap import indent
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from workflows.core import jsontext
from workflows.definitions import comparing
from workflows.definitions.management import sources


class Command(sources.WorkflowCommand):
    help = "Lists what differs in meaning between two versions of a workflow, or between two XML files."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("new", nargs="?", help=f"{sources.SOURCE}; by default the draft")
        parser.add_argument("--base", default="live", help="what to compare it with; by default the live version")
        parser.add_argument("--json", action="store_true", help="print everything as JSON")

    def run(self, options: dict[str, Any]) -> None:
        if not sources.is_file(options["workflow"]):
            definition = self.definition(options)
            found = comparing.compare(*(sources.source(definition, options[side]) for side in ("base", "new")))
        elif options["new"]:
            found = comparing.compare(sources.read(options["workflow"]), sources.read(options["new"]))
        else:
            raise CommandError(_("Name a second file to compare it with."))
        if options["json"]:
            self.stdout.write(jsontext.dumps(found))
            return
        for place, changes in groupby(found["changes"], lambda change: change["place"]):
            self.stdout.write(place)
            for change in changes:
                self.stdout.write(f"  {change['text']}")
                for sign, side in (("-", change["before"]), ("+", change["after"])):
                    if side not in change["text"]:
                        self.stdout.write(indent(side, f"    {sign} "))
        if not found["changes"]:
            self.stdout.write(_("Nothing differs in meaning."))
