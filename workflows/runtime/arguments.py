"""Checks on what callers pass to the engine, before anything is read or locked."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.contrib.auth import get_user_model
from django.utils.translation import gettext as _

from workflows import conf
from workflows.core import fields
from workflows.core.commands import APPROVE, REJECT
from workflows.core.errors import Refused
from workflows.runtime import ids
from workflows.runtime.callers import not_found

_DECISIONS = {decision.casefold(): decision for decision in (APPROVE, REJECT)}


class System:
    """Trusted host code. It needs no permission, and can never vote."""

    def __repr__(self) -> str:
        return "engine.SYSTEM"


SYSTEM = System()


def caller(user: Any) -> Any:
    """The user, or None for SYSTEM. So a None that slipped in from `request.user` or a lookup is never trusted."""
    if user is SYSTEM:
        return None
    if not getattr(user, "is_authenticated", False) or user.pk is None:
        raise Refused("unauthenticated", _("Pass the user who acts, or engine.SYSTEM."))
    return user


def name(label: str, value: Any) -> str:
    """A node, transition, workflow or the like. None is empty."""
    return "" if value is None else fields.check_text(label, value, 200).strip()


def key(label: str, value: Any) -> str:
    """An id, which may come as a number or a UUID too."""
    number = type(value) is int and abs(value) < 10**100
    return name(label, str(value) if number or isinstance(value, UUID) else value)


def person(label: str, value: Any) -> str:
    """A reference to a user, who may come as an object, a primary key or a username."""
    return key(label, value.get_username() if isinstance(value, get_user_model()) else value)


def text(label: str, value: Any) -> str:
    return "" if value is None else fields.check_text(label, value, conf.limits().comment_length).strip()


def data(label: str, value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        detail = _("{name} must be an object.").format(name=label)
        raise Refused("invalid", detail, errors={label: detail})
    return fields.plain(dict(value), conf.limits()) if value else {}


def decision(value: Any) -> str:
    if not isinstance(value, str) or (known := _DECISIONS.get(value.strip().casefold())) is None:
        detail = _("The decision must be Approve or Reject.")
        raise Refused("invalid", detail, errors={"decision": detail})
    return known


def instance(value: Any) -> str:
    if (found := ids.parse(value)) is None:
        raise not_found()
    return found


def task(value: Any, instance_id: Any = None) -> tuple[str, int]:
    """The instance of a task, and the task's number in it. Without a task, `instance_id` and 0."""
    if value is None or value == "":
        return instance(instance_id), 0
    owner, number = ids.split(found) if (found := ids.parse(value)) else ("", 0)
    if not number or (instance_id is not None and instance(instance_id) != owner):
        raise Refused("not_found", _("There is no such task."))
    return owner, number


def items(values: Any) -> Sequence[Any]:
    if not isinstance(values, list | tuple):
        raise Refused("invalid", _("The items must be a list."))
    if len(values) > conf.limits().batch_items:
        raise Refused("too_large", _("A batch holds at most {limit} items.").format(limit=conf.limits().batch_items))
    return values


def item(value: Any, allowed: Sequence[str]) -> dict[str, Any]:
    if not isinstance(value, Mapping) or not set(value).issubset(allowed):
        raise Refused("invalid", _("Each item is an object with keys from: {keys}.").format(keys=", ".join(allowed)))
    return dict(value)
