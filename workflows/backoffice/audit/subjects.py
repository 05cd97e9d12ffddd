"""A person whose data is to be erased: the names that they go by, and taking those out of any text."""

import re
from collections.abc import Iterable
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Q
from django.utils.translation import gettext as _

from workflows.audit.journal import ERASED
from workflows.audit.models import Change
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.directory import references
from workflows.directory.names import storable
from workflows.runtime.models import Instance, Task

ACCOUNT_FIELDS = ("first_name", "last_name", "email")
_NAMED = ((Instance, "initiator", "initiator_name"), (Task, "user", "username"), (Task, "filled_by", "filled_by_name"))
# The parts of a recorded command that are the workflow's words, whoever is called the same.
_STRUCTURE = ("type", "node", "label", "decision", "event", "mapping")


def known_key(reference: str) -> str | None:
    """The key of the account that a username or key means, or that had this username when it was deleted."""
    if not storable(reference):
        return None
    model = get_user_model()
    rows = model._default_manager.filter(references.candidates([reference])).values_list("pk", model.USERNAME_FIELD)
    if rows:
        key = references.match([reference], list(rows)).get(reference)
        return None if key is None else str(key)
    removed = Change.objects.filter(type="user_removed", detail__startswith=jsontext.dumps({"name": reference})[:-1])
    subject = None if reference == ERASED else removed.order_by("pk").values_list("subject", flat=True).last()
    return subject and subject.removeprefix("user:")


def key_of(reference: str) -> str:
    """Also finds, slowly, somebody whose account the host's own code has deleted."""
    if key := known_key(reference):
        return key
    if storable(reference) and reference not in ("", ERASED):
        if get_user_model()._default_manager.filter(references.candidates([reference])).exists():
            raise Refused("ambiguous", _("%r is one account's username and another's key.") % reference)
        for model, column, name in _NAMED:
            for found in model._default_manager.filter(**{name: reference}).values_list(column, flat=True)[:1]:
                return str(found)
    raise Refused("not_found", _("Nobody has or had the username %r.") % reference[:200])


class Subject:
    def __init__(self, key: str, *, thorough: bool = True) -> None:
        """Without `thorough` it is quick, and knows only the names that the directory has recorded."""
        self.key = key
        self.pk = references.key(key)
        self.part = f"user:{key}"
        model = get_user_model()
        self.account: Any = model._default_manager.filter(pk=self.pk).first()
        self.anonymous = f"erased-{key}"
        known: list[dict[str, Any]] = []
        for detail in Change.objects.filter(subject=self.part).values_list("detail", flat=True):
            known += [side for name in ("old", "new") if isinstance(side := jsontext.loads(detail).get(name), dict)]
        if self.account:
            known.append({name: getattr(self.account, name, "") for name in (model.USERNAME_FIELD, *ACCOUNT_FIELDS)})
        usernames = {each.get(model.USERNAME_FIELD) for each in known} | set(self._in_journal() if thorough else ())
        full = {
            f"{each['first_name']} {each['last_name']}"
            for each in known
            if each.get("first_name") and each.get("last_name")
        }
        full |= {each.get("email", "") for each in known}
        if not self.account:
            started = Instance.objects.filter(initiator=self.pk).first()
            full |= {started.current.origin.initiator_name} - usernames if started else set()
        self.usernames, self.spellings = self._own(usernames), self._own(full)
        # What another account goes by too could mean them, and is left.
        others = model._default_manager.exclude(pk=self.pk)
        for other in others.iterator():
            self.usernames.discard(other.get_username())
            theirs = {
                str(getattr(other, "get_full_name", str)()).casefold(),
                str(getattr(other, "email", "")).casefold(),
            }
            self.spellings = {each for each in self.spellings if each.casefold() not in theirs}
        words = [
            *(f"(?i:{re.escape(each)})" for each in _longest(self.spellings)),
            *map(re.escape, _longest(self.usernames)),
        ]
        # Whole words only, so that `ann` is not found in `ann.lee`, `ann-marie` or `ann@example.org`.
        self._pattern = re.compile(
            rf"(?<![\w@])(?<!\w[-.+])(?<!\((?=erased\)))(?:{'|'.join(words) or '(?!)'})(?![\w@]|[-.+]\w)"
        )

    def _in_journal(self) -> list[str]:
        """The usernames that the engine recorded, for an account that was renamed or deleted out of Signoff's sight."""
        rows = (
            model._default_manager.filter(**{key: self.pk}).values_list(name, flat=True) for model, key, name in _NAMED
        )
        return [name for found in rows for name in found.distinct()]

    def _own(self, names: Iterable[Any]) -> set[str]:
        return {n for n in names if isinstance(n, str) and n.strip() and ERASED not in n and n != self.anonymous}

    @property
    def names(self) -> list[str]:
        return sorted(self.usernames | self.spellings)

    def is_key(self, key: Any) -> bool:
        return key is not None and str(key) == self.key

    def named_in(self, *columns: str) -> Q:
        """A filter for the rows whose text or JSON may name the person. `scrub` has the last word."""
        found = Q(pk__in=[])
        for column in columns:
            for name in self.names:
                for spelt in {name, jsontext.dumps(name)[1:-1]}:
                    found |= Q(**{f"{column}__{'contains' if name in self.usernames else 'icontains'}": spelt})
        return found

    def scrub(self, value: Any, *, keys: bool = False) -> Any:
        """Plain data without the person's names. An object's keys are field names, unless `keys` says otherwise."""
        if isinstance(value, str):
            return self._pattern.sub(ERASED, value)
        if isinstance(value, list):
            return [self.scrub(each, keys=keys) for each in value]
        if isinstance(value, dict):
            return {self.scrub(key) if keys else key: self.scrub(each, keys=keys) for key, each in value.items()}
        return value

    def scrub_content(self, content: dict[str, Any], own: bool) -> dict[str, Any]:
        """An entry's content. In the person's `own` call, what they wrote goes, and the values they set stay."""

        def clean(part: dict[str, Any], kept: Iterable[str] = ()) -> dict[str, Any]:
            words = [key for key in ("comment", "text", "reason", "override_reason") if own and part.get(key)]
            return self.scrub(part) | {key: part[key] for key in kept if key in part} | dict.fromkeys(words, ERASED)  # type: ignore[no-any-return]

        return self.scrub(content) | {  # type: ignore[no-any-return]
            "command": clean(content["command"], _STRUCTURE),
            "answers": [
                [question, *self.scrub(rest, keys=question == "find")] for question, *rest in content["answers"]
            ],
            "events": {index: clean(part) for index, part in content["events"].items()},
        }


def _longest(names: Iterable[str]) -> list[str]:
    return sorted(names, key=len, reverse=True)
