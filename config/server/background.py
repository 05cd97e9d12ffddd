"""A Celery worker and beat in threads of this process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery.beat import Service
from celery.worker import state

from config.celery import app
from workflows.jobs import tasks, wakeups


@contextmanager
def worker_and_beat() -> Iterator[None]:
    """On leaving, it waits for the jobs that are running."""
    worker = app.WorkController(
        pool_cls="threads",
        ready_callback=lambda consumer: wakeups.sweep_regularly(),
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    beat = Service(app, scheduler_cls=app.conf.beat_scheduler)
    working = threading.Thread(target=worker.start, name="signoff-worker", daemon=True)
    working.start()
    threading.Thread(target=beat.start, name="signoff-beat", daemon=True).start()
    try:
        yield
    finally:
        tasks.stop()
        beat.stop()
        state.should_stop = 0  # The exit code; the worker sees it when its next message arrives.
        wakeups.wake()
        # Bounded, in case it is waiting for its broker. Python itself waits for the pool's threads at exit.
        working.join(3)
