"""An instance's journal as sentences that people read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth import get_user_model
from django.utils import formats, timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.audit.journal import ERASED, AuditEvent
from workflows.core.commands import APPROVE
from workflows.core.events import EventType as E
from workflows.core.graph import Graph
from workflows.runtime.callers import display_name

_SENTENCES = {
    E.STARTED: gettext_lazy("{who} submitted the request"),
    E.MOVED: gettext_lazy("Moved from “{step}” to “{to}”"),
    E.TASK_OPENED: gettext_lazy("Sent to {holder} at “{step}”"),
    E.DECIDED: gettext_lazy("{who} approved at “{step}”"),
    E.CARRIED_OVER: gettext_lazy("The earlier approval of {user} also counts at “{step}”"),
    E.GATE_SKIPPED: gettext_lazy("“{step}” was skipped, because none of its rules applies"),
    E.TRANSITIONED: gettext_lazy("{who} chose “{label}” at “{step}”"),
    E.CLAIMED: gettext_lazy("{who} claimed the task at “{step}”"),
    E.RELEASED: gettext_lazy("The task of {user} at “{step}” went back to {role}"),
    E.REASSIGNED: gettext_lazy("{who} reassigned the task at “{step}” to {user}"),
    E.APPROVER_ADDED: gettext_lazy("{who} added {user} as an approver at “{step}”"),
    E.COMMENTED: gettext_lazy("{who} commented"),
    E.VALUES_CHANGED: gettext_lazy("{who} changed {fields}"),
    E.REOPENED: gettext_lazy("“{step}” was opened anew, so its earlier approvals no longer count"),
    E.RESTARTED: gettext_lazy("The request started again with its new values"),
    E.WITHDRAWN: gettext_lazy("“{step}” was closed before it was finished"),
    E.RECORD_MISSING: gettext_lazy("The record was not found as expected, so its status was not written"),
    E.INCIDENT_RAISED: gettext_lazy("“{step}” needs an administrator"),
    E.INCIDENT_CLEARED: gettext_lazy("The problem at “{step}” was cleared"),
    E.REMINDED: gettext_lazy("A reminder went out for “{step}”"),
    E.BREACHED: gettext_lazy("“{step}” became overdue"),
    E.ESCALATED: gettext_lazy("“{step}” was escalated to {people}"),
    E.SCHEDULED: gettext_lazy("“{step}” is due on {time}"),
    E.ACTION_QUEUED: gettext_lazy("“{step}” was queued"),
    E.ACTION_BEGUN: gettext_lazy("“{step}” was begun"),
    E.ACTION_DONE: gettext_lazy("“{step}” was carried out"),
    E.ACTION_SKIPPED: gettext_lazy("“{step}” was skipped"),
    E.ACTION_FAILED: gettext_lazy("“{step}” failed"),
    E.TRY_FAILED: gettext_lazy("Try {tries} of “{step}” failed"),
    E.COMPENSATED: gettext_lazy("“{step}” was undone"),
    E.COMPENSATION_ENDED: gettext_lazy("The undoing of finished steps came to an end"),
    E.COMPLETED: gettext_lazy("The request ended at “{step}”"),
    E.CANCELLED: gettext_lazy("{who} cancelled the request"),
    E.FAILED: gettext_lazy("The request stopped, because “{step}” failed"),
    E.RESUMED: gettext_lazy("{who} resumed the request"),
    E.RETRIED: gettext_lazy("{who} started it over as a new request"),
    E.MIGRATED: gettext_lazy("{who} moved the request to version {version} of its workflow"),
}

FILLING = (E.DECIDED, E.TRANSITIONED, E.CARRIED_OVER)

_ROUTINE = {
    E.MOVED, E.TASK_OPENED, E.WITHDRAWN, E.SCHEDULED, E.REMINDED, E.ACTION_QUEUED, E.ACTION_DONE, E.ACTION_SKIPPED,
    E.TRY_FAILED, E.ACTION_BEGUN, E.COMPENSATION_ENDED,
}  # fmt: skip

_TONES = {
    **dict.fromkeys((E.DECIDED, E.CARRIED_OVER), "good"),
    **dict.fromkeys((E.INCIDENT_RAISED, E.BREACHED, E.ESCALATED, E.RECORD_MISSING, E.REOPENED, E.RESTARTED), "warn"),
    **dict.fromkeys((E.FAILED, E.ACTION_FAILED, E.TRY_FAILED), "bad"),
}


@dataclass(frozen=True, slots=True)
class Line:
    """One event, in plain text. `notes` qualify it (an override, an error); the comment is the event's own."""

    event: AuditEvent
    text: str
    # Who acted, or whose approval was carried over. With cover it is "X for Y".
    who: str
    notes: list[str]
    # "good", "warn", "bad" or empty.
    tone: str
    # The engine's bookkeeping, which a short history leaves out.
    routine: bool

    @property
    def fills(self) -> int | None:
        """The number of the task that this event filled."""
        return self.event.data.get("task") if self.event.type in FILLING else None


