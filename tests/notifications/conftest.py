import threading
from contextlib import suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import time_machine
from django.utils import timezone

from workflows.jobs.runner import drain


class Receiver(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append(SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body))
        reply = self.server.replies.pop(0) if self.server.replies else (200, "{}")
        with suppress(OSError):  # Signoff hangs up on a reply that is too slow or too long.
            reply(self) if callable(reply) else self.reply(*reply)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def reply(self, status, body="", headers=None):
        content = body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def receiver(settings):
    """An HTTP server that webhooks may call. `replies` holds `(status, body, headers)`, or functions of the handler."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls, server.replies, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        settings.SIGNOFF_WEBHOOK_ALLOWED_HOSTS = [f"127.0.0.1:{server.server_port}"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def later():
    """`later(hours=2)` moves the clock on, and runs the jobs that are due by then."""
    with time_machine.travel(timezone.now()) as clock:

        def move(**span):
            clock.shift(timedelta(**span))
            drain()

        move.to = clock.move_to
        yield move
