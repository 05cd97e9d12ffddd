"""The users behind an action's recipient tokens."""

from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from workflows.core.state import Audience
from workflows.directory import access
from workflows.runtime.actions import Skipped


def users(audience: Audience, company_id: int, *, by_address: bool = False) -> list[Any]:
    """Active people of the company, each once. With `by_address`, an address stands for those who have it."""
    wanted = Q(pk__in=[person.id for person in audience.people])
    for role in audience.roles:
        wanted |= Q(pk__in=access.holders(role, company_id).values("pk"))
    model = get_user_model()
    if by_address and audience.addresses and hasattr(model, email := model.get_email_field_name()):
        addressed = model._default_manager.alias(address_key=Lower(email))
        wanted |= Q(pk__in=addressed.filter(address_key__in=[each.lower() for each in audience.addresses]).values("pk"))
    return list(access.people(company_id).filter(wanted).order_by("pk"))


def nobody(tokens: str) -> Skipped:
    return Skipped(_("No valid recipient: “%s” names nobody who can be reached.") % tokens)
