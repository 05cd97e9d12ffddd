"""Which company a call is for, and which of its people a reference means."""

from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import access, references
from workflows.directory.models import Company
from workflows.directory.models.companies import lock_directory
from workflows.directory.names import is_id, storable

FIRST_NAME = "My company"


def first_company() -> Company:
    """The earliest company, made now if there is none."""
    earliest = Company.objects.order_by("pk")
    if company := earliest.first():
        return company
    with transaction.atomic():
        lock_directory()
        return earliest.first() or Company.objects.create(name=FIRST_NAME, time_zone=settings.TIME_ZONE or "UTC")


def company_for(user: Any, wanted: Company | str | int | None = None) -> Company:
    """The company in which a user acts. `wanted` is a company, its slug or its id. Host code passes no user."""
    theirs = Company.objects.all() if user is None else access.companies(user)
    if wanted is not None and wanted != "":
        if company := _pick(theirs, wanted):
            return company
        raise Refused("not_found", _("You have no company %r.") % str(wanted)[:200])
    found = list(theirs[:2])
    if not found:
        first_company()
        found = list(theirs[:2])
    if not found:
        raise Refused("forbidden", _("You do not belong to a company. Ask an administrator to add you to one."))
    if len(found) > 1 and user is not None and user.is_superuser:
        found = list(theirs.filter(memberships__user=user)[:2])
    if len(found) != 1:
        raise Refused("ambiguous", _("There are several companies. Name the one that you mean."))
    return found[0]


def _pick(companies: QuerySet[Company], wanted: Company | str | int) -> Company | None:
    if isinstance(wanted, Company):
        return companies.filter(pk=wanted.pk).first()
    if isinstance(wanted, str):
        if storable(wanted) and (company := companies.filter(slug=wanted.strip().lower()).first()):
            return company
        if not is_id(wanted):
            return None
    return companies.filter(pk=wanted).first() if type(wanted) in (int, str) else None


def find_user(reference: Any, company: Company | int) -> Any | None:
    """The active user of a company whom a primary key or a username means, or None. A user means themself."""
    people = access.people(company.pk if isinstance(company, Company) else company)
    if isinstance(reference, get_user_model()):
        return people.filter(pk=reference.pk).first()
    text = str(reference)
    users = {user.pk: user for user in people.filter(references.candidates([text]))}
    return users.get(references.match([text], [(pk, user.get_username()) for pk, user in users.items()]).get(text))
