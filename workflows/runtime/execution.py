"""The one write path. Lock, step, write, commit: for a batch of commands, of which a single call is the smallest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from django.db import IntegrityError, connection, transaction
from django.utils.translation import gettext as _

from workflows.audit.journal import Head
from workflows.core.commands import Act, Cancel, Command, Migrate, Recheck, Report, Resume, Start, Update
from workflows.core.errors import Refused
from workflows.core.machine import Turn
from workflows.core.state import Origin, State
from workflows.definitions.graphs import graph_of
from workflows.runtime import formats, locks, sql_values, visibility
from workflows.runtime.authored_sql import TransactionLost
from workflows.runtime.batch import Batch, Result, Spoilt
from workflows.runtime.callers import not_found
from workflows.runtime.snapshots import Snapshot
from workflows.runtime.store import reads
from workflows.runtime.store.database import Database
from workflows.runtime.store.reads import Place, Row

# The commands that may read or write a bound record.
_MOVING = (Act, Update, Cancel, Resume, Report, Migrate, Recheck)
# How PostgreSQL and SQLite name that constraint.
_ONE_FOR_AN_ENTITY = "signoff_one_exclusive", "signoff_runtime_instance.exclusive"

# The instances that this thread has read and not yet written. An inline action that called the engine would miss that.
under_way: ContextVar[frozenset[str]] = ContextVar("under_way", default=frozenset())


class Order(NamedTuple):
    """A command for an instance that exists."""

    instance_id: str
    command: Command


class Launch(NamedTuple):
    """A command to start one."""

    place: Place
    origin: Origin
    command: Start


@contextmanager
def _changing(keys: set[str]) -> Iterator[None]:
    token = under_way.set(under_way.get() | keys)
    try:
        yield
    finally:
        under_way.reset(token)


def _run(items: Sequence[Any], work: Callable[[Sequence[Any], bool], list[Result]]) -> list[Result]:
    """Some faults end the whole transaction, such as a second Active instance for an entity or a broken foreign key.

    The batch is then halved, until only the item at fault is refused.
    """
    try:
        try:
            return work(items, False)
        except Spoilt:
            return work(items, True)
    except (IntegrityError, TransactionLost) as error:
        if isinstance(error, TransactionLost) and connection.in_atomic_block:
            raise
        if half := len(items) // 2:
            return _run(items[:half], work) + _run(items[half:], work)
        if isinstance(error, TransactionLost):
            return [error.refusal]
        if not any(name in str(error) for name in _ONE_FOR_AN_ENTITY):
            return [sql_values.failure(error)]
        return [Refused("already_running", _("A request for this entity is already under way in this workflow."))]


def _launch(user: Any, database: Database, launches: Sequence[Launch], careful: bool) -> list[Result]:
    batch = Batch(user, len(launches), careful, database)
    with batch.stack:
        results = [
            batch.attempt(Row(place, "", "{}", Head()), State(origin), start) for place, origin, start in launches
        ]
        batch.flush()
    return results


def launch(launches: Sequence[Launch], user: Any, database: Database) -> list[Result]:
    """An event that no trigger takes up gives a snapshot without nodes, of an Active instance that is not stored."""
    return _run(launches, partial(_launch, user, database))


def _read(batch: Batch, orders: Sequence[Order]) -> dict[str, Row]:
    """A single decision or transition seldom has a rival. It puts its lock off, and may never need one.

    Only the read tells whether an instance has a bound record. If so, it lets go and takes that first.
    """
    keys, database = {order.instance_id for order in orders}, batch.database
    act = orders[0].command
    like = (act.node, act.task) if batch.size == 1 and isinstance(act, Act) and not batch.careful else None
    lock = not (like and database.postgresql and database.connection.get_autocommit())
    if lock:
        batch.begin()
    rows = reads.instances(database, keys, batch.user, lock=lock, like=None if lock else like)
    places = {key: rows[key].place for key, command in orders if key in rows and isinstance(command, _MOVING)}
    bound = [key for key, place in places.items() if graph_of(place.version_id, place.version_hash).binding]
    if not (bound and database.postgresql):
        if rows and not lock:
            batch.put_lock_off(orders[0].instance_id, rows[orders[0].instance_id].stamp)
        return rows
    if lock:
        transaction.set_rollback(True)
        batch.stack.close()
        batch.begun = False
    batch.begin()
    locks.records_of(bound)
    database.foreseen.clear()  # That may have been a long wait.
    return reads.instances(database, keys, batch.user, lock=True)


def _apply(user: Any, orders: Sequence[Order], careful: bool) -> list[Result]:
    batch = Batch(user, len(orders), careful)
    results: list[Result] = []
    with batch.stack, _changing({order.instance_id for order in orders}):
        rows = _read(batch, orders)
        seen = set()
        for instance_id, command in orders:
            if instance_id in seen:
                batch.flush()
                rows |= reads.instances(batch.database, [instance_id], user, lock=True)
            seen.add(instance_id)
            row = rows.get(instance_id)
            results.append(batch.attempt(row, formats.load_state(row.state), command) if row else not_found())
        batch.flush()
    return results


def apply_many(orders: Sequence[Order], user: Any) -> list[Result]:
    if not orders:
        return []
    if any(order.instance_id in under_way.get() for order in orders):
        raise Refused("conflict", _("An action cannot call the engine on a request that its own call is changing."))
    results = _run(orders, partial(_apply, user))
    # Whoever can carry a command out can see its instance. A refusal, though, must not tell a stranger that it exists.
    refused = {order.instance_id for order, result in zip(orders, results, strict=True) if isinstance(result, Refused)}
    if user and refused:
        hidden = refused - visibility.among(user, refused)
        return [not_found() if order.instance_id in hidden else r for order, r in zip(orders, results, strict=True)]
    return results


def unwrap(result: Result) -> Snapshot:
    if isinstance(result, Refused):
        raise result
    return result


def apply(instance_id: str, command: Command, user: Any = None) -> Snapshot:
    return unwrap(apply_many([Order(instance_id, command)], user)[0])


def look(instance_id: str, user: Any) -> Turn:
    """A turn for asking what the user could do. It takes no lock and must not be stepped."""
    batch = Batch(user)
    if (row := reads.instances(batch.database, [instance_id], user, lock=False).get(instance_id)) is None:
        raise not_found()
    return batch.turn(row, formats.load_state(row.state), batch.begin)
