"""Starting the periodic services without Signoff's beat scheduler, which a host project does not run."""

import logging
import threading
import time
from typing import Any

from celery import shared_task, signals
from django.utils import timezone

from workflows.jobs import runner, wakeups
from workflows.jobs.models import Lane
from workflows.jobs.readiness import migrated
from workflows.jobs.registry import services

logger = logging.getLogger(__name__)

_TASK = "signoff.start_due_services"
_LOOK_SECONDS = 10


def start_due_services() -> None:
    """Goes by each service's last run, so any number of processes may call it, as often as they like."""
    if not migrated():
        return
    last, now = dict(Lane.objects.filter(pk__in=services).values_list("pk", "last_run_at")), timezone.now()
    for name, service in services.items():
        if not (ran := last.get(name)) or ran + service.every <= now:
            runner.request_service(name)


def _keep_time() -> None:
    while True:
        try:
            wakeups.publish(_TASK)
        except Exception as error:
            logger.warning("The broker cannot be reached, so the periodic services wait: %s", error)
        time.sleep(_LOOK_SECONDS)


def _start(sender: Any, **kwargs: Any) -> None:
    if not str(sender.app.conf.beat_scheduler).startswith("workflows.jobs.beat"):
        threading.Thread(target=_keep_time, name="signoff-services", daemon=True).start()


shared_task(name=_TASK, ignore_result=True)(start_due_services)
signals.worker_ready.connect(_start)
