"""A user as the engine names them, and what a stranger is told."""

from typing import Any

from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.core.state import Person
from workflows.runtime.store import people


def person_of(user: Any) -> Person:
    return Person(people.user_id(user.pk), user.get_username())


def display_name(user: Any) -> str:
    return str(getattr(user, "get_full_name", str)() or user.get_username())


def not_found() -> Refused:
    return Refused("not_found", _("There is no such request, or it is not yours to see."))
