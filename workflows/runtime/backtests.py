"""Backtests: a draft against the journal, newest instance first. It only reads, apart from its own progress."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows import conf
from workflows.audit import erasures
from workflows.audit.models import Entry
from workflows.audit.signals import erased
from workflows.core import jsontext, language
from workflows.core.backtest import Recording, Tally, read_call
from workflows.core.errors import Refused
from workflows.core.graph import Graph
from workflows.core.language import document
from workflows.core.state import Status
from workflows.definitions import access, publishing
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Definition
from workflows.jobs.queue import enqueue
from workflows.jobs.registry import Run, handler
from workflows.runtime import formats, simulator, steps
from workflows.runtime.models import Backtest, Instance

# How long a caller waits before the worker takes over, and how long the worker goes on between two reports.
SECONDS = 2.0
KEPT = timedelta(days=7)
_CHUNK = 200

_tally = msgspec.json.Decoder(Tally).decode


def prepare(definition: Definition, *, user: Any, xml: Any = None, last: int | None = None) -> Backtest:
    """An unsaved backtest of the XML, else of the draft, else of the live version. `user` is None for a command."""
    access.require(user, definition, *access.OVERSEEING)
    publishing.require_trial(user, definition, xml)
    if definition.live is None or definition.head is None:
        raise Refused("not_active", _("'{name}' has not been published, so it has no history.").format(name=definition))
    xml = definition.head.xml if xml is None else xml
    simulator.graph_for(xml)
    text, count = document.to_text(xml), definition.instances.count()
    return Backtest(
        definition=definition,
        live=definition.live,
        xml=text,
        hash=publishing.hash_of(text),
        total=min(count, last or count),
        tally=jsontext.dumps(Tally()),
    )


def start(definition: Definition, *, user: Any, xml: Any = None, last: int | None = None) -> Backtest:
    """Finishes a short one, and leaves the rest of a long one to the worker. One under way is not started again."""
    test = prepare(definition, user=user, xml=xml, last=last)
    if twin := definition.backtests.filter(hash=test.hash, live=test.live, total=test.total, ended_at=None).first():
        return twin
    advance(test)
    with transaction.atomic():
        Backtest.objects.filter(started_at__lt=timezone.now() - KEPT).delete()
        test.save()
        _go_on(test)
    return test


def _go_on(test: Backtest) -> None:
    if test.ended_at is None:
        enqueue("signoff.backtest", str(test.pk), company_id=test.definition.company_id, id=f"{test.pk}:{test.done}")


def _give_up(job: Run, error: str) -> bool:
    Backtest.objects.filter(pk=job.payload).update(ended_at=timezone.now(), error=steps.describe(error))
    return True


@handler("signoff.backtest", lane="backtests", tries=3, on_dead=_give_up)
def _work(job: Run) -> None:
    if (test := Backtest.objects.filter(pk=job.payload, ended_at=None).first()) is None:
        return
    same_point = Backtest.objects.filter(pk=test.pk, done=test.done)
    advance(test)
    with transaction.atomic():
        if same_point.update(done=test.done, after=test.after, tally=test.tally, ended_at=test.ended_at):
            _go_on(test)


def _graphs(test: Backtest) -> tuple[Graph, Graph]:
    live = graph_of(test.live.pk, test.live.hash)
    return live, live if test.hash == test.live.hash else language.load(test.xml)


def advance(test: Backtest) -> None:
    """Tests further instances for about SECONDS, and at least one."""
    deadline, tally = time.monotonic() + SECONDS, _tally(test.tally)
    (live, draft), today, limits = _graphs(test), simulator.world_of(test.definition.company), conf.limits()
    rows = test.definition.instances.filter(started_at__lte=test.started_at)
    for key, recording in recordings(rows.filter(pk__lt=test.after) if test.after else rows, test.total - test.done):
        if recording:
            tally.test(recording, live, draft, today, limits)
        else:
            tally.skipped += 1
        test.done, test.after = test.done + 1, key
        if time.monotonic() > deadline and test.done < test.total:
            break
    else:
        test.ended_at = timezone.now()
    test.tally = jsontext.dumps(tally)


def recordings(rows: QuerySet[Instance], most: int) -> Iterator[tuple[Any, Recording | None]]:
    """Newest first, each with its instance's id. None stands for one that can no longer be replayed."""
    columns = rows.order_by("-pk").values_list("pk", "version", "version_hash", "state")
    chunk: Sequence[Any] = ()
    while most > 0 and (
        chunk := list((columns.filter(pk__lt=chunk[-1][0]) if chunk else columns)[: min(most, _CHUNK)])
    ):
        most -= len(chunk)
        entries = Entry.objects.filter(instance_id__in=[row[0] for row in chunk]).order_by("instance_id", "number")
        journals = defaultdict(list)
        for key, body, personal in entries.values_list("instance_id", "body", "personal"):
            journals[key].append((body, personal))
        for key, version, hash, text in chunk:
            calls = [call for entry in journals[key] if (call := read_call(*entry))]
            if len(calls) < max(1, len(journals[key])):
                yield key, None
                continue
            state, erased = formats.load_state(text), any(erasures.MARK in call.parts for call in calls)
            whole = state.status is Status.COMPLETED and not (state.migrated or erased)
            yield key, Recording(state.origin, graph_of(version, hash), calls, whole)


def report(test: Backtest) -> dict[str, Any]:
    """What has been found so far, as plain data."""
    tally = _tally(test.tally)
    return {
        "id": test.pk,
        "status": "failed" if test.error else "done" if test.ended_at else "running",
        "hash": test.hash,
        "live_hash": test.live.hash,
        "total": test.total,
        "done": test.done,
        "tested": tally.tested,
        "differing": tally.differing,
        "skipped": tally.skipped,
        "summary": tally.summary(),
        "groups": list(tally.described(*_graphs(test))),
        "error": test.error or None,
    }


@receiver(erased)
def _forget(subject: Any, **kwargs: Any) -> None:
    """Reports name approvers, and can be made again."""
    if subject is not None:
        Backtest.objects.all().delete()
