"""What a call reads: the instance under its lock, the definition to start, and people."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib.auth import get_user_model
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast

from workflows.audit.journal import Head
from workflows.core import jsontext
from workflows.core.state import Person, UserId
from workflows.core.world import Profile
from workflows.definitions.models import Definition
from workflows.directory import access, references
from workflows.directory.models import Membership
from workflows.directory.names import is_id
from workflows.prepared import NUMBER, TEXT, JsonList, Query, padded, user_field
from workflows.runtime.models import Instance
from workflows.runtime.store.database import Database

_CHUNK = 1024


class Place(NamedTuple):
    """Where an instance runs, and the caller's standing there."""

    definition_id: int
    company_id: int
    company: str
    time_zone: str
    version_id: int
    version_hash: str
    member: bool
    roles: str | None

    def profile(self, person: Person) -> Profile:
        return Profile(person, bool(self.member), _roles(self.roles))


class Row(NamedTuple):
    """An instance as it is stored."""

    place: Place
    state: str
    context: str
    head: Head


def user_id(key: Any) -> UserId:
    """A user's primary key as the core holds it."""
    return key if type(key) is int else str(user_field().to_python(key))


def _roles(names: str | None) -> frozenset[str]:
    return frozenset(jsontext.loads(names)) if names else frozenset()


def _standing(user: Any, company: Any) -> dict[str, Any]:
    return {
        "member": Exists(access.people(company).filter(pk=user)),
        "role_names": Subquery(access.roles(user, company).values(names=JsonList("name"))),
    }


def _with_standing(rows: QuerySet[Any], user: Any) -> Any:
    nobody = {"member": Value(False), "role_names": Value("")}
    return rows.annotate(**_standing(user, OuterRef("company")) if user else nobody)


@Query
def _instances(at: Any, by_user: bool, lock: bool, size: int) -> Any:
    rows = Instance.objects.filter(pk__in=[at(n, Instance._meta.pk) for n in range(1, size + 1)])
    rows = _with_standing(rows, by_user and at(0, user_field())).order_by("pk")
    if lock:
        rows = rows.select_for_update(of=["self"], no_key=True)
    place = "definition", "company", "company__slug", "company__time_zone", "version", "version_hash"
    head = "entry_count", "event_count", "last_hash"
    return rows.values_list(*place, "member", "role_names", "state", "context", *head, "pk")


def instances(database: Database, ids: Collection[str], user: Any, *, lock: bool) -> dict[str, Row]:
    """Locks in the order of the ids, so that two batches cannot wait for each other."""
    keys = padded([id.replace("-", "") for id in ids])
    key = user and database.value(user_field(), user.pk)
    return {
        str(row[13] if database.postgresql else UUID(row[13])): Row(Place(*row[:8]), row[8], row[9], Head(*row[10:13]))
        for row in _instances(database, [key, *keys], user is not None, lock, len(keys))
    }


@Query
def _definitions(at: Any, by_id: bool, by_user: bool, everywhere: bool, company: str) -> Any:
    rows = Definition.objects.filter(Q(pk=at(1, NUMBER)) if by_id else Q(name=at(1, TEXT)) | Q(slug=at(1, TEXT)))
    if company:
        rows = rows.filter(**{company: at(2, TEXT if company == "company__slug" else NUMBER)})
    user = by_user and at(0, user_field())
    if not everywhere:
        rows = rows.filter(access.belongs(user, OuterRef("company")))
    place = "pk", "company", "company__slug", "company__time_zone", "live", "live__hash"
    return _with_standing(rows, user).values_list(*place, "member", "role_names", "is_active")


def definitions(database: Database, key: str | int, company: str | int | None, user: Any) -> list[tuple[Place, bool]]:
    """The definitions of this name, slug or id that the user can reach, and whether each is active."""
    name = str(key)
    by_id = is_id(name)
    values = [user and database.value(user_field(), user.pk), int(name) if by_id else name, company]
    column = "" if company is None else "company" if isinstance(company, int) else "company__slug"
    found = _definitions(database, values, by_id, user is not None, user is None or user.is_superuser, column)
    return [(Place(*row[:8]), bool(row[8])) for row in found]


def _chunks(values: Sequence[Any]) -> Iterator[list[Any]]:
    return (padded(values[start : start + _CHUNK]) for start in range(0, len(values), _CHUNK))


@Query
def _named(at: Any, size: int, key_count: int) -> Any:
    username = get_user_model().USERNAME_FIELD
    names = [at(n, TEXT) for n in range(1, size + 1)]
    keys = [at(n + size, user_field()) for n in range(1, key_count + 1)]
    people = access.people(at(0, NUMBER)).filter(Q(**{f"{username}__in": names}) | Q(pk__in=keys))
    return people.order_by().values_list("pk", username)


def find(database: Database, company_id: int, texts: Sequence[str]) -> dict[str, Person]:
    field = user_field()
    names: dict[Any, str] = {}
    for chunk in _chunks(texts):
        keys = padded([database.value(field, key) for key in map(references.key, chunk) if key is not None])
        rows = _named(database, [company_id, *chunk, *keys], len(chunk), len(keys))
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
        *_standing(OuterRef("pk"), company).values(),
        Subquery(membership.values("manager")),
        Subquery(membership.values(text=Cast("approval_limit", TextField()))),
    )


def profiles(database: Database, company_id: int, users: Collection[UserId]) -> dict[UserId, Profile]:
    found = {}
    for chunk in _chunks([database.value(user_field(), user) for user in users]):
        for key, name, member, roles, manager, limit in _profiles(database, [company_id, *chunk], len(chunk)):
            above = None if manager is None else user_id(manager)
            person = Person(user_id(key), name)
            found[person.id] = Profile(person, bool(member), _roles(roles), above, limit and Decimal(limit))
    return found


@Query
def _holders(at: Any, most: int) -> Any:
    return access.holders(at(1, TEXT), at(0, NUMBER)).order_by().values_list("pk")[:most]


def holders(database: Database, company_id: int, role: str, most: int) -> list[UserId]:
    rows = _holders(database, [company_id, role], len(padded(range(max(16, most)))))
    return [user_id(key) for (key,) in rows[:most]]
