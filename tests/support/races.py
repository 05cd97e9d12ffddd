"""Calls made at the same instant, each on its own thread and database connection."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from workflows.core.errors import Refused


def together(*calls):
    """What each call returned, or the code of its refusal."""
    gun = threading.Barrier(len(calls))

    def run(call):
        try:
            connections["default"].ensure_connection()
            gun.wait(30)
            return call()
        except Refused as refusal:
            return refusal.code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@pytest.fixture
def slow_step(monkeypatch, transactional_db):
    """Holds every call between its read and its write, so that calls which take no turns are sure to overlap."""
    from workflows.core import machine

    step = machine.step

    def slow(turn, command):
        time.sleep(0.05)
        return step(turn, command)

    monkeypatch.setattr(machine, "step", slow)
