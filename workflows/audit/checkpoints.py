"""The format of signed checkpoints, and the copy of the latest one that each host keeps outside the database.

A checkpoint's leaves list the entries and changes that it covers, each with its digest. Its signed statement holds the
hash of those leaves and of the statement before it.
"""

import struct
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import IntEnum
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
from django.utils.translation import gettext as _

from workflows.audit import keys
from workflows.audit.models import Checkpoint
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.kept import keep

LEAF = struct.Struct(">Bq16sI32s")


class Kind(IntEnum):
    ENTRY = 1
    # Beside an instance's first entry: its company, workflow, version and entity.
    ORIGIN = 2
    CHANGE = 3


class Leaf(NamedTuple):
    kind: int
    id: int
    instance: bytes
    number: int
    digest: bytes


class Gap(msgspec.Struct, array_like=True, frozen=True):
    """Ids that were passed over. On PostgreSQL a transaction that is still open may hold them."""

    low: int
    high: int
    noticed: datetime


class Reach(msgspec.Struct, omit_defaults=True):
    """How far a table is covered: every id up to `last`, but for `gaps`. No row will ever have an id in `void`."""

    last: int = 0
    gaps: list[Gap] = []
    void: list[Gap] = []

    def covers(self, key: int) -> bool:
        return key <= self.last and not any(gap.low <= key <= gap.high for gap in self.gaps)


class Loss(msgspec.Struct, frozen=True):
    """A checkpoint that a host remembers and the database does not have."""

    number: int
    at: datetime


class Statement(msgspec.Struct, tag_field="kind", tag="signoff.checkpoint", omit_defaults=True):
    number: int
    at: datetime
    key: str
    previous: str
    leaves: str
    entries: Reach
    changes: Reach
    # Once signed into the chain, a loss is known to every host, and stays known.
    lost: Loss | None = None
    # When an operator last declared that the database had been restored from a backup. It excuses earlier losses.
    restored_at: datetime | None = None

    def excuses(self, loss: Loss) -> bool:
        return self.restored_at is not None and loss.at < self.restored_at


class Signed(msgspec.Struct):
    """A checkpoint as a file."""

    statement: str
    signature: str


def pack(leaves: Iterable[Leaf]) -> bytes:
    return b"".join(LEAF.pack(*leaf) for leaf in leaves)


def unpack(leaves: bytes | memoryview) -> Iterator[Leaf]:
    return map(Leaf._make, LEAF.iter_unpack(leaves))


def digest(content: bytes | memoryview | str) -> str:
    return sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def read(checkpoint: Checkpoint | Signed, trusted: keys.Keys) -> Statement | None:
    """What it states, if one of these keys signed it."""
    if not keys.signed(checkpoint.statement.encode(), checkpoint.signature, trusted):
        return None
    try:
        return msgspec.json.decode(checkpoint.statement, type=Statement)
    except msgspec.DecodeError:
        return None


def latest() -> Checkpoint | None:
    return Checkpoint.objects.defer("leaves").order_by("-number").first()


def as_file(checkpoint: Checkpoint) -> bytes:
    return jsontext.encode(Signed(checkpoint.statement, checkpoint.signature))


def own_copy() -> Path:
    return keys.folder() / "latest-checkpoint.json"


def missing(path: Path, trusted: keys.Keys) -> Loss | None:
    """The checkpoint in a file, if the database does not have that very one."""
    try:
        copy = msgspec.json.decode(path.read_bytes(), type=Signed)
    except (OSError, ValueError, RecursionError):
        raise Refused("invalid", _("%s is not a readable checkpoint.") % path) from None
    if (stated := read(copy, trusted)) is None:
        raise Refused("invalid", _("The checkpoint in %s was not signed by a trusted key.") % path)
    there = Checkpoint.objects.filter(number=stated.number, statement=copy.statement).exists()
    return None if there else Loss(stated.number, stated.at)


def remember(checkpoint: Checkpoint) -> None:
    """Only after it has been committed."""
    path, content = own_copy(), as_file(checkpoint)
    if not path.exists() or path.read_bytes() != content:
        keep(path, content, replace=True)
