"""Recording changes to the directory in the audit trail, with old and new values."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission
from django.db import transaction
from django.db.models import Model, OuterRef
from django.utils.text import camel_case_to_spaces

from workflows.audit import changes
from workflows.directory import access
from workflows.directory.models import Company, Cover

Values = Mapping[str, Any]
_UNRECORDED = ("password", "last_login", "date_joined")


def name(value: Any) -> Any:
    if isinstance(value, Permission):
        return f"{value.content_type.app_label}.{value.codename}"
    if isinstance(value, get_user_model()):
        return value.get_username()
    return value if isinstance(value, str | int | None) else str(value)


def values(obj: Model) -> dict[str, Any]:
    """What can be edited in an object, with related objects by name."""
    found = {
        field.name: name(getattr(obj, field.name))
        for field in obj._meta.fields
        if field.editable and not field.primary_key and field.name not in _UNRECORDED
    }
    found |= {field.name: sorted(map(name, getattr(obj, field.name).all())) for field in obj._meta.many_to_many}
    if isinstance(obj, Cover):
        found["workflows"] = "all" if obj.all_workflows else sorted(each.definition_id for each in obj.workflows.all())
    return found


def stored(obj: Model) -> dict[str, Any] | None:
    """The object's values as the database has them, or None if it is not there."""
    current = None if obj._state.adding else type(obj)._base_manager.filter(pk=obj.pk).first()
    return values(current) if current else None


def _kind(obj: Model) -> str:
    if isinstance(obj, get_user_model()):
        return "user"
    return "role" if isinstance(obj, Group) else camel_case_to_spaces(type(obj).__name__).replace(" ", "_")


def event(obj: Model, verb: str, by: Any, **detail: Any) -> None:
    """Records `<kind>_<verb>` about `<kind>:<key>`. A change to an account is on the trail of each of its companies."""
    kind = _kind(obj)
    companies: list[int | None] = [obj.pk if isinstance(obj, Company) else getattr(obj, "company_id", None)]
    if kind == "user":
        theirs = Company.objects.filter(access.belongs(obj.pk, OuterRef("pk")))
        companies = [*theirs.values_list("pk", flat=True)] or [None]
    for company in companies:
        changes.record(f"{kind}_{verb}", f"{kind}:{obj.pk}", company_id=company, user=by, name=str(obj), **detail)


def record(obj: Model, old: Values | None, new: Values | None, by: Any) -> None:
    """Records that an object was added (no `old`), removed (no `new`) or changed, unless nothing differs."""
    if old is None or new is None:
        event(obj, "added" if old is None else "removed", by, old=old, new=new)
    elif differing := [n for n in new if old[n] != new[n]]:
        event(obj, "changed", by, old={n: old[n] for n in differing}, new={n: new[n] for n in differing})


@contextmanager
def recording(obj: Model, by: Any) -> Iterator[None]:
    """Around code that saves an object."""
    with transaction.atomic():
        old = stored(obj)
        yield
        record(obj, old, stored(obj), by)


@transaction.atomic
def delete(obj: Model, by: Any) -> None:
    record(obj, values(obj), None, by)
    obj.delete()
