"""Checks the whole record, or one instance's, against the hash chains and the signed checkpoints."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from workflows.audit import checkpoints, erasures, journal, keys
from workflows.audit.checkpoints import Gap, Kind, Leaf, Loss, Statement
from workflows.audit.models import Change, Checkpoint, Entry
from workflows.backoffice.audit import origins, sealing
from workflows.core.errors import Refused
from workflows.definitions.models import Version
from workflows.runtime.models import Instance

Progress = Callable[[float], None]
# Further findings are only counted.
KEPT = 200
_BATCH = 1000


@dataclass
class Report:
    # Each is an instance's id, or an empty text, and what is wrong.
    findings: list[tuple[str, str]] = field(default_factory=list)
    faults: int = 0
    instances: int = 0
    entries: int = 0
    changes: int = 0
    checkpoints: int = 0
    # Entries and changes that are newer than the last checkpoint.
    unsigned: int = 0
    notes: list[str] = field(default_factory=list)

    def add(self, message: str, instance: Any = "") -> None:
        self.faults += 1
        if len(self.findings) < KEPT:
            self.findings.append((str(instance), message))


def batches(rows: Any, size: int = _BATCH) -> Iterator[list[Any]]:
    """The rows in the order of their keys, without a long transaction. Tuples must begin with the key."""
    rest = rows = rows.order_by("pk")
    while batch := list(rest[:size]):
        yield batch
        rest = rows.filter(pk__gt=batch[-1][0] if isinstance(batch[-1], tuple) else batch[-1].pk)


def counted(rows: Any, progress: Progress, size: int = _BATCH) -> Iterator[list[Any]]:
    """`batches`, telling how far they are."""
    total, done = rows.count(), 0
    for batch in batches(rows, size):
        yield batch
        done += len(batch)
        progress(done / max(total, done))


def part(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + (end - start) * done)


def _leaves(checkpoint: Checkpoint, stated: Statement | None) -> list[Leaf] | None:
    sound = stated and stated.number == checkpoint.number and stated.leaves == checkpoints.digest(checkpoint.leaves)
    return list(checkpoints.unpack(checkpoint.leaves)) if sound else None


def _compare(leaves: Iterable[Leaf]) -> Iterator[tuple[str, Any]]:
    """How the database differs from what was signed."""
    signed: dict[int, list[Leaf]] = defaultdict(list)
    for leaf in leaves:
        signed[leaf.kind].append(leaf)
    begun = origins.digests(origins.of(UUID(bytes=leaf.instance) for leaf in signed[Kind.ORIGIN]))
    for leaf in signed[Kind.ORIGIN]:
        if (key := UUID(bytes=leaf.instance)) not in begun:
            yield _("The request has been removed."), key
        elif begun[key] != leaf.digest:
            yield _("Its company, workflow, version or entity is not the one that was signed."), key
    rows = Entry.objects.filter(pk__in=[leaf.id for leaf in signed[Kind.ENTRY]])
    stored = {row[0]: sealing.entry_leaf(*row) for row in rows.values_list("pk", "instance_id", "number", "hash")}
    for leaf in signed[Kind.ENTRY]:
        if leaf != stored.get(leaf.id):
            words = _("Entry %d is not the one that was signed.") if leaf.id in stored else _("Entry %d is gone.")
            yield words % leaf.number, UUID(bytes=leaf.instance)
    changes = Change.objects.filter(pk__in=[leaf.id for leaf in signed[Kind.CHANGE]]).defer("detail")
    stored = {change.pk: sealing.change_leaf(change) for change in changes}
    for leaf in signed[Kind.CHANGE]:
        if leaf != stored.get(leaf.id):
            words = _("Change %d is not the one that was signed.") if leaf.id in stored else _("Change %d is gone.")
            yield words % leaf.id, ""


def _check_void(report: Report, entries: Sequence[Gap], changes: Sequence[Gap]) -> None:
    for entry in Entry.objects.filter(pk__in=list(sealing.within(Entry, entries))).only("instance_id", "number"):
        report.add(_("Entry %d was put in among older ones.") % entry.number, entry.instance_id)
    for key in sealing.within(Change, changes):
        report.add(_("Change %d was put in among older ones.") % key)


def _check_checkpoints(report: Report, trusted: keys.Keys, copies: Iterable[Path], progress: Progress) -> None:
    losses: set[Loss | None] = set()
    for path in copies:
        try:
            losses.add(checkpoints.missing(path, trusted))
        except Refused as refusal:
            report.add(refusal.detail)
    below = [Gap(-(2**63), 0, datetime.min)]  # noqa: DTZ901 - Its time is never read.
    _check_void(report, below, below)
    newest = checkpoints.latest()
    number, previous, last = 0, "", None
    for batch in batches(Checkpoint.objects.all(), 50):
        leaves: list[Leaf] = []
        for checkpoint in batch:
            stated = checkpoints.read(checkpoint, trusted)
            if stated is None or (listed := _leaves(checkpoint, stated)) is None:
                report.add(_("Checkpoint %d has been altered, or was signed by an unknown key.") % checkpoint.number)
            else:
                if (stated.number, stated.previous) != (number + 1, previous):
                    report.add(_("What came before checkpoint %d has been removed or replaced.") % stated.number)
                _check_void(report, stated.entries.void, stated.changes.void)
                losses.add(stated.lost)
                leaves += listed
                last = stated
            number, previous = checkpoint.number, checkpoints.digest(checkpoint.statement)
            report.checkpoints += 1
            if len(leaves) >= _BATCH or checkpoint is batch[-1]:
                for message, instance in _compare(leaves):
                    report.add(message, instance)
                leaves = []
        progress(number / max(newest.number if newest else 1, number, 1))
    for loss in sorted(filter(None, losses), key=lambda loss: loss.at):
        if not (last and last.excuses(loss)):
            words = _(
                "Checkpoint %(number)d of %(at)s is not in the database: the end of the trail has been cut off. "
                "If you restored a backup, say so with verify_audit --accept-restore REASON."
            )
            report.add(words % {"number": loss.number, "at": loss.at.isoformat(" ", "seconds")})
    if last and last.restored_at:
        restored = _("On %s an operator declared a restore from a backup. What that backup lacked is lost.")
        report.notes.append(restored % last.restored_at.isoformat(" ", "seconds"))
    for model, reach in ((Entry, last and last.entries), (Change, last and last.changes)):
        report.unsigned += model.objects.filter(pk__gt=reach.last if reach else 0).count()


def _chain_fault(key: UUID, trusted: keys.Keys) -> str | None:
    """For an instance that may have moved on while it was being read."""
    for _try in range(5):
        before = origins.of([key]).get(key)
        if before is None:
            return _("The request has been removed, though it still has entries.")
        fault = journal.chain_fault(str(key), before.head, journal.stored(journal.entries(key)), trusted)
        if not fault or origins.of([key]).get(key) == before:
            return fault
    # It is too busy to catch at rest, so whatever is newer than the row waits for the next verification.
    assert before
    chain = journal.entries(key).filter(number__lte=before.entry_count)  # type: ignore[attr-defined]
    return journal.chain_fault(str(key), before.head, journal.stored(chain), trusted)


def _check_chains(report: Report, trusted: keys.Keys, progress: Progress) -> None:
    def tallied(chain: Iterable[journal.Stored]) -> Iterator[journal.Stored]:
        for entry in chain:
            report.entries += 1
            yield entry

    total = Instance.objects.count()
    instances, entries = Instance.objects.order_by("pk"), Entry.objects.all()
    rest, later = instances, entries
    while True:
        batch = origins.read(rest[:_BATCH])
        report.instances += len(batch)
        # By range, so that entries without an instance come up too.
        end = max(batch) if len(batch) == _BATCH else None
        doubtful = []
        rows = journal.stored(later.filter(instance_id__lte=end) if end else later)
        for key, chain in groupby(tallied(rows), lambda entry: entry.instance_id):
            origin = batch.pop(key, None)
            if origin is None or journal.chain_fault(str(key), origin.head, chain, trusted):
                doubtful.append(key)
        for key in (*doubtful, *batch):
            if fault := _chain_fault(key, trusted):
                report.add(fault, key)
        progress(report.instances / max(total, report.instances, 1))
        if end is None:
            return
        rest, later = instances.filter(pk__gt=end), entries.filter(instance_id__gt=end)


def version_fault(version: Version) -> str | None:
    sound = sha256(version.xml.encode()).hexdigest() == version.hash
    return None if sound else _("The XML of the version %s has been altered.") % version.hash


def everything(progress: Progress, trusted: keys.Keys | None = None, copies: Sequence[Path] = ()) -> Report:
    """With no keys given, it goes by this host's keys and its copy of the latest checkpoint."""
    report = Report()
    if trusted is None:
        trusted = keys.trusted()
        copies = [*copies, *filter(Path.exists, [checkpoints.own_copy()])]
    _check_checkpoints(report, trusted, copies, part(progress, 0, 0.3))
    if not copies and report.checkpoints:
        report.notes.append(_("No checkpoint from outside the database was at hand, so a cut-off end would not show."))
    _check_chains(report, trusted, part(progress, 0.3, 0.95))
    for batch in counted(Change.objects.all(), part(progress, 0.95, 0.99), 100):
        report.changes += len(batch)
        for fault in filter(None, (erasures.change_fault(change, trusted) for change in batch)):
            report.add(fault)
    for batch in counted(Version.objects.all(), part(progress, 0.99, 1), 10):
        for fault in filter(None, map(version_fault, batch)):
            report.add(fault)
    return report


