"""Which tasks an inbox lists, for the page and the API. Its cost does not depend on how many tasks there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from django import forms
from django.core import signing
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from approvals.pages import cleaned
from workflows.core.fields.problems import refusal
from workflows.definitions.graphs import graph_of
from workflows.directory import access
from workflows.runtime import inbox, search
from workflows.runtime.models import Task

DONE = "done"
PARTS = {
    "": gettext_lazy("All"),
    inbox.MINE: gettext_lazy("Mine"),
    inbox.QUEUES: gettext_lazy("My roles"),
    inbox.COVER: gettext_lazy("Covering"),
    DONE: gettext_lazy("Done"),
}
SORTS = {"due": gettext_lazy("Due first"), "-due": gettext_lazy("Due last")}

# Counting stops here.
COUNTED = 100
# SQLite takes 500 terms in one compound query.
_TERMS = 400


Sql = tuple[str, Sequence[Any]]


class Filters(forms.Form):
    part = forms.ChoiceField(choices=list(PARTS.items()), required=False)
    q = forms.CharField(max_length=200, required=False)
    workflow = forms.CharField(max_length=200, required=False)
    overdue = forms.BooleanField(required=False)
    sort = forms.ChoiceField(choices=list(SORTS.items()), required=False)
    cursor = forms.CharField(max_length=200, required=False)
    limit = forms.IntegerField(min_value=1, max_value=200, required=False)


class Place(NamedTuple):
    """Where a task stands in a list, in the database's own types."""

    at: Any
    id: Any
    version: int
    version_hash: str


@dataclass(frozen=True, slots=True)
class Page:
    tasks: list[Task]
    # The cursor of the next page, if there is one.
    next: str | None


def _head(source: QuerySet[Task], order: tuple[str, ...], count: int) -> Sql | None:
    head = source.order_by(*order).values_list("rank_at", "id", "instance__version", "instance__version_hash")[:count]
    try:
        return head.query.sql_with_params()
    except EmptyResultSet:
        return None


# For the runtime's own sources, which stay the same objects from one page to the next.
_kept_head = lru_cache(maxsize=4096)(_head)


def _firsts(heads: Sequence[Sql | None]) -> list[list[Place]]:
    """The rows of each, in one query. The ORM refuses LIMIT inside UNION on SQLite."""
    terms = [(f"SELECT {n}, head.* FROM ({head[0]}) head", head[1]) for n, head in enumerate(heads) if head]
    found: list[list[Place]] = [[] for _head in heads]
    with connection.cursor() as cursor:
        for start in range(0, len(terms), _TERMS):
            some = terms[start : start + _TERMS]
            cursor.execute(" UNION ALL ".join(sql for sql, _ in some), [each for _, given in some for each in given])
            for position, *place in cursor.fetchall():
                found[position].append(Place(*place))
    return found


class Inbox:
    """One user's inbox, seen through the filters of a query string."""

    def __init__(self, user: Any, query: Any, *, size: int, company: int | None = None) -> None:
        self.user, self.company, self.filters = user, company, cleaned(Filters(query))
        self.size: int = self.filters["limit"] or size
        self.part: str = self.filters["part"]
        self.column = "closed_at" if self.part == DONE else "rank_at"
        self.backwards = self.part == DONE or self.filters["sort"] == "-due"
        self.signer = signing.Signer(salt=f"signoff.inbox:{self.column}:{self.backwards}")

    @cached_property
    def _parts(self) -> list[tuple[str, QuerySet[Task]]]:
        return inbox.parts(self.user, company=self.company)

    @cached_property
    def _sample(self) -> list[list[Place]]:
        count = max(COUNTED, self.size + 1)
        return _firsts([_kept_head(source, inbox.ORDER, count) for _part, source in self._parts])

    def counts(self) -> dict[str, int]:
        """How many tasks wait in each part, whatever the filters, up to COUNTED."""
        found: dict[str, set[Any]] = {part: set() for part in PARTS if part != DONE}
        for position, (part, _source) in enumerate(self._parts):
            for each in ("", part):
                found[each].update(place.id for place in self._sample[position])
        return {part: min(len(keys), COUNTED) for part, keys in found.items()}

    @property
    def covers(self) -> bool:
        return any(part == inbox.COVER for part, _source in self._parts)

    def workflows(self) -> dict[str, str]:
        """The names and titles of the workflows among the counted tasks."""
        versions = {(place.version, place.version_hash) for head in self._sample for place in head}
        return {graph.name: graph.title for graph in starmap(graph_of, sorted(versions))}

    def _narrowing(self) -> Q:
        given = self.filters
        rule = search.mentioning(given["q"], "instance__")
        if given["workflow"]:
            name = given["workflow"]
            rule &= Q(instance__definition__name=name) | Q(instance__definition__slug=name)
        if given["overdue"] and self.part != DONE:
            # The first bound is the one that the index knows.
            rule &= Q(rank_at__lt=timezone.now(), due_at__lt=timezone.now())
        if given["cursor"]:
            try:
                at, key = self.signer.unsign_object(given["cursor"])
            except signing.BadSignature:
                raise refusal({("cursor",): _("This is not a page of this list. Start at the first.")}) from None
            way = "lt" if self.backwards else "gt"
            rule &= Q(**{f"{self.column}__{way}e": at})
            rule &= Q(**{f"{self.column}__{way}": at}) | Q(**{f"id__{way}": key})
        return rule

    def page(self) -> Page:
        order = tuple(f"-{name}" if self.backwards else name for name in (self.column, "id"))
        rule = self._narrowing()
        rows = Task.objects.select_related("instance", "company")
        if self.part == DONE:
            rows = rows.filter(rule, filled_by=self.user, company__slug__in=access.company_slugs(self.user))
            rows = rows if self.company is None else rows.filter(company=self.company)
        else:
            chosen = {n: source for n, (part, source) in enumerate(self._parts) if self.part in ("", part)}
            if rule or self.backwards:
                heads = _firsts([_head(source.filter(rule), order, self.size + 1) for source in chosen.values()])
            else:
                heads = [self._sample[position] for position in chosen]
            merged = sorted({place for head in heads for place in head}, reverse=self.backwards)
            rows = rows.filter(pk__in=[place.id for place in merged[: self.size + 1]])
        tasks = list(rows.order_by(*order)[: self.size + 1])
        if len(tasks) <= self.size:
            return Page(tasks, None)
        last = tasks[self.size - 1]
        return Page(tasks[: self.size], self.signer.sign_object([str(getattr(last, self.column)), str(last.pk)]))
