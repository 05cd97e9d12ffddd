"""Who could be told. A roster remembers its answers, so it serves one batch, with a few queries for all of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from notifications.wording import Why
from workflows.core.machine import eligibility
from workflows.core.state import Task, UserId, Visit
from workflows.definitions.access import Right
from workflows.definitions.models import DefinitionGroupPermission, DefinitionUserPermission
from workflows.directory import access
from workflows.directory.cover import running
from workflows.directory.models import Cover
from workflows.runtime.callers import display_name
from workflows.runtime.models import Instance
from workflows.runtime.store.people import user_id


class Actor(NamedTuple):
    user: UserId
    why: Why
    absent: str = ""


def _keys(users: QuerySet[Any]) -> list[UserId]:
    return [user_id(key) for key in users.values_list("pk", flat=True)]


def _superusers() -> QuerySet[Any]:
    return get_user_model()._default_manager.filter(is_superuser=True, is_active=True)


def reachable(company_id: int, users: Collection[UserId]) -> set[UserId]:
    """Those of these users who may still work in the company."""
    return set(_keys((access.people(company_id) | _superusers()).filter(pk__in=users)))


def _managers(company_id: int, definition_id: int) -> list[UserId]:
    """Those of the company who may manage a workflow or, if there are none, the superusers."""
    right = access.permissions(Right.MANAGE)
    grant = {"content_object": definition_id, "permission__in": right}
    granted = DefinitionGroupPermission.objects.filter(**grant).values("group")
    groups = Group.objects.filter(Q(permissions__in=right) | Q(pk__in=granted))
    holds = (
        Q(is_superuser=True)
        | Q(user_permissions__in=right)
        | Q(pk__in=DefinitionUserPermission.objects.filter(**grant).values("user"))
        | Exists(access.roles(OuterRef("pk"), company_id).filter(pk__in=groups))
    )
    return _keys(access.people(company_id).filter(holds).distinct()) or _keys(_superusers())


def _covers(company_id: int) -> dict[UserId, list[Cover]]:
    found = defaultdict(list)
    covers = running(timezone.now()).filter(company=company_id, user__is_active=True)
    for cover in covers.select_related("user").prefetch_related("workflows"):
        found[user_id(cover.user_id)].append(cover)
    return found


class Roster:
    def __init__(self) -> None:
        self.managers = cache(_managers)
        self._covers = cache(_covers)
        self._holders = cache(lambda role, company_id: _keys(access.holders(role, company_id)))

    def actors(self, instance: Instance, visit: Visit, task: Task) -> Iterator[Actor]:
        """Who may fill a pending task, strongest title first. It is the inbox's rule, asked from the task's side."""
        company = instance.company_id
        barred = eligibility.barred(instance.current, visit, instance.graph.nodes[visit.node].gate)
        taken = eligibility.seated(visit).union(barred)
        if task.user:
            own = [] if task.user.id in barred else [task.user.id]
        else:
            own = [user for user in self._holders(task.role, company) if user not in taken] if task.role else []
        yield from (Actor(user, Why.NAMED if task.user else Why.ROLE) for user in own)
        others = [
            Actor(user_id(cover.stand_in_id), Why.COVER, display_name(cover.user))
            for user in own
            for cover in self._covers(company).get(user, ())
            if cover.all_workflows or any(row.definition_id == instance.definition_id for row in cover.workflows.all())
        ]
        if up := visit.escalated:
            holders = (user for role in up.roles for user in self._holders(role, company))
            others += [Actor(user, Why.ESCALATED) for user in (*(person.id for person in up.people), *holders)]
        yield from (actor for actor in others if actor.user not in taken)
