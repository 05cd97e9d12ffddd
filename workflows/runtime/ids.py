"""Ids that need no trip to the database.

An instance's id is a time-ordered UUID whose last six digits are zero. Its tasks and jobs put their number there, so
a task's id names its instance, and a job's id is the same on every try.
"""

import os
import time
from datetime import datetime
from typing import Any
from uuid import UUID

_ZEROS = "000000"


def new() -> str:
    milliseconds, nanoseconds = divmod(time.time_ns(), 1_000_000)
    clock, noise = f"{milliseconds:012x}", os.urandom(5).hex()
    return f"{clock[:8]}-{clock[8:]}-7{nanoseconds * 4096 // 1_000_000:03x}-8{noise[:3]}-{noise[3:9]}{_ZEROS}"


def first_at(moment: datetime) -> UUID:
    """No instance that starts at or after this moment has a lower id."""
    return UUID(int=max(0, int(moment.timestamp() * 1000)) << 80)


def part(instance_id: str, number: int) -> str:
    return f"{instance_id[:-6]}{number:06x}"


def split(part_id: str) -> tuple[str, int]:
    return part_id[:-6] + _ZEROS, int(part_id[-6:], 16)


def parse(value: Any) -> str | None:
    """The usual spelling of a UUID, or None for anything else."""
    try:
        return str(value if isinstance(value, UUID) else UUID(value))
    except (ValueError, TypeError, AttributeError):
        return None