def one(instance: Instance, chain: Sequence[Entry]) -> tuple[list[str], int]:
    """What is wrong with one instance's entries, and how many of them a checkpoint covers."""
    trusted = keys.trusted()
    faults = [journal.chain_fault(str(instance.pk), instance.head, chain, trusted)]
    waiting, own = {entry.pk for entry in chain}, []
    number = 0
    while waiting:
        # An entry lies in the first checkpoint that reaches it or, if it was committed late, in one soon after.
        later = Checkpoint.objects.filter(last_entry__gte=min(waiting), number__gt=number)
        if (checkpoint := later.order_by("last_entry", "number").first()) is None:
            break
        number, stated = checkpoint.number, checkpoints.read(checkpoint, trusted)
        if stated is None or (leaves := _leaves(checkpoint, stated)) is None:
            faults.append(_("Checkpoint %d has been altered, or was signed by an unknown key.") % number)
            break
        own += [leaf for leaf in leaves if leaf.instance == instance.pk.bytes]
        waiting = {key for key in waiting if not stated.entries.covers(key)}
    signed = {leaf.id for leaf in own if leaf.kind == Kind.ENTRY}
    passed_over = (entry for entry in chain if entry.pk not in signed and entry.pk not in waiting)
    faults += [_("Entry %d was put in among older ones.") % entry.number for entry in passed_over]
    faults += [message for message, _key in _compare(own)]
    return [fault for fault in faults if fault], len(signed)
