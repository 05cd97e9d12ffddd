"""The Celery tasks. They carry no work of their own: each says where in the job table to look."""

import threading
from collections import Counter
from typing import Any

from celery import shared_task, signals
from django.conf import settings
from django.db import connection

from workflows.jobs import leases, runner, wakeups
from workflows.jobs.readiness import migrated
from workflows.jobs.registry import Handler, handlers, services

_CAPACITY = {"default": 4, "webhooks": 8}
_OTHER_CAPACITY = 2

_stopping = threading.Event()
_lock = threading.Lock()
# The threads of this process at work in each lane, and on each kind.
_lanes: Counter[str] = Counter()
_kinds: Counter[str] = Counter()


def _has_room(handler: Handler) -> bool:
    capacity: int = (_CAPACITY | getattr(settings, "SIGNOFF_JOB_LANES", {})).get(handler.lane, _OTHER_CAPACITY)
    # A second thread on a batched kind would only halve the batches and shuffle their order.
    return _lanes[handler.lane] < capacity and not (handler.batch and _kinds[handler.kind])


def _runnable(lane: str | None = None) -> list[Handler]:
    if _stopping.is_set():
        return []
    return leases.due([each for each in handlers.values() if lane in (None, each.lane) and _has_room(each)])


def _run_next(handler: Handler) -> int:
    """Counts the jobs run. A batch that was not full counts as none: what came in since can wait for company."""
    with _lock:
        if _stopping.is_set() or not _has_room(handler):
            return 0
        _lanes[handler.lane] += 1
        _kinds[handler.kind] += 1
    try:
        jobs = leases.claim(handler)
        if jobs and _runnable(handler.lane):
            wakeups.wake()  # This job may be slow, so call another thread to the rest.
        if not handler.atomic and connection.vendor != "sqlite":
            connection.close()  # It goes back to the pool while the job waits on the network.
        count = runner.run(handler, jobs)
        return 0 if handler.batch and count < handler.batch and jobs and jobs[0].attempts == 1 else count
    finally:
        with _lock:
            _lanes[handler.lane] -= 1
            _kinds[handler.kind] -= 1


def run_lane(lane: str) -> None:
    """Works in a lane until nothing is due there. Returns at once if the lane is full, leaving threads for others."""
    while sum(_run_next(each) for each in _runnable(lane)):
        pass
    if _runnable(lane):
        wakeups.wake()


def sweep() -> None:
    if not migrated():
        return
    # One lane is spared a second trip through the broker: the default one if it is due, as live updates wait there.
    lanes = sorted({each.lane for each in _runnable()}, key=lambda lane: lane != "default")
    for lane in lanes[1:]:
        wakeups.publish("signoff.run_lane", lane)
    if lanes:
        run_lane(lanes[0])


def start_service(name: str) -> None:
    if name in services and migrated():
        runner.request_service(name)


def stop(**kwargs: Any) -> None:
    """Lets running jobs finish, and starts no more."""
    _stopping.set()


def _start(**kwargs: Any) -> None:
    wakeups.sweep_regularly()


for _task in (run_lane, sweep, start_service):
    shared_task(name=f"signoff.{_task.__name__}", ignore_result=True)(_task)
signals.worker_ready.connect(_start)
signals.worker_shutting_down.connect(stop)
