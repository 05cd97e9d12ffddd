"""What `serve` and `web` share: the address, the socket and uvicorn's options."""

import errno
import ipaddress
import os
import signal
import socket
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

import uvicorn
from django.core.management import CommandError

from config.address import bracketed

SIGNALS = (signal.SIGINT, signal.SIGTERM)


def number(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            raise ArgumentTypeError(f"{text!r} is not a number from {low} to {high}")
        return int(text)

    return read


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=number(0, 65535), default=8000, help="default 8000; 0 takes a free one")
    parser.add_argument("--host", default="127.0.0.1", help="default 127.0.0.1: this machine only")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise CommandError(f"Port {port} is already in use on {host}. Choose another with --port.") from None
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, host: str) -> str:
    bound, port = listener.getsockname()[:2]
    return f"http://{bracketed(socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else host)}:{port}"


def configuration(processes: int = 1) -> uvicorn.Config:
    return uvicorn.Config(
        "config.asgi:application",
        workers=processes,
        # Nobody's by default, where uvicorn would believe this machine's.
        forwarded_allow_ips=os.environ.get("FORWARDED_ALLOW_IPS", "").replace(",", " ").split(),
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=64 * 1024,
        timeout_graceful_shutdown=10,
        # A busy process is not hung. But a signal waits while one is being asked, so not much longer.
        timeout_worker_healthcheck=15,
    )


def server() -> uvicorn.Server:
    """One that a signal stops, with the exit code 0."""
    config = configuration()
    config.load()
    made = uvicorn.Server(config)
    # uvicorn catches these only while it runs, and raises them again afterwards.
    for each in SIGNALS:
        signal.signal(each, lambda *_: setattr(made, "should_exit", True))
    return made
