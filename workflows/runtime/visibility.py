"""Who sees an instance. Every page, route, admin screen and live event goes by this one rule."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from workflows.core import jsontext
from workflows.definitions.access import OVERSEEING, Right, permitted, permitted_ids
from workflows.directory import access, cover
from workflows.directory.models import Company, CoverWorkflow
from workflows.prepared import MOMENT, JsonList, Query, padded, user_field
from workflows.runtime.models import FailedStart, Instance, Task, TaskAccess


@dataclass(frozen=True, slots=True)
class Standing:
    """A name and roles under which somebody holds tasks in one company: their own, or those of one whom they cover."""

    company_id: int
    user_id: Any
    roles: frozenset[str]
    covering: bool = False
    # The definitions to which a cover is limited.
    definitions: frozenset[int] | None = None

    def tasks(self) -> Q:
        """A filter on tasks for the company and workflows to which this applies."""
        here = Q(company=self.company_id)
        return here if self.definitions is None else here & Q(instance__definition__in=self.definitions)


def _role_names(user: Any, company: Any) -> Subquery:
    return Subquery(access.roles(user, company).values(names=JsonList("name")))


@Query
def _own(at: Any) -> Any:
    user = at(0, user_field())
    companies = Company.objects.filter(access.belongs(user, OuterRef("pk")))
    return companies.order_by("pk").values_list("pk", _role_names(user, OuterRef("pk")))


@Query
def _covers(at: Any) -> Any:
    user, now, company = at(0, user_field()), at(1, MOMENT), OuterRef("company")
    covers = cover.running(now).filter(access.belongs(user, company), stand_in=user)
    covers = covers.filter(Exists(access.people(company).filter(pk=OuterRef("user")))).order_by("pk")
    listed = Subquery(CoverWorkflow.objects.filter(cover=OuterRef("pk")).values(keys=JsonList("definition_id")))
    return covers.values_list("company", "user", _role_names(OuterRef("user"), company), "all_workflows", listed)


def _set(text: str | None) -> frozenset[Any]:
    return frozenset(jsontext.loads(text or "[]"))


def standings(user: Any) -> list[Standing]:
    if not user.is_active:
        return []
    return [Standing(company, user.pk, _set(roles)) for company, roles in _own.fetch([user.pk])] + [
        Standing(company, absent, _set(roles), True, None if everywhere else _set(listed))
        for company, absent, roles, everywhere, listed in _covers.fetch([user.pk, timezone.now()])
    ]


def _titles(user: Any, rights: Collection[Right] = OVERSEEING) -> tuple[tuple[int, ...], tuple[Standing, ...]]:
    """All that the rule needs to know of a user: the definitions to which they have a right, and their standings."""
    return tuple(sorted(permitted_ids(user, *rights))), tuple(standings(user))


def _ways(definitions: Collection[int], held: Collection[Standing], *, listing: bool) -> Iterator[Q]:
    """By a right, as its initiator, or by a task held now or once: by name, through a role or as cover."""

    def by_task(tasks: QuerySet[Task]) -> Q:
        return Q(pk__in=tasks.values("instance")) if listing else Q(Exists(tasks.filter(instance=OuterRef("pk"))))

    if definitions:
        yield Q(definition__in=definitions)
    for standing in held:
        tasks = Task.objects.filter(standing.tasks())
        holdings = [Q(user=standing.user_id), *([Q(role__in=standing.roles) & ~Q(role="")] if standing.roles else [])]
        for holding in (*holdings, Q(filled_by=standing.user_id)):
            yield by_task(tasks.filter(holding))
        if not standing.covering:
            yield Q(company=standing.company_id, initiator=standing.user_id)
            shared = TaskAccess.objects.filter(reduce(or_, holdings))
            yield by_task(
                tasks.filter(pk__in=shared.values("task"))
                if listing
                else tasks.filter(Exists(shared.filter(task=OuterRef("pk"))))
            )


def _rows(definitions: Collection[int], held: Collection[Standing]) -> QuerySet[Instance]:
    # No row has a null key. Unlike `none()`, that is a query which can be compiled.
    return Instance.objects.filter(reduce(or_, _ways(definitions, held, listing=False), Q(pk__isnull=True)))


def _sees_all(user: Any) -> bool:
    return bool(user.is_superuser and user.is_active)


def instances(user: Any) -> QuerySet[Instance]:
    """To narrow further. A list of them all should merge `sources`, and a few known ids should go to `among`."""
    return Instance.objects.all() if _sees_all(user) else _rows(*_titles(user))


def sources(user: Any) -> list[QuerySet[Instance]]:
    """`instances` as querysets that may overlap, each of which an index answers however few of them the user sees."""
    ways = [Q()] if _sees_all(user) else _ways(*_titles(user), listing=True)
    return [Instance.objects.filter(way) for way in ways]


@Query
def _among(at: Any, size: int, titles: Any) -> Any:
    rows = _rows(*titles) if titles else Instance.objects.all()
    return rows.filter(pk__in=[at(n, Instance._meta.pk) for n in range(size)]).values_list("pk")


def among(user: Any, instance_ids: Collection[Any], rights: Collection[Right] = OVERSEEING) -> set[str]:
    """Those of these instances that the user sees."""
    if not (keys := padded(list(instance_ids))):
        return set()
    return {str(key) for (key,) in _among.fetch(keys, len(keys), None if _sees_all(user) else _titles(user, rights))}


def takes_part(user: Any, instance_id: Any) -> bool:
    """Whether the user sees it other than as an onlooker with the view or audit right."""
    return bool(among(user, [instance_id], [Right.MANAGE]))


def find(user: Any, instance_id: Any) -> Instance | None:
    """With its company. A user of None is host code, which sees all."""
    if user is not None and not among(user, [instance_id]):
        return None
    return Instance.objects.select_related("company").filter(pk=instance_id).first()


def failed_starts(user: Any) -> QuerySet[FailedStart]:
    """Those that the user submitted, or may manage."""
    own = Q(submitted_by=user, definition__company__in=access.companies(user))
    return FailedStart.objects.filter(own | Q(definition__in=permitted(user, Right.MANAGE)))
