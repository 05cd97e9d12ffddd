"""Telling the workers that there is work. A wake-up carries nothing and may be lost: the sweep covers for it."""

import logging
import os
import threading
import time

from celery import current_app

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
# Wake-ups closer together than this become one message.
_GAP_SECONDS = 0.015
# While they keep coming faster than that, the gap grows up to this. Small batches would cost more than the calls do.
_BUSY_GAP_SECONDS = SWEEP_SECONDS


class _Waker:
    """Publishes from a thread of its own, so that callers never wait for the broker."""

    def __init__(self) -> None:
        self.wanted = threading.Event()
        self.sweeps = False
        self._asked = 0
        self._settled = False
        self._started = threading.Lock()

    def start(self) -> None:
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._publish_for_ever, name="signoff-waker", daemon=True).start()

    def wake(self) -> None:
        if not self._settled:
            self._settled = True
            # Nobody outside this process hears an in-memory broker.
            if not (current_app.conf.broker_url or "memory:").startswith("memory:"):
                self.start()
        self._asked += 1
        if not self.wanted.is_set():
            self.wanted.set()

    def _publish_for_ever(self) -> None:
        failing = False
        while True:
            self.wanted.wait(SWEEP_SECONDS if self.sweeps else None)
            self.wanted.clear()
            gap, self._asked = min(max(self._asked, 1) * _GAP_SECONDS, _BUSY_GAP_SECONDS), 0
            try:
                publish("signoff.sweep")
                failing = False
            except Exception as error:
                if not failing:
                    logger.warning("The broker cannot be reached, so jobs wait in the database: %s", error)
                failing = True
            time.sleep(SWEEP_SECONDS if failing else gap)


_waker = _Waker()
if hasattr(os, "register_at_fork"):
    # A forked child has none of its parent's threads.
    os.register_at_fork(after_in_child=lambda: _Waker.__init__(_waker))


def publish(task: str, *args: str) -> None:
    current_app.send_task(task, args, retry=False, ignore_result=True)


def wake() -> None:
    """Call after committing jobs. It returns at once and never raises."""
    try:
        _waker.wake()
    except Exception:
        logger.exception("Could not wake the workers")


def sweep_regularly() -> None:
    """In a worker: look for due jobs every second, woken or not."""
    _waker.sweeps = True
    _waker.start()
    wake()
