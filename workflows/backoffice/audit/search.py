"""Who may read which part of the trail, and finding a page of it."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from workflows.audit.journal import AuditEvent
from workflows.audit.models import Entry, TrailRow
from workflows.backoffice.audit import origins, projection
from workflows.definitions.access import Right, permitted_ids
from workflows.definitions.models import Definition
from workflows.directory import access
from workflows.directory.models import Company
from workflows.runtime import ids
from workflows.runtime.models import Instance

PAGE = 50
# Of those that share an entity id. Exports have them all.
MOST_REQUESTS = 100


class Scope:
    """What a user may audit. None, for a command, may audit all."""

    def __init__(self, user: Any) -> None:
        self.user = user

    @cached_property
    def companies(self) -> list[int]:
        """Those in which the right is company-wide, and so covers changes to people, roles, cover and tokens too."""
        found = Company.objects.all() if self.user is None else access.companies_with(self.user, Right.AUDIT)
        return list(found.values_list("pk", flat=True))

    @cached_property
    def everything(self) -> bool:
        """It takes this to see what belongs to no company, such as a role's permissions."""
        if self.user is None or (self.user.is_active and self.user.is_superuser):
            return True
        return bool(self.companies) and not Company.objects.exclude(pk__in=self.companies).exists()

    @cached_property
    def workflows(self) -> dict[int, int]:
        """The id of each, with that of its company."""
        found = Definition.objects.all()
        found = found if self.everything else found.filter(pk__in=permitted_ids(self.user, Right.AUDIT))
        return dict(found.values_list("pk", "company"))

    @cached_property
    def granted(self) -> dict[int, int]:
        """Those of the workflows that are audited one by one."""
        return {key: company for key, company in self.workflows.items() if company not in self.companies}

    def covers(self, company: int | None, definition: int | None) -> bool:
        return self.everything or company in self.companies or definition in self.granted


@dataclass(frozen=True, slots=True)
class Filters:
    company: int | None = None
    definition: int | None = None
    # A user's key, as text.
    person: str = ""
    type: str = ""
    since: datetime | None = None
    before: datetime | None = None
    # The id of a request or of one of its tasks, or an entity id.
    request: str = ""

    def admits(self, event: AuditEvent) -> bool:
        return (
            self.type in ("", event.type)
            and not (self.since and event.at < self.since)
            and not (self.before and event.at >= self.before)
            and (not self.person or self.person in projection.people_of(event))
        )


def requests(scope: Scope, text: str = "") -> QuerySet[Instance]:
    """Those that may be audited, and that the text means."""
    rows = Instance.objects.filter(definition__in=scope.workflows)
    by_id = Q(pk=ids.split(key)[0]) if (key := ids.parse(text)) else Q()
    return rows.filter(Q(entity_id=text) | by_id) if text else rows


def distinct(rows: QuerySet[TrailRow], column: str) -> Iterator[Any]:
    """A column's values, by one step in an index for each."""
    rest = values = rows.filter(**{f"{column}__isnull": False}).order_by(column).values_list(column, flat=True)
    while (value := rest.first()) is not None:
        yield value
        rest = values.filter(**{f"{column}__gt": value})


def _parts(scope: Scope, filters: Filters) -> Iterator[Q]:
    """One condition for each index range. With an OR between them, the database would sort all that match."""
    if scope.everything and not (filters.definition or filters.company):
        # A person's rows are indexed company by company.
        theirs = distinct(TrailRow.objects.filter(person=filters.person), "company_id")
        yield from (Q(company_id=each) for each in (None, *theirs)) if filters.person else [Q()]
        return
    if not filters.definition:
        yield from (Q(company_id=each) for each in scope.companies if filters.company in (None, each))
    for key, company in (scope.workflows if filters.definition else scope.granted).items():
        if filters.definition in (None, key) and filters.company in (None, company):
            yield Q(definition_id=key, company_id=company)


def _of_requests(scope: Scope, filters: Filters, before: int | None) -> Iterator[TrailRow]:
    """The journal has an index by request, so these rows are made from it and not looked up."""
    rows = requests(scope, filters.request)
    rows = rows.filter(company=filters.company) if filters.company else rows
    rows = rows.filter(definition=filters.definition) if filters.definition else rows
    # By an expression, lest the database walk down all ids to find them.
    places = origins.read(rows.order_by(Coalesce("pk", "pk").desc())[:MOST_REQUESTS])
    keys = sorted(Entry.objects.filter(instance_id__in=places).values_list("pk", flat=True), reverse=True)
    keys = [key for key in keys if before is None or projection.row_id(key, 0) < before]
    for start in range(0, len(keys), PAGE):
        for entry in Entry.objects.filter(pk__in=keys[start : start + PAGE]).order_by("-pk"):
            company, definition = places[entry.instance_id][:2]
            for index, event in reversed([*enumerate(origins.readable_events(entry))]):
                key = projection.row_id(entry.pk, index)
                if filters.admits(event) and (before is None or key < before):
                    yield TrailRow(key, event.at, company, definition, event.type)


def page(scope: Scope, filters: Filters, after: tuple[datetime, int] | None = None) -> tuple[list[TrailRow], bool]:
    """Newest first, from behind the row with this time and id. It also tells whether there are more."""
    rows = _of_requests(scope, filters, after and after[1]) if filters.request else _indexed(scope, filters, after)
    found = list(islice(rows, PAGE + 1))
    return found[:PAGE], len(found) > PAGE


def _indexed(scope: Scope, filters: Filters, after: tuple[datetime, int] | None) -> Iterable[TrailRow]:
    rows = TrailRow.objects.filter(Q(person=filters.person) if filters.person else Q(echo=False))
    conditions = {"type": filters.type, "at__gte": filters.since, "at__lt": filters.before}
    rows = rows.filter(**{name: value for name, value in conditions.items() if value}).order_by("-at", "-id")
    if after:
        rows = rows.filter(Q(at__lt=after[0]) | Q(id__lt=after[1]), at__lte=after[0])
    parts = [rows.filter(part)[: PAGE + 1] for part in _parts(scope, filters)]
    return heapq.merge(*parts, key=lambda row: (row.at, row.id), reverse=True)