def names(keys: Iterable[Any]) -> dict[str, str]:
    """The names of the accounts that still exist, by their keys as text."""
    users = get_user_model()._default_manager.filter(pk__in={key for key in keys if key is not None})
    return {str(user.pk): display_name(user) for user in users}


def step_title(graph: Graph, key: str | None) -> str:
    """After a migration, the history names nodes of the version before."""
    return graph.nodes[key].title if key and key in graph.nodes else key or ""


def field_title(graph: Graph, key: str) -> str:
    return graph.fields[key].title if graph.fields and key in graph.fields else key


def lines(graph: Graph, events: Sequence[AuditEvent]) -> list[Line]:
    """A line for each event, in the active language and time zone. It takes one query."""
    known = names(key for event in events for key in event.keys.values())
    return [_line(graph, event, known) for event in events]


def _line(graph: Graph, event: AuditEvent, known: dict[str, str]) -> Line:
    data, kind = event.data, E(event.type)

    def person(part: str) -> str:
        username = event.actor if part == "actor" else data.get(part)
        return ERASED if username == ERASED else known.get(str(event.keys.get(part)), username or "")

    who = person("user" if kind is E.CARRIED_OVER else "actor") or _("The system")
    if (absent := person("on_behalf_of") or person("initiator")) and absent != who:
        who = _("{stand_in} for {absent}").format(stand_in=who, absent=absent)
    moment = data.get("due_at") or data.get("until")
    sentence, tone = _variant(event) or (str(_SENTENCES[kind]), _TONES.get(kind, ""))
    text = sentence.format(
        who=who,
        step=step_title(graph, event.node),
        to=step_title(graph, data.get("to")),
        user=person("user"),
        holder=person("user") or data.get("role") or _("nobody"),
        role=data.get("role", ""),
        label=data.get("label", ""),
        version=data.get("version", ""),
        tries=data.get("tries", ""),
        fields=", ".join(field_title(graph, key) for key in data.get("changes", ())) or _("values"),
        people=", ".join([*data.get("users", ()), *data.get("roles", ())]) or _("nobody"),
        time=moment and formats.date_format(timezone.localtime(datetime.fromisoformat(moment)), "DATETIME_FORMAT"),
    )
    return Line(event, text, who, _notes(event, person("user") or data.get("role", "")), tone, kind in _ROUTINE)


def _variant(event: AuditEvent) -> tuple[str, str] | None:
    """The sentence and tone of an event that its type alone does not describe."""
    if event.type == E.DECIDED and event.decision != APPROVE:
        return _("{who} rejected at “{step}”"), "bad"
    if event.type == E.COMMENTED and event.data.get("question"):
        return _("{who} asked the requester"), ""
    if event.type == E.SCHEDULED and "until" in event.data:
        return _("“{step}” waits until {time}"), ""
    if event.type == E.VALUES_CHANGED and event.data.get("source") == "record":
        return _("{fields} changed in the record"), "warn"
    if event.type == E.VALUES_CHANGED and event.data.get("source") not in ("person", "update"):
        return _("The workflow set {fields}"), ""
    return None


def _notes(event: AuditEvent, holder: str) -> list[str]:
    data = event.data
    notes = [str(data[key]) for key in ("message", "error") if data.get(key)]
    notes += data.get("notes", ())
    if data.get("override"):
        words = _("Override, in place of {holder}: {reason}") if holder else _("Override: {reason}")
        notes.append(words.format(holder=holder, reason=data.get("override_reason", ERASED)))
    if data.get("escalated"):
        notes.append(_("After escalation, in place of {holder}").format(holder=holder or _("nobody")))
    if data.get("via"):
        notes.append(_("Without signing in ({via})").format(via=data["via"]))
    return notes
