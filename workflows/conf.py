"""Django settings that more than one app reads, with their defaults."""

from functools import cache
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from django.dispatch import receiver

from workflows.core.limits import Limits


@cache
def limits() -> Limits:
    return Limits(**getattr(settings, "SIGNOFF_LIMITS", {}))


def site_url() -> str:
    """The address at which people reach Signoff, for links that leave it."""
    return str(getattr(settings, "SIGNOFF_URL", "")).rstrip("/")


@receiver(setting_changed)
def _forget(**kwargs: Any) -> None:
    limits.cache_clear()
