"""After a failure: going on, starting over as a new instance, and trying a failed start again."""

from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.utils import timezone
from django.utils.translation import gettext as _
from msgspec.structs import replace

from workflows.audit import changes, journal
from workflows.core import jsontext
from workflows.core.commands import Comment, MarkRetried, Resume, Start
from workflows.core.errors import Refused
from workflows.core.state import Retry, Status
from workflows.definitions.access import Right, may
from workflows.definitions.graphs import graph_of, live_graph
from workflows.definitions.models import Definition
from workflows.runtime import execution, files, ids, locks, starting, transactions, triggers, visibility
from workflows.runtime.models import FailedStart, Instance
from workflows.runtime.snapshots import Snapshot
from workflows.runtime.store import writes
from workflows.runtime.store.database import Database
from workflows.runtime.store.people import user_id

WINDOW = timedelta(days=7)


def _retry(original: Any, user: Any) -> Retry:
    return Retry(str(original), user.get_username() if user else "", timezone.now())


def _rival(instance: Instance, since: Any, *successor: str) -> Instance | None:
    """A failure leaves its entity free. If another request has had its turn meanwhile, going on could pay twice.

    Call this after the write that takes the entity again, so that no other can begin unseen.
    """
    live = live_graph(instance.definition)
    keys = {instance.exclusive, live and writes.exclusive(live, instance.current.origin)}
    same = Instance.objects.filter(definition=instance.definition_id, exclusive__in=keys - {"", None}, pk__gte=since)
    later = same.exclude(pk__in=[str(instance.pk), *successor]).order_by("pk").only("status", "state")
    return next((each for each in later if each.status != Status.CANCELLED or each.current.acted), None)


def _refuse_if_overtaken(failed: Instance, *successor: str) -> None:
    if later := _rival(failed, failed.pk, *successor):
        detail = _("The same entity has been requested again since, as {id}. Cancel this one.")
        raise Refused("conflict", detail.format(id=later.pk))


@transactions.around_calls()
def resume(instance_id: str, user: Any, reason: str) -> Snapshot:
    held = locks.hold([instance_id])
    run = execution.apply(instance_id, Resume(reason=reason), user)
    if held[0].status == Status.FAILED:
        _refuse_if_overtaken(held[0])
    return run


@transactions.around_calls()
def retry(instance_id: str, user: Any, reason: str) -> Snapshot:
    successor = ids.new()
    execution.apply(instance_id, MarkRetried(successor=successor, reason=reason), user)
    instance = Instance.objects.get(pk=instance_id)
    if instance.ended_at and instance.ended_at < timezone.now() - WINDOW:
        raise Refused("conflict", _("A request can be retried for 7 days after it failed. Resume or cancel this one."))
    started = next(journal.events_of(next(iter(journal.entries(instance_id)))))
    context = {key: value for key, value in started.data["context"].items() if instance.graph.is_start_field(key)}
    if instance.graph.fields is not None:
        context = {key: value for key, value in context.items() if value is not None}
    command = Start(context=context, authors=tuple(instance.current.authors), authorised=True)
    origin = replace(instance.current.origin, id=successor, retry=_retry(instance_id, user))
    database = Database()
    place = starting.place_of(database, instance.definition_id, None, user)
    run = execution.unwrap(execution.launch([execution.Launch(place, origin, command)], user, database)[0])
    _refuse_if_overtaken(instance, successor)
    return run


class _Overtaken(Exception):
    """Its argument is the later instance."""


def retry_start(key: str, user: Any, reason: str) -> Snapshot | None:
    """None when it was an event, and its trigger does not apply after all."""
    try:
        return _retry_start(key, user, reason)
    except _Overtaken as overtaken:
        (later,) = overtaken.args
    FailedStart.objects.filter(pk=key, retried_at=None).update(retried_at=timezone.now(), retried_as=later.pk)
    detail = _("The same entity has been requested again since, as {id}. That takes the place of this start.")
    raise Refused("already_retried", detail.format(id=later.pk), instance=later.pk)


@transactions.around_calls()
def _retry_start(key: str, user: Any, reason: str) -> Snapshot | None:
    stored = visibility.failed_starts(user) if user else FailedStart.objects.all()
    if (failed := stored.select_for_update(of=["self"]).filter(pk=key).first()) is None:
        raise Refused("not_found", _("There is no such failed start."))
    if failed.retried_at:
        raise Refused("already_retried", _("This start has been retried already."), instance=failed.retried_as)
    # Requests that end at once never hold their entity, so two retries must take turns to see each other.
    Definition.objects.select_for_update(no_key=True).only("pk").get(pk=failed.definition_id)
    database = Database()
    place = starting.place_of(database, failed.definition_id, None, user)
    graph = graph_of(place.version_id, place.version_hash)
    command = Start(
        context=jsontext.loads(failed.context),
        event=failed.trigger.removeprefix(triggers.EVENT) if failed.trigger.startswith(triggers.EVENT) else "",
        authors=() if failed.submitted_by_id is None else (user_id(failed.submitted_by_id),),
        # Whoever submitted it has to be allowed to still.
        needs_permission=graph.touches_data and bool(failed.entity_id),
        authorised=user is None or may(user, Right.MANAGE, failed.definition_id),
    )
    item = starting.prepare(
        place,
        None,
        command,
        entity_type=failed.entity_type,
        entity_id=failed.entity_id,
        initiator=None if failed.initiator_id is None else get_user_model()(pk=failed.initiator_id),
        trigger=failed.trigger,
        changes=jsontext.loads(failed.changes),
        retry=_retry(failed.pk, user),
    )
    submitter = None if failed.submitted_by_id is None else get_user_model()(pk=failed.submitted_by_id)
    files.attach(graph, item.origin, command.context, submitter)
    run = execution.unwrap(execution.launch([item], user, database)[0])
    if triggers.stored(run) and (later := _rival(Instance.objects.get(pk=run.id), ids.first_at(failed.failed_at))):
        raise _Overtaken(later)
    failed.retried_at, failed.retried_as = timezone.now(), run.id if triggers.stored(run) else None
    failed.save(update_fields=["retried_at", "retried_as"])
    if not failed.retried_as:
        # No request has a trail to hold it.
        subject = failed.definition.subject
        changes.record("start_retried", subject, company_id=place.company_id, user=user, start=key, reason=reason)
        return None
    return execution.apply(run.id, Comment(text=reason), user) if reason else run
