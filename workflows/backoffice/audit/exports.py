"""The trail as a file. It is read from the journal itself, request by request, and then come the changes."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple
from uuid import UUID
from xml.sax.saxutils import quoteattr

from django.db.models import Q

from workflows.audit import journal
from workflows.audit.journal import AuditEvent
from workflows.audit.models import Change, Entry
from workflows.backoffice.audit import origins, projection, search, sheets
from workflows.backoffice.audit.search import Filters, Scope
from workflows.backoffice.audit.verification import Progress, counted, part
from workflows.core import jsontext
from workflows.core.events import EventType as E
from workflows.definitions.models import Definition
from workflows.directory.models import Company

HEADER = (
    "at_utc", "company", "workflow", "instance", "entity_type", "entity_id", "seq", "type", "node", "actor",
    "on_behalf_of", "decision", "comment", "subject", "details",
)  # fmt: skip

# A case's activities are what was done in it. The engine's bookkeeping would drown them in a mined model.
_ACTIVITIES = {
    E.STARTED, E.DECIDED, E.CARRIED_OVER, E.TRANSITIONED, E.ACTION_DONE, E.COMPLETED, E.REASSIGNED, E.APPROVER_ADDED,
    E.RESTARTED, E.BREACHED, E.ESCALATED, E.INCIDENT_RAISED, E.COMPENSATED, E.CANCELLED, E.FAILED, E.RESUMED,
}  # fmt: skip
_STEPS = {E.STARTED, E.DECIDED, E.CARRIED_OVER, E.TRANSITIONED, E.ACTION_DONE, E.COMPLETED}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_EXTENSIONS = {"Concept": "concept", "Time": "time", "Organizational": "org", "Lifecycle": "lifecycle"}


class Case(NamedTuple):
    id: UUID
    company: str
    workflow: str
    entity_type: str
    entity_id: str
    status: str


def _cases(scope: Scope, filters: Filters, progress: Progress) -> Iterator[tuple[Case, Iterator[AuditEvent]]]:
    """The instances in which an event may match, each with all its events."""
    definitions = Definition.objects.filter(pk__in=scope.workflows).filter(
        **_given(company=filters.company, pk=filters.definition)
    )
    named = {key: names for key, *names in definitions.values_list("pk", "company__slug", "name")}
    times = _given(updated_at__gte=filters.since, started_at__lt=filters.before)
    instances = search.requests(scope, filters.request).filter(definition__in=named, **times)
    for batch in counted(instances.values_list("pk", "definition", "entity_type", "entity_id", "status"), progress):
        cases = {key: Case(key, *named[definition], *rest) for key, definition, *rest in batch}
        entries = Entry.objects.filter(instance_id__in=cases)
        if filters.person:
            naming = entries.filter(body__contains=jsontext.dumps(f"user:{filters.person}"))
            entries = Entry.objects.filter(instance_id__in=set(naming.values_list("instance_id", flat=True)))
        for key, chain in groupby(journal.stored(entries), lambda entry: entry.instance_id):
            yield cases[key], (event for entry in chain for event in origins.readable_events(entry))


def _given(**conditions: Any) -> dict[str, Any]:
    return {name: value for name, value in conditions.items() if value}


def _rows(scope: Scope, filters: Filters, progress: Progress) -> Iterator[sheets.Row]:
    for case, events in _cases(scope, filters, part(progress, 0, 0.95)):
        about = case.company, case.workflow, str(case.id), case.entity_type, case.entity_id
        for e in events:
            if filters.admits(e):
                deed = e.seq, e.type, e.node, e.actor, e.data.get("on_behalf_of"), e.decision, e.comment
                yield e.at, *about, *deed, None, jsontext.dumps(e.data) if e.data else None
    if not filters.request:
        yield from _change_rows(scope, filters, part(progress, 0.95, 1))


def _change_rows(scope: Scope, filters: Filters, progress: Progress) -> Iterator[sheets.Row]:
    companies = dict(Company.objects.values_list("pk", "slug"))
    workflows = dict(Definition.objects.values_list("pk", "name"))
    subject = filters.definition and Definition(pk=filters.definition).subject
    conditions = _given(company_id=filters.company, subject=subject, type=filters.type)
    changes = Change.objects.filter(**conditions, **_given(at__gte=filters.since, at__lt=filters.before))
    if not scope.everything:
        granted = [Definition(pk=key).subject for key in scope.granted]
        changes = changes.filter(Q(company_id__in=scope.companies) | Q(subject__in=granted))
    for batch in counted(changes, progress, 100):
        people = projection.people_in(batch) if filters.person else {}
        for c in batch:
            if not filters.person or filters.person in people[c.pk]:
                place = companies.get(c.company_id), workflows.get(projection.definition_of(c) or 0), None, None, None
                yield c.at, *place, None, c.type, None, c.actor, None, None, None, c.subject, c.detail


def _attributes(values: Mapping[str, str | None]) -> str:
    return "".join(
        f'<string key="{key}" value={quoteattr(_NOT_XML.sub(" ", value))}/>' for key, value in values.items() if value
    )


def _xes_event(event: AuditEvent) -> str:
    activity = event.node if event.type in _STEPS else ": ".join(filter(None, (event.node, event.type)))
    # Whoever made the call did not do what followed from it.
    actor = None if event.type in (E.ACTION_DONE, E.COMPLETED) else event.actor
    values = {
        "concept:name": activity,
        "lifecycle:transition": "complete",
        "org:resource": event.data.get("user") if event.type == E.CARRIED_OVER else actor,
        "org:role": event.data.get("role"),
        "type": event.type,
        "outcome": event.decision or event.data.get("label"),
        "on_behalf_of": event.data.get("on_behalf_of"),
    }
    return f'<event>{_attributes(values)}<date key="time:timestamp" value="{event.at.isoformat()}"/></event>'


def _xes(scope: Scope, filters: Filters, progress: Progress) -> Iterator[bytes]:
    """The filters pick cases, and each comes whole: a cut one would be mined as another way through."""
    text = (
        '<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1849-2016" xmlns="http://www.xes-standard.org/">\n'
    )
    for name, prefix in _EXTENSIONS.items():
        text += f'<extension name="{name}" prefix="{prefix}" uri="http://www.xes-standard.org/{prefix}.xesext"/>\n'
    text += '<classifier name="Activity" keys="concept:name"/>\n'
    for case, events in _cases(scope, filters, progress):
        wanted, activities = False, []
        for event in events:
            wanted = wanted or filters.admits(event)
            if event.type in _ACTIVITIES:
                activities.append(_xes_event(event))
        if wanted:
            about = {"concept:name": str(case.id), **dict(zip(case._fields[1:], case[1:], strict=True))}
            text += f"<trace>{_attributes(about)}{''.join(activities)}</trace>\n"
        if len(text) > 100_000:
            yield text.encode()
            text = ""
    yield f"{text}</log>\n".encode()


class Format(NamedTuple):
    content_type: str
    write: Callable[[Scope, Filters, Progress], Iterator[bytes]]


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", lambda *query: sheets.as_csv(HEADER, _rows(*query))),
    "xlsx": Format(sheets.XLSX, lambda *query: sheets.as_xlsx(HEADER, _rows(*query))),
    "xes": Format("application/xml", _xes),
}
