import signal
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, call_command
from django.db import connection

from config import environment
from config.address import settings_for
from config.server import listening
from config.server.background import worker_and_beat
from workflows.conf import site_url


class Command(BaseCommand):
    help = "Migrates, then runs the web server, WebSockets, a worker and beat in one process."

    def add_arguments(self, parser: ArgumentParser) -> None:
        listening.add_arguments(parser)
        parser.add_argument("--demo", action="store_true", help="add a demo company and print its logins")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        # Before anything is written, so that a second `serve` by mistake changes nothing.
        with listening.listen(host, port) as listener:
            address = listening.address_of(listener, host)
            if not environment.text("SIGNOFF_URL"):
                for setting, value in settings_for(address).items():
                    setattr(settings, setting, value)
            call_command("migrate", interactive=False, verbosity=0)
            if demo:
                call_command("demo")
            # SQLite's stays open: closing the last connection rewrites the database file from its log.
            if connection.vendor != "sqlite":
                connection.close()
            self._serve(listener, address)

    def _serve(self, listener: socket.socket, address: str) -> None:
        server = listening.server()
        with worker_and_beat():
            public = "" if address == site_url() else f" for {site_url()}"
            self.stdout.write(f"Signoff is listening on {address}{public} (Ctrl-C stops it)")
            self.stdout.flush()
            server.run([listener])
            for number in listening.SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            self.stdout.write("Stopping when running jobs have finished (Ctrl-C stops at once)")
