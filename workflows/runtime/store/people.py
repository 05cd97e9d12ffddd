"""What a call reads about people.

A round trip costs more than any of these answers, and calls of one kind ask much the same. So on PostgreSQL a call's
first read also asks for the name and the role that the last such call wanted. Only the questions are kept.
"""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, Func, OuterRef, Q, Subquery, TextField
from django.db.models.functions import Cast

from workflows.core import jsontext
from workflows.core.state import Person, UserId
from workflows.core.world import Profile
from workflows.directory import access, references
from workflows.directory.models import Membership
from workflows.prepared import NUMBER, TEXT, JsonList, Query, padded, user_field
from workflows.runtime.store.database import Database

_CHUNK = 1024
_FEW = 16
_NAME, _ROLE = "name", "role"


def user_id(key: Any) -> UserId:
    """A user's primary key as the core holds it."""
    return key if type(key) is int else str(user_field().to_python(key))


def roles(names: str | None) -> frozenset[str]:
    return frozenset(jsontext.loads(names)) if names else frozenset()


def standing(user: Any, company: Any) -> dict[str, Any]:
    return {
        "member": Exists(access.people(company).filter(pk=user)),
        "role_names": Subquery(access.roles(user, company).values(names=JsonList("name"))),
    }


@lru_cache(maxsize=4096)
def _habit(*call: Any) -> dict[str, str]:
    return {}


def guess(database: Database, *call: Any) -> dict[str, str]:
    """The subject of each kind of question that this call will probably ask."""
    if not database.postgresql:
        return {}
    database.habit = _habit(*call)
    return dict(database.habit)


def ahead(at: Any, first: int, questions: Sequence[str]) -> Iterator[Any]:
    """A column for each question of a guess, for a row that has a company. The subjects are parameters from `first`."""
    company, username = OuterRef("company"), get_user_model().USERNAME_FIELD
    pair = Func(Cast("pk", TEXT), Cast(username, TEXT), template="ARRAY[%(expressions)s]", output_field=TEXT)
    for number, question in enumerate(questions, first):
        if question == _NAME:
            yield ArraySubquery(_called(company, [at(number, TEXT)], []).values(pair=pair))
        else:
            yield ArraySubquery(access.holders(at(number, TEXT), company).order_by().values("pk")[:_FEW])


def note(database: Database, company_id: int, guessed: dict[str, str], columns: Sequence[Any]) -> None:
    for question, answer in zip(guessed.items(), columns, strict=True):
        database.foreseen[company_id, *question] = answer


def _chunks(values: Sequence[Any]) -> Iterator[list[Any]]:
    return (padded(values[start : start + _CHUNK]) for start in range(0, len(values), _CHUNK))


def _called(company: Any, names: list[Any], keys: list[Any]) -> Any:
    named = Q(**{f"{get_user_model().USERNAME_FIELD}__in": names})
    return access.people(company).filter(named | Q(pk__in=keys)).order_by()


@Query
def _named(at: Any, size: int, key_count: int) -> Any:
    names = [at(n, TEXT) for n in range(1, size + 1)]
    keys = [at(n + size, user_field()) for n in range(1, key_count + 1)]
    return _called(at(0, NUMBER), names, keys).values_list("pk", get_user_model().USERNAME_FIELD)


def find(database: Database, company_id: int, texts: Sequence[str]) -> dict[str, Person]:
    field = user_field()
    names: dict[Any, str] = {}
    for chunk in _chunks(texts):
        if len(chunk) > 1 or (rows := database.foreseen.get((company_id, _NAME, chunk[0]))) is None:
            keys = padded([database.value(field, key) for key in map(references.key, chunk) if key is not None])
            rows = _named(database, [company_id, *chunk, *keys], len(chunk), len(keys))
            if len(chunk) == 1 and not keys:
                database.habit[_NAME] = chunk[0]
        names.update((field.to_python(key), name) for key, name in rows)
    return {text: Person(user_id(key), names[key]) for text, key in references.match(texts, names.items()).items()}


@Query
def _profiles(at: Any, size: int) -> Any:
    company, model = at(0, NUMBER), get_user_model()
    membership = Membership.objects.filter(user=OuterRef("pk"), company=company)
    users = model._default_manager.filter(pk__in=[at(n, user_field()) for n in range(1, size + 1)]).order_by()
    return users.values_list(
        "pk",
        model.USERNAME_FIELD,
        *standing(OuterRef("pk"), company).values(),
        Subquery(membership.values("manager")),
        Subquery(membership.values(text=Cast("approval_limit", TextField()))),
    )


def profiles(database: Database, company_id: int, users: Collection[UserId]) -> dict[UserId, Profile]:
    found = {}
    for chunk in _chunks([database.value(user_field(), user) for user in users]):
        for key, name, member, held, manager, limit in _profiles(database, [company_id, *chunk], len(chunk)):
            above = None if manager is None else user_id(manager)
            person = Person(user_id(key), name)
            found[person.id] = Profile(person, bool(member), roles(held), above, limit and Decimal(limit))
    return found


@Query
def _holders(at: Any, most: int) -> Any:
    return access.holders(at(1, TEXT), at(0, NUMBER)).order_by().values_list("pk")[:most]


def holders(database: Database, company_id: int, role: str, most: int) -> list[UserId]:
    if most > _FEW or (keys := database.foreseen.get((company_id, _ROLE, role))) is None:
        keys = [key for (key,) in _holders(database, [company_id, role], len(padded(range(max(_FEW, most)))))]
        database.habit[_ROLE] = role
    return [user_id(key) for key in keys[:most]]
