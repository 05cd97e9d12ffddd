"""Giving files to an instance. Whoever sees the instance may then download them, so an id alone must not be enough."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from workflows.attachments.models import Attachment, Link
from workflows.core.errors import Refused
from workflows.core.graph import Field, FieldType


def values_of(kind: FieldType, fields: Mapping[str, Field] | None, values: Mapping[str, Any]) -> dict[str, str]:
    """The values of the File (or User) fields, at any depth, each with its path, such as `lines.2.receipt`."""
    found: dict[str, str] = {}
    for name, field in (fields or {}).items():
        value = values.get(name)
        if field.type is kind and isinstance(value, str):
            found.setdefault(value, name)
        elif field.fields and isinstance(value, list) and _holds(kind, field):
            for number, row in enumerate(value, 1):
                for inner, path in values_of(kind, field.fields, row if isinstance(row, dict) else {}).items():
                    found.setdefault(inner, f"{name}.{number}.{path}")
    return found


def _holds(kind: FieldType, field: Field) -> bool:
    return field.type is kind or any(_holds(kind, column) for column in field.fields.values())


def keys(ids: Iterable[Any]) -> dict[Any, UUID]:
    """Those that spell a UUID, each with it."""
    found = {}
    for given in ids:
        with suppress(ValueError):
            found[given] = UUID(str(given))
    return found


def not_yours() -> str:
    """The same words whether or not the file exists."""
    return _("This is not a file that you uploaded, or it has expired. Upload it again.")


def attach(ids: Iterable[Any], *, instance_id: Any, company_id: int, user: Any) -> None:
    """Links files to an instance, in the caller's transaction. `user` is None for host code.

    Each must be the company's, and uploaded by the user or linked to the instance already; else Refused("invalid").
    Given `values_of(FieldType.FILE, …)`, the refusal's `errors` name the fields. No ids cost no query.
    """
    if not (wanted := list(ids)):
        return
    parsed = keys(wanted)
    files = Attachment.objects.filter(pk__in=parsed.values(), company=company_id)
    if user is not None:
        held = Link.objects.filter(attachment=OuterRef("pk"), instance_id=instance_id)
        files = files.filter(Q(uploader=user) | Exists(held))
    with transaction.atomic():
        allowed = set(files.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
        if missing := [given for given in wanted if parsed.get(given) not in allowed]:
            detail = not_yours()
            errors = {ids[given]: detail for given in missing[:100]} if isinstance(ids, Mapping) else {}
            raise Refused("invalid", f"{next(iter(errors), str(missing[0])[:40])}: {detail}", errors=errors)
        Attachment.objects.filter(pk__in=allowed, attached=False).update(attached=True)
        Link.objects.bulk_create(
            [Link(attachment_id=key, instance_id=instance_id) for key in allowed], ignore_conflicts=True
        )
