import logging
import time
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import Error, connection, reset_queries

from signoff.worker import start_due_services
from workflows.jobs import runner, wakeups
from workflows.jobs.readiness import migrated

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Runs Signoff's timers, mail, signals and other jobs, one at a time, without Celery or a broker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--once", action="store_true", help="run what is due, and exit")

    def handle(self, *args: Any, once: bool, **options: Any) -> None:
        if not migrated():
            raise CommandError("The database cannot be reached, or lacks migrations. Run `manage.py migrate`.")
        if once:
            self.stdout.write(f"Jobs run: {_run_due()}")
            return
        self.stdout.write("Running Signoff's jobs (Ctrl-C stops it)")
        self.stdout.flush()
        with suppress(KeyboardInterrupt):
            while True:
                try:
                    _run_due()
                except Error:
                    logger.exception("Could not use the database; trying again.")
                    connection.close()
                reset_queries()
                time.sleep(wakeups.SWEEP_SECONDS)


def _run_due() -> int:
    start_due_services()
    return runner.drain()
