"""What a call reads: first: the instance, or the definition to start, with the caller's standing there."""

from collections.abc import Collection
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Func, OuterRef, Q, QuerySet, TextField, Value

from workflows.audit.journal import Head
from workflows.core.state import Person
from workflows.core.world import Profile
from workflows.definitions.models import Definition
from workflows.directory import access
from workflows.directory.names import is_id
from workflows.prepared import NUMBER, TEXT, Query, padded, user_field
from workflows.runtime.models import Instance
from workflows.runtime.store import people
from workflows.runtime.store.database import Database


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
        return Profile(person, bool(self.member), people.roles(self.roles))


class Row(NamedTuple):
    """An instance as it is stored."""

    place: Place
    state: str
    context: str
    head: Head
    # On PostgreSQL, the transaction that last wrote the row. So any write changes it, with or without an entry.
    stamp: str = ""


def _with_standing(rows: QuerySet[Any], user: Any) -> Any:
    nobody = {"member": Value(False), "role_names": Value("")}
    return rows.annotate(**people.standing(user, OuterRef("company")) if user else nobody)


class _Stamp(Func):
    template = "''"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return f"{Instance._meta.db_table}.xmin::text", []


@Query
def _instances(at: Any, by_user: bool, lock: bool, size: int, *questions: str) -> Any:
    rows = Instance.objects.filter(pk__in=[at(n, Instance._meta.pk) for n in range(1, size + 1)])
    rows = _with_standing(rows, by_user and at(0, user_field())).order_by("pk")
    if lock:
        rows = rows.select_for_update(of=["self"], no_key=True)
    place = "definition", "company", "company__slug", "company__time_zone", "version", "version_hash"
    head = "entry_count", "event_count", "last_hash"
    return rows.values_list(
        *place,
        "member",
        "role_names",
        "state",
        "context",
        *head,
        "pk",
        _Stamp(),
        *people.ahead(at, size + 1, questions),
    )


def instances(database: Database, ids: Collection[str], user: Any, *, lock: bool, like: Any = None) -> dict[str, Row]:
    """Locks in the order of the ids, so that two batches cannot wait for each other. `like` names the kind of call."""
    keys = padded([id.replace("-", "") for id in ids])
    key = user and database.value(user_field(), user.pk)
    guess, found = people.guess(database, key, like) if like else {}, {}
    for row in _instances(database, [key, *keys, *guess.values()], user is not None, lock, len(keys), *guess):
        instance_id = str(row[13] if database.postgresql else UUID(row[13]))
        found[instance_id] = Row(Place(*row[:8]), row[8], row[9], Head(*row[10:13]), row[14])
        people.note(database, row[1], guess, row[15:])
    return found


@Query
def _stamp(at: Any) -> Any:
    return Instance.objects.select_for_update(no_key=True).filter(pk=at(0, Instance._meta.pk)).values_list(_Stamp())


def lock_if_unchanged(database: Database, instance_id: str, stamp: str) -> bool:
    return _stamp(database, [instance_id]) == [(stamp,)]


@Query
def _definitions(at: Any, by_id: bool, by_user: bool, everywhere: bool, company: str, *questions: str) -> Any:
    rows = Definition.objects.filter(Q(pk=at(1, NUMBER)) if by_id else Q(name=at(1, TEXT)) | Q(slug=at(1, TEXT)))
    if company:
        rows = rows.filter(**{company: at(2, TEXT if company == "company__slug" else NUMBER)})
    user = by_user and at(0, user_field())
    if not everywhere:
        rows = rows.filter(access.belongs(user, OuterRef("company")))
    place = "pk", "company", "company__slug", "company__time_zone", "live", "live__hash"
    ahead = people.ahead(at, 3, questions)
    return _with_standing(rows, user).values_list(*place, "member", "role_names", "is_active", *ahead)


def definitions(database: Database, key: str | int, company: str | int | None, user: Any) -> list[tuple[Place, bool]]:
    """The definitions of this name, slug or id that the user can reach, and whether each is active."""
    name = str(key)
    by_id = is_id(name)
    values = [user and database.value(user_field(), user.pk), int(name) if by_id else name, company]
    column = "" if company is None else "company" if isinstance(company, int) else "company__slug"
    guess = people.guess(database, name, company)
    shape = by_id, user is not None, user is None or user.is_superuser, column, *guess
    found = _definitions(database, [*values, *guess.values()], *shape)
    for row in found:
        people.note(database, row[1], guess, row[9:])
    return [(Place(*row[:8]), bool(row[8])) for row in found]
