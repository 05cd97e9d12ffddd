"""Background work under `serve`: idle cost, commit to handler start, and drain rate. Linux only.

It uses a temporary SQLite database, or the empty database that DATABASE_URL names.
"""

import os
import queue
import random
import signal
import statistics
import tempfile
import threading
import time
from pathlib import Path

import django
from django.core.management import call_command


def measure() -> None:
    from workflows.jobs.models import Job
    from workflows.jobs.queue import enqueue, enqueue_many, new_job
    from workflows.jobs.registry import handler

    starts: queue.Queue[float] = queue.Queue()
    handler("start")(lambda job: starts.put(time.perf_counter()))
    handler("mail", lane="mail")(lambda job: starts.put(time.perf_counter()))
    handler("batch", batch=200)(len)

    @handler("chain")
    def chain(job: object) -> None:
        enqueue("mail", None)
        starts.put(time.perf_counter())

    time.sleep(15)
    cpu = time.process_time()
    time.sleep(20)
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    print(f"idle: {(time.process_time() - cpu) / 20:.1%} of a core, {resident / 1e6:.0f} MB")

    for kind, label in (("start", "default lane"), ("mail", "another lane"), ("chain", "queued by a handler")):
        waits = []
        for _ in range(60):
            time.sleep(random.uniform(0.05, 0.1))
            enqueue(kind, None)
            committed = starts.get() if kind == "chain" else time.perf_counter()
            waits.append((starts.get() - committed) * 1000)
        print(f"{label}: median {statistics.median(waits):.0f} ms, p95 {statistics.quantiles(waits, n=20)[-1]:.0f} ms")

    enqueue_many(new_job("batch", number) for number in range(20_000))
    started = time.perf_counter()
    while Job.objects.filter(kind="batch").exists():
        time.sleep(0.05)
    print(f"empty jobs in batches of 200: {20_000 / (time.perf_counter() - started):.0f} a second")


def measure_and_stop() -> None:
    try:
        measure()
    finally:
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", SIGNOFF_DATA_DIR=folder)
        django.setup()
        threading.Thread(target=measure_and_stop, daemon=True).start()
        call_command("serve", port=0)
