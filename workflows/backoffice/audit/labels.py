"""What the types of event are called."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from workflows.core.events import EventType as E
from workflows.directory import labels

EVENTS: dict[str, Any] = {
    E.STARTED: _("Request started"),
    E.MOVED: _("Moved to a step"),
    E.TASK_OPENED: _("Task opened"),
    E.DECIDED: _("Decided"),
    E.CARRIED_OVER: _("Approval carried over"),
    E.GATE_SKIPPED: _("Approval step skipped"),
    E.TRANSITIONED: _("Transition taken"),
    E.CLAIMED: _("Task claimed"),
    E.RELEASED: _("Task released"),
    E.REASSIGNED: _("Task reassigned"),
    E.APPROVER_ADDED: _("Approver added"),
    E.COMMENTED: _("Commented"),
    E.VALUES_CHANGED: _("Values changed"),
    E.REOPENED: _("Approval reopened"),
    E.RESTARTED: _("Request restarted"),
    E.WITHDRAWN: _("Task withdrawn"),
    E.RECORD_MISSING: _("Record missing"),
    E.INCIDENT_RAISED: _("Incident raised"),
    E.INCIDENT_CLEARED: _("Incident cleared"),
    E.REMINDED: _("Reminder sent"),
    E.BREACHED: _("SLA breached"),
    E.ESCALATED: _("Task escalated"),
    E.SCHEDULED: _("Timer set"),
    E.ACTION_QUEUED: _("Action queued"),
    E.ACTION_BEGUN: _("Action begun"),
    E.ACTION_DONE: _("Action done"),
    E.ACTION_SKIPPED: _("Action skipped"),
    E.ACTION_FAILED: _("Action failed"),
    E.TRY_FAILED: _("Try failed"),
    E.COMPENSATED: _("Action compensated"),
    E.COMPENSATION_ENDED: _("Compensation ended"),
    E.COMPLETED: _("Request completed"),
    E.CANCELLED: _("Request cancelled"),
    E.FAILED: _("Request failed"),
    E.RESUMED: _("Request resumed"),
    E.RETRIED: _("Request retried"),
    E.MIGRATED: _("Request migrated"),
}


def type_label(type: str) -> str:
    return str(EVENTS.get(type) or labels.of_change(type))
