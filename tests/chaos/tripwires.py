"""Named points at which a process kills itself. The run arms one by making a file; whoever removes the file dies."""

import os
import signal
import threading
from functools import partial

from django.apps import AppConfig
from django.conf import settings
from django.core.signals import request_started
from django.db import transaction

POINTS = (
    "before a call's commit",
    "after a call's commit",
    "before a job's commit",
    "after a job's commit",
    "after sending a mail",
    "after sending a webhook",
)

_thread = threading.local()


def _pass(point):
    try:
        (settings.SIGNOFF_DATA_DIR / point).unlink()
    except FileNotFoundError:
        return
    os.kill(os.getpid(), signal.SIGKILL)


def _after(owner, name, then):
    original = getattr(owner, name)

    def wrapped(*args, **kwargs):
        result = original(*args, **kwargs)
        then()
        return result

    setattr(owner, name, wrapped)


def _written():
    whose = "a call's" if getattr(_thread, "serves", False) else "a job's"
    if transaction.get_connection().in_atomic_block:
        _pass(f"before {whose} commit")
    transaction.on_commit(partial(_pass, f"after {whose} commit"))


def _serving(**kwargs):
    _thread.serves = True


class Tripwires(AppConfig):
    name = "tests.chaos"

    def ready(self):
        from django.core.mail.backends.smtp import EmailBackend

        from notifications.webhooks import client
        from workflows.jobs import runner
        from workflows.runtime.store.database import Database

        request_started.connect(_serving)
        _after(Database, "write", _written)
        _after(Database, "write_if_unchanged", _written)
        _after(EmailBackend, "send_messages", partial(_pass, "after sending a mail"))
        _after(client, "request", partial(_pass, "after sending a webhook"))
        runner._FIRST_WAIT_SECONDS = 2
