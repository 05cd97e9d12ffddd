"""What a call did, as the journal records it."""

from enum import StrEnum
from typing import Any, NamedTuple

from workflows.core.state import Person


class EventType(StrEnum):
    STARTED = "started"
    MOVED = "moved"
    TASK_OPENED = "task_opened"
    DECIDED = "decided"
    CARRIED_OVER = "carried_over"
    GATE_SKIPPED = "gate_skipped"
    TRANSITIONED = "transitioned"
    CLAIMED = "claimed"
    RELEASED = "released"
    REASSIGNED = "reassigned"
    APPROVER_ADDED = "approver_added"
    COMMENTED = "commented"
    VALUES_CHANGED = "values_changed"
    REOPENED = "reopened"
    RESTARTED = "restarted"
    WITHDRAWN = "withdrawn"
    RECORD_MISSING = "record_missing"
    INCIDENT_RAISED = "incident_raised"
    INCIDENT_CLEARED = "incident_cleared"
    REMINDED = "reminded"
    BREACHED = "breached"
    ESCALATED = "escalated"
    SCHEDULED = "scheduled"
    ACTION_QUEUED = "action_queued"
    ACTION_BEGUN = "action_begun"
    ACTION_DONE = "action_done"
    ACTION_SKIPPED = "action_skipped"
    ACTION_FAILED = "action_failed"
    TRY_FAILED = "try_failed"
    COMPENSATED = "compensated"
    COMPENSATION_ENDED = "compensation_ended"
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    FAILED = "failed"
    RESUMED = "resumed"
    RETRIED = "retried"
    MIGRATED = "migrated"


class Event(NamedTuple):
    """`facts` are kept for ever. `people` and `content` (comments, values, messages) are personal, and erasable."""

    type: EventType
    node: str
    facts: dict[str, Any]
    people: dict[str, Person | None] | None
    content: dict[str, Any] | None
