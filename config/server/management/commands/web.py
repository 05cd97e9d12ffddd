from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from uvicorn.supervisors import Multiprocess

from config import environment
from config.server import listening
from workflows.conf import site_url


class Command(BaseCommand):
    help = "Runs the web server and WebSockets alone, beside Celery's worker and beat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        listening.add_arguments(parser)
        parser.add_argument("--processes", type=listening.number(1, 256), default=1, help="default 1; one for a core")

    def handle(self, *args: Any, host: str, port: int, processes: int, **options: Any) -> None:
        if missing := [name for name in ("SIGNOFF_URL", "REDIS_URL") if not environment.text(name)]:
            raise CommandError(f"Set {' and '.join(missing)}, or run everything in one process with `signoff serve`.")
        with listening.listen(host, port) as listener:
            self.stdout.write(f"Signoff is listening on {listening.address_of(listener, host)} for {site_url()}")
            self.stdout.flush()
            if processes == 1:
                listening.server().run([listener])
            else:
                Multiprocess(listening.configuration(processes), [listener]).run()
