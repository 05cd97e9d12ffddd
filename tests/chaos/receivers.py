"""The mail server and the bank. Each notes what arrives, and can be made to hang."""

import asyncio
import email
import email.policy
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.programs import free_port

# Longer than the senders wait.
HANG_SECONDS = 4

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Receiver:
    """`received` has {id, instance, call} for each arrival. One that it does not `keep` in a hang is still owed."""

    def __init__(self):
        self.received, self.url = [], ""
        self.armed, self._keeps, self._until = False, False, 0

    def hang(self, keep):
        """From the next arrival on."""
        self._keeps, self.armed = keep, True

    def hangs_on(self, **arrival):
        if self.armed:
            self._until, self.armed = time.monotonic() + HANG_SECONDS, False
        hanging = time.monotonic() < self._until
        if self._keeps or not hanging:
            self.received.append(arrival)
        return hanging


class _Post(Receiver):
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        if envelope.rcpt_tos == ["supplier@example.com"]:
            instance, call = message["Subject"].split()
        else:
            instance, call = _UUID.search(message.get_body("plain").get_content())[0], None
        if self.hangs_on(id=message["Message-ID"].strip(), instance=instance, call=call):
            await asyncio.sleep(HANG_SECONDS)
            return "451 Too late"
        return "250 OK"


@contextmanager
def mail_server():
    post, port = _Post(), free_port()
    controller = Controller(post, hostname="127.0.0.1", port=port, server_hostname="localhost", ready_timeout=60)
    controller.start()
    post.url = f"smtp://127.0.0.1:{port}"
    try:
        yield post
    finally:
        controller.stop()


@contextmanager
def bank_server():
    bank = Receiver()

    class Payments(BaseHTTPRequestHandler):
        def do_POST(self):
            with suppress(OSError, ValueError):  # The sender was killed halfway.
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if bank.hangs_on(id=self.headers["webhook-id"], **body):
                    time.sleep(HANG_SECONDS)
                else:
                    self.send_response_only(204)
                    self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Payments) as server:
        server.socket.listen(64)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bank.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield bank
        finally:
            server.shutdown()
