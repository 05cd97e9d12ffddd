"""What one socket's user may be told. Nothing is sent on the strength of an earlier check."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from workflows.api.live.handshake import Handshake
from workflows.api.live.interest import FOLLOW, Interest
from workflows.api.live.news import Item, role_mark, user_mark
from workflows.core.errors import Refused
from workflows.directory import access
from workflows.directory.models import Company
from workflows.directory.names import storable
from workflows.runtime import visibility
from workflows.runtime.visibility import Standing


def _marks(standing: Standing) -> set[str]:
    return {user_mark(standing.user_id), *map(role_mark, standing.roles)}


def _customers(user: Any) -> QuerySet[Company]:
    return Company.objects.filter(partner__in=access.companies_with(user, FOLLOW))


class Subscriber:
    def __init__(self, handshake: Handshake) -> None:
        self._handshake = handshake
        self.companies: dict[int, str] = {}
        self.user_id = self._login()[0].pk
        self.interest = Interest(self.user_id, ())

    def _login(self) -> tuple[Any, int | None]:
        user, confined = self._handshake.login()
        if user is None:
            raise Refused("unauthenticated", _("The token or the session has ended."))
        return user, confined

    def subscribe(self, slug: str) -> Company:
        user, confined = self._login()
        named = Q(slug=slug.strip().lower()) if storable(slug) else Q(pk=None)
        company = access.companies(user).filter(named).first() or _customers(user).filter(named).first()
        if company is None or confined not in (None, company.pk):
            raise Refused("not_found", _("You have no company %r.") % slug[:200])
        self.companies[company.pk] = company.slug
        self.interest = Interest(self.user_id, self.companies)
        return company

    def messages(self, items: Sequence[Item]) -> list[dict[str, Any]]:
        if self.interest.outdated:
            self.interest = Interest(self.user_id, self.companies)
        items = [item for item in items if item.company in (None, *self.companies) and self.interest.covers(item)]
        if not items:
            return []
        user, _confined = self._login()
        standings = visibility.standings(user)
        own = set(self.companies) if user.is_superuser else {standing.company_id for standing in standings}
        keys = {item.instance for item in items if item.instance and item.company in own}
        seen = visibility.among(user, keys)
        others = {item.company for item in items if item.company and item.instance and item.instance not in seen}
        followed = set(_customers(user).filter(pk__in=others).values_list("pk", flat=True)) if others else set()

        found = []
        for item in items:
            if not item.instance:
                if item.company is None or item.company in own:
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
