"""Keeps the rows that say who and what starts a definition in step with its live version."""

from zoneinfo import ZoneInfo

from django.utils import timezone

from workflows.core.calendars import next_cron
from workflows.core.graph import Graph
from workflows.definitions.models import Definition, StarterRole, Trigger


def follow(definition: Definition, graph: Graph) -> None:
    definition.startable_by_everyone = graph.startable_by_everyone
    definition.save(update_fields=["startable_by_everyone"])
    definition.starter_roles.all().delete()
    StarterRole.objects.bulk_create(StarterRole(definition=definition, name=name) for name in graph.startable_by_roles)
    _set_triggers(definition, {(trigger.event.casefold(), trigger.cron) for trigger in graph.triggers})


def stop(definition: Definition) -> None:
    definition.triggers.all().delete()


def _set_triggers(definition: Definition, wanted: set[tuple[str, str]]) -> None:
    """A schedule that stays keeps its row, so that publishing neither skips nor repeats a run that is due."""
    present = {(row.event, row.cron): row.pk for row in definition.triggers.all()}
    if not definition.is_active:
        wanted = set()
    definition.triggers.filter(pk__in=[pk for key, pk in present.items() if key not in wanted]).delete()
    now, zone = timezone.now(), ZoneInfo(definition.company.time_zone)
    Trigger.objects.bulk_create(
        Trigger(definition=definition, event=event, cron=cron, next_at=next_cron(cron, now, zone) if cron else None)
        for event, cron in sorted(wanted - present.keys())
    )
