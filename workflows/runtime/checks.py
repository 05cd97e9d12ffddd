"""System checks for settings without which the engine's promises do not hold."""

from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, register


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
    return found
