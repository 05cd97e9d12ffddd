"""The users behind an action's recipient tokens."""

from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from workflows.core.state import Audience
from workflows.directory import access
from workflows.runtime.actions import Skipped


def users(audience: Audience, company_id: int) -> list[Any]:
    """Active people of the company, each once."""
    wanted = Q(pk__in=[person.id for person in audience.people])
    for role in audience.roles:
        wanted |= Q(pk__in=access.holders(role, company_id).values("pk"))
    return list(access.people(company_id).filter(wanted).order_by("pk"))


def nobody(tokens: str) -> Skipped:
    return Skipped(_("No valid recipient: “%s” names nobody who can be reached.") % tokens)
