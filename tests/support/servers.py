"""Throwaway Redis and SMTP servers on loopback."""

import email
import email.policy
import subprocess
from contextlib import contextmanager

import pytest
from aiosmtpd.controller import Controller

from tests.support.programs import free_port, listens, require, running, wait_until


@contextmanager
def redis_server(port):
    command = [require("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(command, stdout=subprocess.DEVNULL):
        wait_until(lambda: listens(port))
        yield f"redis://127.0.0.1:{port}/0"


@pytest.fixture
def redis_url():
    with redis_server(free_port()) as url:
        yield url


class Mailbox:
    """What the SMTP server received. Put replies such as "451 Try later" in `refusals` to refuse the next messages."""

    def __init__(self):
        self.host, self.port = "127.0.0.1", free_port()
        self.url = f"smtp://{self.host}:{self.port}"
        self.messages, self.envelopes, self.refusals = [], [], []

    async def handle_DATA(self, server, session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        self.envelopes.append(envelope)
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def smtp_server(settings):
    """A real SMTP server, to which this process's mail goes. Give `.url` to other processes as EMAIL_URL."""
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname=mailbox.host, port=mailbox.port, server_hostname="localhost")
    controller.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = mailbox.host, mailbox.port
    settings.SIGNOFF_EMAIL_CONFIGURED = True
    yield mailbox
    controller.stop()
