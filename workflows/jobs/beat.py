"""The beat scheduler: django-celery-beat's, kept in step with the registered services."""

import logging
import time
from typing import Any

from django.db import Error, connection
from django.utils import timezone
from django_celery_beat.models import PeriodicTask
from django_celery_beat.schedulers import DatabaseScheduler

from workflows.jobs.readiness import migrated
from workflows.jobs.registry import services

logger = logging.getLogger(__name__)

_TASK = "signoff.start_service"


class Scheduler(DatabaseScheduler):  # type: ignore[misc]
    def setup_schedule(self) -> None:
        if not migrated():
            logger.warning("Waiting for the database and its migrations.")
        while not migrated():
            time.sleep(1)
        PeriodicTask.objects.filter(task=_TASK).exclude(name__in=services).delete()
        for name, service in services.items():
            row = self.Entry.from_entry(name, app=self.app, task=_TASK, schedule=service.every, args=[name]).model
            # A new service is due at once: counted from start-up, a daily one would never run under daily restarts.
            PeriodicTask.objects.filter(pk=row.pk, last_run_at=None).update(last_run_at=timezone.now() - service.every)
        super().setup_schedule()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        try:
            return float(super().tick(*args, **kwargs))
        except Error:
            logger.exception("Could not read the schedule; trying again.")
            connection.close()
            return float(self.max_interval)
