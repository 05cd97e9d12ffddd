import errno
import ipaddress
import os
import signal
import socket
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection

from config.address import bracketed, settings_for
from config.server.background import worker_and_beat
from workflows.conf import site_url

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise CommandError(f"Port {port} is already in use on {host}. Choose another with --port.") from None
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Command(BaseCommand):
    help = "Migrates, then runs the web server, WebSockets, a worker and beat in one process."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=_port, default=8000, help="default 8000; 0 takes a free one")
        parser.add_argument("--host", default="127.0.0.1", help="default 127.0.0.1: this machine only")
        parser.add_argument("--demo", action="store_true", help="add a demo company and print its logins")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        # Before anything is written, so that a second `serve` by mistake changes nothing.
        with _listen(host, port) as listener:
            bound, port = listener.getsockname()[:2]
            name = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else host
            address = f"http://{bracketed(name)}:{port}"
            if not os.environ.get("SIGNOFF_URL"):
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
        config = uvicorn.Config(
            "config.asgi:application",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            ws_max_size=64 * 1024,
            timeout_graceful_shutdown=10,
        )
        config.load()
        server = uvicorn.Server(config)
        # uvicorn catches these only while it runs, and raises them again afterwards.
        for number in _SIGNALS:
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        with worker_and_beat():
            public = "" if address == site_url() else f" for {site_url()}"
            self.stdout.write(f"Signoff is listening on {address}{public} (Ctrl-C stops it)")
            self.stdout.flush()
            server.run([listener])
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            self.stdout.write("Stopping when running jobs have finished (Ctrl-C stops at once)")
