"""The people of a User field: their names, and finding them by what somebody types."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q
from django.utils.translation import gettext as _

from workflows.directory import access
from workflows.directory.names import fold, storable
from workflows.runtime.callers import display_name

SUGGESTED = 8
# As `label` writes it.
_LABELLED = re.compile(r".* \(([^()]+)\)")


def _by_username(usernames: Iterable[str]) -> Q:
    return Q(**{f"{get_user_model().USERNAME_FIELD}__in": [name for name in usernames if storable(name)]})


def names(usernames: Collection[str]) -> dict[str, str]:
    """The name to show for each username that has an account."""
    users = get_user_model()._default_manager.filter(_by_username(usernames))
    return {user.get_username(): display_name(user) for user in users}


def label(username: str, name: str) -> str:
    """What stands in the input. Two people may share a name, so the username is part of it."""
    return f"{name} ({username})" if name and name != username else username


def _labelled(user: Any) -> str:
    return label(user.get_username(), display_name(user))


def search(company_id: int, text: str) -> list[Any]:
    """The first few active people of a company whose name, username or address holds every word."""
    model = get_user_model()
    present = {field.name for field in model._meta.concrete_fields}
    columns = present & {model.USERNAME_FIELD, model.get_email_field_name(), "first_name", "last_name", "name"}
    found = access.people(company_id)
    if not storable(text):
        return []
    for word in text[:200].replace("(", " ").replace(")", " ").split()[:6]:
        # SQLite ignores the case of ASCII letters only, and names begin with a capital.
        spellings = {word, word.capitalize()}
        found = found.filter(reduce(or_, (Q(**{f"{c}__icontains": s}) for c in columns for s in spellings)))
    return list(found.order_by(model.USERNAME_FIELD)[:SUGGESTED])


class Finder:
    """Reads the texts of one form, in at most two queries however many there are."""

    def __init__(self, company_id: int, texts: Collection[str]) -> None:
        self.people = access.people(company_id)
        spelled = {self._username(text) for text in texts} | set(texts)
        self.exact = {user.get_username() for user in self.people.filter(_by_username(spelled))}
        self._known: dict[str, list[Any]] | None = None

    @staticmethod
    def _username(text: str) -> str:
        return found[1] if (found := _LABELLED.fullmatch(text[:500])) else text

    def username(self, text: str) -> str:
        """Of the one person whom a label, username, full name or address means; else ValueError."""
        for name in (text, self._username(text)):
            if name in self.exact:
                return name
        fitting = self._everyone().get(fold(text), [])
        if len(fitting) == 1:
            return str(fitting[0].get_username())
        if fitting:
            some = ", ".join(map(_labelled, fitting[:SUGGESTED]))
            raise ValueError(_("Several people fit. Write one of: %(people)s.") % {"people": some})
        raise ValueError(_("Nobody in this company has this name, username or e-mail address."))

    def _everyone(self) -> dict[str, list[Any]]:
        """Only a host's user class knows how a full name is put together, so this is matched in Python."""
        if self._known is None:
            self._known = defaultdict(list)
            for user in self.people.order_by("pk"):
                address = getattr(user, user.get_email_field_name(), None) or ""
                for key in {fold(user.get_username()), fold(display_name(user)), fold(address)}:
                    self._known[key].append(user)
        return self._known
