"""The one exception by which Signoff says no, in Python and over HTTP."""

from collections.abc import Mapping
from typing import Any

STATUS: Mapping[str, int] = {
    "invalid": 400,
    "invalid_definition": 400,
    "comment_required": 400,
    "ambiguous": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "self_approval": 403,
    "one_person": 403,
    "not_found": 404,
    "already_decided": 409,
    "already_running": 409,
    "already_claimed": 409,
    "already_retried": 409,
    "conflict": 409,
    "not_active": 409,
    "not_failed": 409,
    "not_open": 409,
    "not_your_turn": 409,
    "unavailable": 409,
    "stale": 409,
    "too_large": 413,
    "step_failed": 422,
}


class Refused(Exception):
    """A call was not carried out.

    `code` is stable and is a key of STATUS. `detail` says what to do. `extra` adds plain data for programs: `errors`
    (a path such as `lines.2.amount` to its message), `findings`, `changes`, `failed_start`.
    """

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(code, detail)
        self.code = code
        self.status = STATUS[code]
        self.detail = detail
        self.extra = extra

    def __str__(self) -> str:
        return self.detail
