"""`signoff backtest WORKFLOW [DRAFT]`: how past requests would have gone."""

from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils.translation import gettext as _

from workflows.core import jsontext
from workflows.definitions.management import sources
from workflows.runtime import backtests


class Command(sources.WorkflowCommand):
    help = "Replays a workflow's past requests on its draft, and says what would go differently. It changes nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("draft", nargs="?", help=f"{sources.SOURCE}; by default the draft")
        parser.add_argument("--last", type=int, metavar="N", help="only the newest N requests")
        parser.add_argument("--json", action="store_true", help="print everything as JSON")

    def run(self, options: dict[str, Any]) -> None:
        if options["last"] is not None and options["last"] < 1:
            raise CommandError(_("--last must be 1 or more."))
        definition = self.definition(options)
        xml = sources.source(definition, options["draft"])
        test = backtests.prepare(definition, user=None, xml=xml, last=options["last"])
        while test.ended_at is None:
            if test.done and self.stderr.isatty():
                self.stderr.write(_("{done} of {total}").format(done=test.done, total=test.total), str)
            backtests.advance(test)
        report = backtests.report(test)
        if options["json"]:
            self.stdout.write(jsontext.dumps(report))
            return
        self.stdout.write(report["summary"])
        for group in report["groups"]:
            self.stdout.write(f"\n{group['text']}")
            for example in group["examples"]:
                before, after = (" > ".join(example[side]) or "-" for side in ("before", "after"))
                routes = (
                    after if before == after else _("{after} (before: {before})").format(before=before, after=after)
                )
                self.stdout.write(f"  {example['instance']}: {example['detail'] or routes}")
