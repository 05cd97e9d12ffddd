"""What one socket's user may be told. Nothing is sent on the strength of an earlier check."""

import time
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from workflows.api.live.handshake import Handshake
from workflows.api.live.news import Item, role_mark, user_mark
from workflows.core.errors import Refused
from workflows.definitions.access import Right, permitted
from workflows.directory import access
from workflows.directory.models import Company
from workflows.directory.names import storable
from workflows.runtime import visibility
from workflows.runtime.visibility import Standing

FOLLOW = "signoff_directory.follow_customers"
# For this long, news that names nobody whom the user stands for is dropped without asking the database. So a new
# role, cover or right may take this long to bring events. One that is taken away stops them at once.
TRUST_SECONDS = 10

_SEEING = Right.VIEW, Right.MANAGE, Right.AUDIT


def _marks(standing: Standing) -> set[str]:
    return {user_mark(standing.user_id), *map(role_mark, standing.roles)}


def _customers(user: Any) -> QuerySet[Company]:
    return Company.objects.filter(partner__in=access.companies_with(user, FOLLOW))


class Subscriber:
    def __init__(self, handshake: Handshake) -> None:
        self._handshake = handshake
        self.companies: dict[int, str] = {}
        self._marks: set[str] = set()
        self._sees_strangers = False
        self._surveyed_at = float("-inf")

    def login(self) -> tuple[Any, int | None]:
        user, confined = self._handshake.login()
        if user is None:
            raise Refused("unauthenticated", _("The token or the session has ended."))
        return user, confined

    def find(self, slug: str) -> Company:
        """A company that the user may follow."""
        user, confined = self.login()
        reachable = access.companies(user) | _customers(user)
        company = reachable.filter(slug=slug.strip().lower()).first() if storable(slug) else None
        if company is None or confined not in (None, company.pk):
            raise Refused("not_found", _("You have no company %r.") % slug[:200])
        self._survey(user, visibility.standings(user))
        return company

    def _survey(self, user: Any, standings: list[Standing]) -> None:
        self._marks = {mark for standing in standings for mark in _marks(standing)}
        self._sees_strangers = (
            access.companies_with(user, FOLLOW, *_SEEING).exists() or permitted(user, *_SEEING).exists()
        )
        self._surveyed_at = time.monotonic()

    @property
    def _outdated(self) -> bool:
        return time.monotonic() - self._surveyed_at > TRUST_SECONDS

    def may_concern(self, item: Item) -> bool:
        """A guess that needs no query, so that a company's events do not each cost one for every open page."""
        if not item.instance:
            return item.company is None or item.company in self.companies
        return self._sees_strangers or not self._marks.isdisjoint(item.involved) or self._outdated

    def messages(self, items: Sequence[Item]) -> list[dict[str, Any]]:
        user, confined = self.login()
        standings = visibility.standings(user)
        if self._outdated:
            self._survey(user, standings)
        items = [item for item in items if self.may_concern(item)]
        own = set(self.companies) if user.is_superuser else {standing.company_id for standing in standings}
        keys = {item.instance for item in items if item.instance and item.company in own}
        rows = visibility.instances(user).filter(pk__in=keys).values_list("pk", flat=True) if keys else ()
        seen = set(map(str, rows))
        others = {item.company for item in items if item.instance and item.instance not in seen}
        followed = set(_customers(user).filter(pk__in=others).values_list("pk", flat=True)) if others else set()

        found = []
        for item in items:
            if not item.instance:
                if item.company in own if item.company else confined is None:
                    found += [{"company": self.companies.get(item.company or 0), **each} for each in item.messages]
            elif item.instance in seen or item.company in followed:
                found += item.messages
                if item.instance in seen and any(_in_inbox(item, standing) for standing in standings):
                    found.append(_inbox_changed(item))
        return found


def _in_inbox(item: Item, standing: Standing) -> bool:
    applies = standing.definitions is None or item.definition in standing.definitions
    return applies and standing.company_id == item.company and not item.inboxes.isdisjoint(_marks(standing))


def _inbox_changed(item: Item) -> dict[str, Any]:
    whole = next(message for message in reversed(item.messages) if message["type"] != "JobUpdated")
    return {"type": "InboxChanged", **{key: whole[key] for key in ("instance", "company", "status")}}
