"""A person's own tokens and cover, as the account pages and the API find them."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from workflows.definitions.models import Definition
from workflows.directory import access
from workflows.directory.models import Cover, Token


def own_tokens(user: Any) -> QuerySet[Token]:
    return Token.objects.filter(user=user, revoked_at=None).select_related("company").order_by("-pk")


def covers(user: Any) -> QuerySet[Cover]:
    """Those that are running or planned, in which the user is away or stands in."""
    found = Cover.objects.filter(Q(user=user) | Q(stand_in=user), company__in=access.companies(user))
    found = found.filter(ends_at__gt=timezone.now()).order_by("starts_on", "pk")
    return found.select_related("company", "user", "stand_in").prefetch_related("workflows")


def with_workflows(found: Collection[Cover]) -> list[tuple[Cover, list[str] | None]]:
    """Each cover with the names of its workflows, or None if it is for all."""
    listed = {cover: {each.definition_id for each in cover.workflows.all()} for cover in found}
    names = Definition.objects.filter(pk__in=set().union(*listed.values())).order_by("name").values_list("pk", "name")
    return [
        (cover, None if cover.all_workflows else [name for pk, name in names if pk in keys])
        for cover, keys in listed.items()
    ]
