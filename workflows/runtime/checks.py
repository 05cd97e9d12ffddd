"""System checks for settings without which the engine's promises do not hold."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, register
from django.db import connection


@register()
def database(**kwargs: Any) -> list[CheckMessage]:
    default = settings.DATABASES["default"]
    options: Any = default.get("OPTIONS", {})
    found: list[CheckMessage] = []
    if "sqlite" in str(default["ENGINE"]) and str(options.get("transaction_mode")).upper() not in (
        "IMMEDIATE",
        "EXCLUSIVE",
    ):
        hint = 'Set DATABASES["default"]["OPTIONS"]["transaction_mode"] to "IMMEDIATE".'
        found.append(
            Error("On SQLite, Signoff locks an instance by beginning a write transaction.", hint, id="signoff.E001")
        )
    if not settings.USE_TZ:
        found.append(Error("Signoff needs times with a zone.", "Set USE_TZ to True.", id="signoff.E002"))
    if connection.vendor not in ("postgresql", "sqlite"):
        hint = 'Set DATABASES["default"]["ENGINE"] to "django.db.backends.postgresql".'
        found.append(Error("Signoff runs on PostgreSQL and SQLite only.", hint, id="signoff.E009"))
    return found


@register()
def shadows(**kwargs: Any) -> list[CheckMessage]:
    """Here and not in the `signoff` package, which may be the hidden one."""
    root, hint = Path(__file__).resolve().parents[2], "Rename it, or move it into a package of your own."
    return [
        Error(f"{spec.origin} hides Signoff's package '{name}'.", hint, id="signoff.E003")
        for name in ("signoff", "designer", "approvals", "notifications")
        if (spec := find_spec(name)) and spec.origin and not Path(spec.origin).resolve().is_relative_to(root / name)
    ]
