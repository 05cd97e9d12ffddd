"""Starts that nobody asks for by name: on an event, and on a schedule."""

import logging
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy

from workflows.core.calendars import next_cron
from workflows.core.commands import Start
from workflows.core.errors import Refused
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Trigger
from workflows.directory.models import Company
from workflows.jobs.registry import service
from workflows.runtime import starting, transactions
from workflows.runtime.execution import Launch
from workflows.runtime.snapshots import Snapshot
from workflows.runtime.store.database import Database

logger = logging.getLogger(__name__)

EVENT = "event:"


class Emitted(list[Snapshot]):
    """The instances that an event started. `refused` has the refusal of each workflow that it could not start."""

    def __init__(self) -> None:
        super().__init__()
        self.refused: dict[str, Refused] = {}


def stored(result: Snapshot) -> bool:
    """Whether a trigger took the event up."""
    return bool(result.nodes) or result.status != "Active"


def emit(
    event: str, data: dict[str, Any], changes: Any, company: Company, user: Any, *, remote: bool, **entity: Any
) -> Emitted:
    listening = Trigger.objects.filter(event=event.casefold(), definition__company=company)
    database = Database()
    emitted = Emitted()
    with transactions.around_calls():
        for definition in sorted(set(listening.values_list("definition", flat=True))):
            place = starting.place_of(database, definition, company, user)
            graph = graph_of(place.version_id, place.version_hash)
            guarded = remote and graph.touches_data and bool(entity["entity_id"])
            command = Start(context=data, event=event, needs_permission=guarded)
            try:
                item = starting.prepare(place, user, command, trigger=EVENT + event, changes=changes, **entity)
            except Refused as refusal:
                emitted.refused[graph.name] = refusal
                continue
            (result,) = starting.launch([item], user, database)
            if isinstance(result, Snapshot):
                emitted += [result] if stored(result) else []
            elif result.code == "forbidden":
                # Or the sender would take an event for delivered that some workflow never got.
                raise result
            else:
                emitted.refused[graph.name] = result
    return emitted


def _due() -> QuerySet[Trigger]:
    return Trigger.objects.filter(next_at__lte=timezone.now())


@service(
    "signoff.cron", title=gettext_lazy("Scheduled starts"), every=timedelta(minutes=1), backlog=lambda: _due().count()
)
def fire_due() -> None:
    """Times that were missed while nothing ran make one start, not one each."""
    errors = []
    for key in list(_due().values_list("pk", flat=True)):
        try:
            _fire(key)
        except Exception as error:
            logger.exception("The scheduled start %s failed", key)
            errors.append(error)
    if errors:
        raise errors[0]


def _fire(key: int) -> None:
    """What is refused only at the commit still takes its turn, and is kept like any other failed start."""
    items: list[Launch] = []
    try:
        with transactions.around_calls():
            items += _take(key)
            starting.launch(items, None, Database())
    except Refused as refusal:
        if not items:
            raise
        with transaction.atomic():
            for item in _take(key):
                starting.keep(item, None, refusal)


def _take(key: int) -> list[Launch]:
    """The trigger's start, unless another process has it."""
    if (trigger := _due().select_for_update(skip_locked=True).filter(pk=key).first()) is None:
        return []
    place = starting.place_of(Database(), trigger.definition_id, None, None)
    trigger.next_at = next_cron(trigger.cron, timezone.now(), ZoneInfo(place.time_zone))
    trigger.save(update_fields=["next_at"])
    return [starting.prepare(place, None, Start(context={}), trigger=f"cron:{trigger.cron}")]
