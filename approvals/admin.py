"""Actions on the directory's lists of accounts and memberships."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from approvals.accounts import identities, passwords
from workflows.core.errors import Refused
from workflows.directory.admin import UserAdmin
from workflows.directory.admin.memberships import MembershipAdmin
from workflows.directory.models import Membership

_NAMED = 10


def _for_each(request: HttpRequest, rows: QuerySet[Any], act: Callable[..., None], done: Any) -> None:
    """One message for each outcome, with the people whom it concerns."""
    outcomes = defaultdict(list)
    for user in dict.fromkeys(row.user if isinstance(row, Membership) else row for row in rows):
        try:
            act(user, by=request.user)
            outcome = messages.SUCCESS, done
        except Refused as refusal:
            outcome = messages.WARNING, refusal.detail
        outcomes[outcome].append(user.get_username())
    for (level, words), names in outcomes.items():
        more = f" (+{len(names) - _NAMED})" if len(names) > _NAMED else ""
        messages.add_message(request, level, f"{', '.join(names[:_NAMED])}{more}: {words}")


@admin.action(description=_("Invite by e-mail to choose a password"), permissions=["change"])
def invite(model_admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> None:
    _for_each(request, rows, passwords.invite, _("The invitation is on its way."))


@admin.action(description=_("Unlink from single sign-on"), permissions=["change"])
def unlink_sso(model_admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> None:
    _for_each(request, rows, identities.unlink, _("The next single sign-on is matched by e-mail address."))


_screens: list[Any] = [UserAdmin, MembershipAdmin]
for _screen in _screens:
    _screen.actions = [*(_screen.actions or ()), invite, *([unlink_sso] if identities.provider() else [])]
