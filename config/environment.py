"""Reading and checking environment variables."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured


def text(name: str, default: str = "") -> str:
    """An empty variable counts as not set."""
    return os.environ.get(name, "").strip() or default


def one_of(name: str, default: str, *others: str) -> str:
    if (value := text(name, default).lower()) not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be one of {', '.join((default, *others))}: not {value!r}")
    return value


def number(name: str, default: int, allowed: range) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and len(value) < 10 and int(value) in allowed):
        raise ImproperlyConfigured(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}: not {value!r}")
    return int(value)


def url(name: str, *schemes: str) -> str:
    value = text(name)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and parts.port != 0
    except ValueError:
        valid = False
    if value and not valid:
        # The value may hold a password, so it is not repeated.
        starts = ", ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must be a URL that starts with one of {starts} (percent-encode a password)")
    return value


def data_folder() -> Path:
    return Path(text("SIGNOFF_DATA_DIR", "signoff-data")).expanduser().resolve()
