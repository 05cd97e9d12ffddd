"""The order of locks: bound records first, then instances by id.

A host saves its record and then calls the engine, so the engine must not wait for a record while it holds an instance.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django.db import connection, transaction

from workflows.core.errors import Refused
from workflows.runtime import records
from workflows.runtime.models import Instance


def records_of(instance_ids: Collection[Any]) -> None:
    if not connection.features.has_select_for_update:
        return
    rows = Instance.objects.filter(pk__in=instance_ids).exclude(entity_id="").order_by("entity_id")
    for row in rows.only("company", "version", "version_hash", "entity_id"):
        if binding := row.graph.binding:
            # The command will meet the same fault, and report it.
            with suppress(Refused), transaction.atomic():
                records.write(binding, row.entity_id, row.company_id)


def hold(instance_ids: Collection[Any]) -> list[Instance]:
    """For a caller that checks instances and then acts on them, in one transaction."""
    records_of(instance_ids)
    return list(Instance.objects.select_for_update(no_key=True).filter(pk__in=instance_ids).order_by("pk"))
