"""A cheap guess at which news concerns a user, so that an event does not cost queries for every open page.

It errs towards yes and only decides what is worth checking: `subscriber` decides what is sent.
"""

import time
from collections.abc import Iterable
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.db.models import BigIntegerField, DateTimeField, Exists, Q
from django.utils import timezone

from workflows.api.live.news import Item, role_mark, user_mark
from workflows.definitions.access import OVERSEEING
from workflows.definitions.models import DefinitionGroupPermission, DefinitionUserPermission
from workflows.directory import access
from workflows.directory.models import Cover, Membership
from workflows.prepared import Query, user_field
from workflows.runtime.store.database import Database

FOLLOW = "signoff_directory.follow_customers"
# How long a guess is trusted, and so how long a new role, cover or right may take to bring events.
TRUST_SECONDS = 10


@Query
def _roles(at: Any) -> Any:
    return access.roles(at(0, user_field()), at(1, BigIntegerField())).values_list("name")


@Query
def _sees_strangers(at: Any) -> Any:
    """A row if the user has, in any company, a way to see instances that name neither them nor their roles."""
    user = at(0, user_field())
    account = get_user_model()._default_manager.filter(pk=user).order_by()
    rights = access.permissions(FOLLOW, *OVERSEEING)
    held = Q(pk__in=Membership.objects.filter(user=user).values("roles")) | Q(pk__in=account.values("groups"))
    roles = Group.objects.filter(held)
    return account.filter(
        Q(is_superuser=True)
        | Exists(account.filter(user_permissions__in=rights))
        | Exists(roles.filter(permissions__in=rights))
        | Exists(DefinitionUserPermission.objects.filter(user=user, permission__in=rights))
        | Exists(DefinitionGroupPermission.objects.filter(group__in=roles, permission__in=rights))
        | Exists(Cover.objects.filter(stand_in=user, ends_at__gt=at(1, DateTimeField())))
    ).values_list("is_active")


class Interest:
    def __init__(self, user_id: Any, company_ids: Iterable[int]) -> None:
        database = Database()
        key = database.value(user_field(), user_id)
        names = [name for company in company_ids for (name,) in _roles(database, [key, company])]
        self._marks = {user_mark(user_id), *map(role_mark, names)}
        self._in_all = bool(_sees_strangers(database, [key, database.moment(timezone.now())]))
        self._made_at = time.monotonic()

    @property
    def outdated(self) -> bool:
        return time.monotonic() - self._made_at > TRUST_SECONDS

    def covers(self, item: Item) -> bool:
        return not item.instance or self._in_all or not self._marks.isdisjoint(item.involved)
