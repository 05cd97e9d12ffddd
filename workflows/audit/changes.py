"""Recording a change to definitions or the directory, in the transaction that makes it."""

from typing import Any

from workflows.audit.models import Change
from workflows.core import jsontext


def record(type: str, subject: str, *, company_id: int | None, user: Any, **detail: Any) -> Change:
    """`user` is None for a command or host code."""
    actor = {"actor": user.get_username(), "actor_key": str(user.pk)} if user else {}
    return Change.objects.create(
        type=type, subject=subject, company_id=company_id, detail=jsontext.dumps(detail), **actor
    )
