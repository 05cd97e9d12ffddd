"""The Celery application: `celery -A config worker` and `celery -A config beat`."""

import os
from pathlib import Path
from typing import Any

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("signoff")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


def _keep_djangos_logging(**kwargs: Any) -> None:
    """Celery sets up its own unless this signal has a receiver."""


def _show_life(**kwargs: Any) -> None:
    if name := os.environ.get("SIGNOFF_ALIVE_FILE"):
        Path(name).touch()


def _show_life_on_sending(**kwargs: Any) -> None:
    signals.after_task_publish.connect(_show_life)


signals.setup_logging.connect(_keep_djangos_logging)
# For health checks: a worker finishes a sweep about every second, and beat sends a task at least every minute.
signals.task_success.connect(_show_life)
signals.beat_init.connect(_show_life_on_sending)
