"""Who sees an instance. Every page, route, admin screen and live event goes by this one rule."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from workflows.definitions.access import Right, permitted
from workflows.directory import access
from workflows.directory.models import Company, Cover
from workflows.runtime.models import FailedStart, Instance, Task, TaskAccess


@dataclass(frozen=True, slots=True)
class Standing:
    """A name and roles under which somebody holds tasks in one company: their own, or those of one whom they cover."""

    company_id: int
    user_id: Any
    roles: Collection[str]
    covering: bool = False
    # The definitions to which a cover is limited.
    definitions: Collection[int] | None = None

    def tasks(self) -> Q:
        """A filter on tasks for the company and workflows to which this applies."""
        here = Q(company=self.company_id)
        return here if self.definitions is None else here & Q(instance__definition__in=self.definitions)


def standings(user: Any) -> list[Standing]:
    if not user.is_active:
        return []

    def roles(person: Any, company: int) -> list[str]:
        return list(access.roles(person, company).values_list("name", flat=True))

    companies = list(Company.objects.filter(access.belongs(user.pk, OuterRef("pk"))).values_list("pk", flat=True))
    found = [Standing(company, user.pk, roles(user.pk, company)) for company in companies]
    now = timezone.now()
    covers = Cover.objects.filter(stand_in=user, company__in=companies, starts_at__lte=now, ends_at__gt=now)
    for cover in covers.filter(Exists(access.people(OuterRef("company")).filter(pk=OuterRef("user")))):
        only = None if cover.all_workflows else [row.definition_id for row in cover.workflows.all()]
        found.append(Standing(cover.company_id, cover.user_id, roles(cover.user_id, cover.company_id), True, only))
    return found


def instances(user: Any) -> QuerySet[Instance]:
    """Those that the user started, holds or held a task on (also through a role or as cover), or has a right to."""
    if user.is_superuser and user.is_active:
        return Instance.objects.all()
    rule = Q(definition__in=permitted(user, Right.VIEW, Right.MANAGE, Right.AUDIT))
    for standing in standings(user):
        held = Q(user=standing.user_id) | Q(role__in=standing.roles)
        involved = held | Q(filled_by=standing.user_id)
        if not standing.covering:
            rule |= Q(company=standing.company_id, initiator=user)
            involved |= Exists(TaskAccess.objects.filter(held, task=OuterRef("pk")))
        rule |= Exists(Task.objects.filter(involved, standing.tasks(), instance=OuterRef("pk")))
    return Instance.objects.filter(rule)


def failed_starts(user: Any) -> QuerySet[FailedStart]:
    """Those that the user submitted, or may manage."""
    own = Q(submitted_by=user, definition__company__in=access.companies(user))
    return FailedStart.objects.filter(own | Q(definition__in=permitted(user, Right.MANAGE)))
