"""Recording changes to the directory in the audit trail, with old and new values."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission
from django.db import transaction
from django.db.models import Model
from django.utils.text import camel_case_to_spaces

from workflows.audit import changes
from workflows.directory import access, labels, spellings
from workflows.directory.models import Company, Cover, Token

Values = Mapping[str, Any]
_UNRECORDED = ("password", "last_login", "date_joined")


def name(value: Any) -> Any:
    if isinstance(value, list):
        return sorted(map(name, value))
    if isinstance(value, Decimal):
        return spellings.plain(value)
    if isinstance(value, Permission):
        return f"{value.content_type.app_label}.{value.codename}"
    if isinstance(value, get_user_model()):
        return value.get_username()
    return value if isinstance(value, str | int | None) else str(value)


def shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value))
    return "" if value is None else str(name(value))


def differences(detail: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Of a change's detail: what, its old value and its new one."""
    old: Any = detail.get("old")
    new: Any = detail.get("new")
    if any(isinstance(side, list) and any(isinstance(row, dict) for row in side) for side in (old, new)):
        for was, now in zip(old, new, strict=True):
            # A changed row goes by its first value, and shows only what differs.
            same = {key for key in was if was[key] == now.get(key)} if was and now else set()
            before, after = (
                ", ".join(f"{key}: {text}" for key, text in (row or {}).items() if key not in same)
                for row in (was, now)
            )
            yield next(iter((was or now or {}).values()), ""), before, after
    elif isinstance(old, list) or isinstance(new, list):
        yield "", shown(old), shown(new)
    else:
        for key in (old or {}) | (new or {}):
            before, after = (shown((side or {}).get(key)) for side in (old, new))
            if before or after:
                yield labels.of_field(key), before, after


def values(obj: Model) -> dict[str, Any]:
    """What can be edited in an object, with related objects by name."""
    found = {
        field.name: name(getattr(obj, field.name))
        for field in obj._meta.fields
        if field.editable and not field.primary_key and field.name not in _UNRECORDED
    }
    found |= {field.name: name([*getattr(obj, field.name).all()]) for field in obj._meta.many_to_many}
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


def subject(obj: Model) -> str:
    return f"{_kind(obj)}:{obj.pk}"


def _companies(obj: Model) -> set[int]:
    if isinstance(obj, get_user_model()):
        return access.home_companies(obj.pk)
    if isinstance(obj, Token) and obj.company_id is None:
        return access.home_companies(obj.user_id)
    company = obj.pk if isinstance(obj, Company) else getattr(obj, "company_id", None)
    return {company} if company else set()


def event(obj: Model, verb: str, by: Any, **detail: Any) -> None:
    """Records `<kind>_<verb>` about `<kind>:<key>`. A change to an account is on the trail of each of its companies."""
    companies: list[int | None] = [*sorted(_companies(obj))]
    for company in companies or [None]:
        changes.record(f"{_kind(obj)}_{verb}", subject(obj), company_id=company, user=by, name=str(obj), **detail)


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
