"""The service that signs what is new in the journal and among the changes, and makes it searchable."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any

from django.db import IntegrityError, connection, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.audit import changes, checkpoints, keys
from workflows.audit.checkpoints import Gap, Kind, Leaf, Loss, Reach, Statement
from workflows.audit.journal import Stored
from workflows.audit.models import Change, Checkpoint, Entry
from workflows.backoffice.audit import origins, projection
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.jobs.registry import service

SERVICE = "signoff.audit.seal"
BATCH = 1000
# A gap is given up no sooner than this, which covers clocks that differ and sessions of other database roles.
_GAP_KEPT = timedelta(minutes=10)


def within(model: Any, gaps: Sequence[Gap]) -> Iterator[int]:
    """The ids of the rows that lie in these gaps."""
    for start in range(0, len(gaps), 200):
        ranges = Q(*(Q(pk__range=(gap.low, gap.high)) for gap in gaps[start : start + 200]), _connector=Q.OR)
        yield from model.objects.filter(ranges).order_by("pk").values_list("pk", flat=True)[:BATCH]


def _settled() -> datetime:
    """Every transaction that was open at this time has ended."""
    oldest = None
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT min(xact_start) FROM pg_stat_activity WHERE datname = current_database()")
            (oldest,) = cursor.fetchone()
    now = timezone.now()
    return min(oldest or now, now) - _GAP_KEPT


def _advance(model: Any, reach: Reach, settled: datetime) -> tuple[list[int], Reach]:
    """The next ids to cover. `settled` must have been read first."""
    late = list(islice(within(model, reach.gaps), BATCH))
    fresh = list(model.objects.filter(pk__gt=reach.last).order_by("pk").values_list("pk", flat=True)[:BATCH])
    spans = [*reach.gaps, Gap(reach.last + 1, fresh[-1], timezone.now())] if fresh else reach.gaps
    found = late + fresh
    gaps: list[Gap] = []
    void: list[Gap] = []
    ids = iter(found)
    key = next(ids, None)
    for span in spans:
        low, pieces = span.low, []
        while key is not None and key <= span.high:
            pieces.append(Gap(low, key - 1, span.noticed))
            low, key = key + 1, next(ids, None)
        pieces.append(Gap(low, span.high, span.noticed))
        dead = span.noticed < settled and len(late) < BATCH
        (void if dead else gaps).extend(piece for piece in pieces if piece.low <= piece.high)
    return found, Reach(fresh[-1] if fresh else reach.last, gaps, void)


def _last(trusted: keys.Keys) -> tuple[Checkpoint | None, Statement | None]:
    last = checkpoints.latest()
    stated = checkpoints.read(last, trusted) if last else None
    if last and not (stated and stated.number == last.number):
        message = _(
            "Checkpoint %(number)d was not signed by a key that this host trusts, so nothing more can be signed. "
            "Give every host the same key, or put the earlier public key in %(folder)s, and run verify_audit."
        )
        raise Refused("conflict", message % {"number": last.number, "folder": keys.folder() / "trusted"})
    return last, stated


def _hash(text: str) -> bytes:
    with suppress(ValueError):
        return bytes.fromhex(text)[:32].ljust(32, b"\0")
    return bytes(32)


def entry_leaf(key: int, instance: Any, number: int, hash: str) -> Leaf:
    return Leaf(Kind.ENTRY, key, instance.bytes, number & 0xFFFFFFFF, _hash(hash))


def change_leaf(change: Change) -> Leaf:
    return Leaf(Kind.CHANGE, change.pk, bytes(16), 0, change.fingerprint())


def _own_loss(trusted: keys.Keys) -> Loss | None:
    path = checkpoints.own_copy()
    return checkpoints.missing(path, trusted) if path.exists() else None


def step(restored: bool = False) -> bool:
    """Makes one checkpoint if anything is new, and tells whether more may be waiting."""
    trusted = keys.trusted()
    lost = None if restored else _own_loss(trusted)
    last, before = _last(trusted)
    if lost and before and before.excuses(lost):
        lost = None
    settled = _settled()
    entry_ids, entry_reach = _advance(Entry, before.entries if before else Reach(), settled)
    change_ids, change_reach = _advance(Change, before.changes if before else Reach(), settled)
    if not (entry_ids or change_ids or lost or restored):
        if last:
            transaction.on_commit(partial(checkpoints.remember, last))
        return False
    # Without the personal parts, which can be large and of which neither the leaves nor the search hold anything.
    rows = Entry.objects.filter(pk__in=entry_ids).values_list("pk", "instance_id", "number", "body", "hash")
    entries = [Stored(key, instance, number, body, "{}", hash) for key, instance, number, body, hash in rows]
    changed = list(Change.objects.filter(pk__in=change_ids))
    places = origins.of({entry.instance_id for entry in entries})
    begun = origins.digests(
        {e.instance_id: places[e.instance_id] for e in entries if e.number == 1 and e.instance_id in places}
    )
    leaves = checkpoints.pack(
        [
            *(entry_leaf(entry.id, entry.instance_id, entry.number, entry.hash) for entry in entries),
            *(Leaf(Kind.ORIGIN, 0, key.bytes, 0, digest) for key, digest in begun.items()),
            *map(change_leaf, changed),
        ]
    )
    now = timezone.now()
    stated = Statement(
        number=last.number + 1 if last else 1,
        at=now,
        key=keys.name(trusted[0]),
        previous=checkpoints.digest(last.statement) if last else "",
        leaves=checkpoints.digest(leaves),
        entries=entry_reach,
        changes=change_reach,
        lost=lost,
        restored_at=now if restored else before.restored_at if before else None,
    )
    text = jsontext.dumps(stated)
    made = Checkpoint(stated.number, text, keys.sign(text.encode()), leaves, entry_reach.last)
    try:
        with transaction.atomic():
            made.save()
            projection.add(entries, places, changed)
            transaction.on_commit(partial(checkpoints.remember, made))
    except IntegrityError:
        # Another process made this checkpoint first.
        if not Checkpoint.objects.filter(pk=made.pk).exists():
            raise
        return step(restored) if restored else False
    return max(len(entry_ids), len(change_ids)) >= BATCH


def backlog() -> int:
    covered = Checkpoint.objects.order_by("-number").values_list("last_entry", flat=True).first() or 0
    return max(0, (Entry.objects.order_by("-pk").values_list("pk", flat=True).first() or 0) - covered)


@service(SERVICE, title=gettext_lazy("Sign and index the audit trail"), every=timedelta(seconds=10), backlog=backlog)
def seal() -> None:
    while step():
        pass


def accept_restore(reason: str) -> None:
    """Declares that the checkpoints lost so far went with a restore from a backup. It takes the key to say so."""
    _last(keys.trusted())
    changes.record("audit_restore_accepted", "audit", company_id=None, user=None, reason=reason)
    step(restored=True)
