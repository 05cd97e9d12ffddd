"""Settings and an app for real processes. Its jobs note each start in a file, and can be held until released."""

import os
import time
from datetime import timedelta

from django.apps import AppConfig

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS, SIGNOFF_DATA_DIR

INSTALLED_APPS = [*INSTALLED_APPS, "tests.jobs.probe.Probe"]
SIGNOFF_JOB_LEASE_SECONDS = 3


def note(name, attempt=1):
    with (SIGNOFF_DATA_DIR / "starts").open("a") as file:
        file.write(f"{name} {attempt} {os.getpid()}\n")


def run(job):
    from workflows.jobs.queue import enqueue

    note(job.payload["name"], job.attempt)
    while job.payload.get("hold") and not (SIGNOFF_DATA_DIR / "release").exists():
        time.sleep(0.02)
    if "then" in job.payload:
        enqueue("probe.mail", {"name": job.payload["then"]})


class Probe(AppConfig):
    name = "tests.jobs.probe"

    def ready(self):
        from workflows.jobs.registry import handler, service

        for lane in ("default", "mail", "webhooks"):
            handler(f"probe.{lane}", lane=lane)(run)
        service("probe.service", title="Probe", every=timedelta(days=1))(lambda: note("service"))
