"""What somebody who sees an instance, but may not read its definition, is not told.

A step's input, result and error hold rendered payloads, addresses, SQL and other systems' replies, and a guard gives
away the thresholds that a request has to stay under.
"""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from workflows.audit.journal import AuditEvent
from workflows.definitions.access import READING, permitted_ids


def may_inspect(user: Any, definition_id: int) -> bool:
    return bool(permitted_ids(user, *READING, only=definition_id))


def vague_error() -> str:
    return _("The step did not go through. Whoever manages this workflow can see why.")


def public(event: AuditEvent) -> AuditEvent:
    data = {key: value for key, value in event.data.items() if key not in ("input", "result")}
    if "error" in data:
        data["error"] = vague_error()
    if "guards" in data:
        data["guards"] = [{**guard, "expression": None} for guard in data["guards"]]
    return replace(event, data=data)
