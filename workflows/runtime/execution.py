"""The one write path. Lock, step, write, commit: for a batch of commands, of which a single call is the smallest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from django.db import IntegrityError, connection, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows import conf
from workflows.audit.journal import Head
from workflows.core import jsontext, machine
from workflows.core.commands import Act, Cancel, Command, Migrate, Recheck, Report, Resume, Start, Update
from workflows.core.errors import Refused
from workflows.core.machine import Turn
from workflows.core.state import OPEN, Origin, Person, State
from workflows.definitions.graphs import graph_of
from workflows.jobs.queue import wake
from workflows.runtime import files, formats, locks, sql_values, transactions, visibility
from workflows.runtime.authored_sql import Outbox, TransactionLost
from workflows.runtime.live import Directory, LiveWorld
from workflows.runtime.snapshots import Migration, Snapshot
from workflows.runtime.store import people, reads, writes
from workflows.runtime.store.database import Database, Statement
from workflows.runtime.store.reads import Place, Row

Result = Snapshot | Refused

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


def person_of(user: Any) -> Person:
    return Person(people.user_id(user.pk), user.get_username())


def display_name(user: Any) -> str:
    return str(getattr(user, "get_full_name", str)() or user.get_username())


def not_found() -> Refused:
    return Refused("not_found", _("There is no such request, or it is not yours to see."))


@contextmanager
def _changing(keys: set[str]) -> Iterator[None]:
    token = under_way.set(under_way.get() | keys)
    try:
        yield
    finally:
        under_way.reset(token)


class _Spoilt(Exception):
    """The batch must be undone and run again.

    An item was refused after it had written to the host's tables, or a row that was read without its lock has changed.
    """


class _Unlocked(NamedTuple):
    """An instance that was read without its lock."""

    instance_id: str
    stamp: str


class _Batch:
    """Commands of one user in one transaction. `user` is None for host code and the engine's own work.

    A round trip costs as much as a command. So only in a `careful` second run does each item get a savepoint, and
    send its SQL by itself.
    """

    def __init__(self, user: Any, size: int = 1, careful: bool = False, database: Database | None = None) -> None:
        self.user = user
        self.size = size
        self.careful = careful
        self.database = database or Database()
        self.outbox = Outbox(gather=size > 1 and not careful and self.database.postgresql)
        self.stack = ExitStack()
        self.begun = False
        self.reached_host = False
        self.unlocked: _Unlocked | None = None
        self.statements: list[Statement] = []
        self.directories: dict[int, Directory] = {}

    def begin(self) -> None:
        """Put off for as long as possible: a call that writes in one statement needs no transaction."""
        if not self.begun:
            self.begun = True
            self.stack.enter_context(transactions.final())

    def put_lock_off(self, instance_id: str, stamp: str) -> None:
        self.unlocked, self.outbox.gather = _Unlocked(instance_id, stamp), True

    def lock(self) -> None:
        """Takes a lock that was put off."""
        if self.unlocked:
            self.begin()
            if not reads.lock_if_unchanged(self.database, *self.unlocked):
                raise _Spoilt
            self.unlocked = None

    def turn(self, row: Row, state: State, protect: Callable[[], None]) -> Turn:
        place, user = row.place, self.user
        if user and not place.member and not (user.is_superuser and user.is_active):
            raise not_found()
        if (directory := self.directories.get(place.company_id)) is None:
            directory = self.directories[place.company_id] = Directory(self.database, place.company_id)
        return Turn(
            graph_of(place.version_id, place.version_hash),
            state,
            jsontext.loads(row.context),
            LiveWorld(directory, place, state.origin, user, protect, self.outbox),
            timezone.now(),
            user and place.profile(person_of(user)),
            display_name(user) if user else "",
            conf.limits(),
        )

    def attempt(self, row: Row, state: State, command: Command) -> Result:
        """One command. If it is refused, what it did to the host's tables is undone, and nothing else."""
        undo = ExitStack()
        protected = False

        def protect() -> None:
            nonlocal protected
            if not protected:
                protected = self.reached_host = True
                self.begin()
                self.lock()
                self.database.foreseen.clear()  # The host's code may change the directory.
                undo.enter_context(transaction.atomic(savepoint=self.careful))

        serial, gathered = state.serial, self.outbox.gathered
        try:
            with undo:
                turn = machine.step(self.turn(row, state, protect), command)
                files.attach_new(turn, command, self.user, protect)
        except Refused as refusal:
            sql_values.raise_outage(refusal)
            if self.outbox.gathered != gathered or (protected and self.size > 1 and not self.careful):
                raise _Spoilt from None
            return refusal
        assert isinstance(turn.world, LiveWorld)
        if isinstance(command, Migrate):
            row = row._replace(place=turn.world.place)
        if turn.events:
            self.statements += writes.statements(self.database, row, serial, turn, command, turn.world.answers)
        if isinstance(command, Migrate):
            return Migration(turn, row.place.company, row.place.version_hash)
        run = Snapshot(turn.graph, state, turn.context, row.place.company, row.place.version_hash)
        if isinstance(command, Start) and all(task.status in OPEN for task, _visit in turn.tasks.values()):
            run.has_closed_tasks = False
        return turn.refusal or run

    def flush(self) -> None:
        database, statements = self.database, self.statements
        single = database.is_one_statement(statements)
        if self.outbox.waiting or (statements and not (single and database.connection.get_autocommit())):
            self.begin()
        if self.unlocked and statements and single:
            self._send_sql(self.unlocked.instance_id)
            if not database.write_if_unchanged(statements, self.unlocked.stamp):
                raise _Spoilt
        else:
            self.lock()  # A refusal, too, must be about the instance as it is now.
            self._send_sql()
            if statements:
                database.write(statements)
        if statements:
            if self.reached_host or self.outbox.gathered:
                transactions.check_deferred()
            self.statements = []
            database.connection.on_commit(wake)

    def _send_sql(self, locking: str = "") -> None:
        try:
            self.outbox.send(locking)
        except Refused:
            raise _Spoilt from None


def _run(items: Sequence[Any], work: Callable[[Sequence[Any], bool], list[Result]]) -> list[Result]:
    """Some faults end the whole transaction, such as a second Active instance for an entity or a broken foreign key.

    The batch is then halved, until only the item at fault is refused.
    """
    try:
        try:
            return work(items, False)
        except _Spoilt:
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
    batch = _Batch(user, len(launches), careful, database)
    with batch.stack:
        results = [
            batch.attempt(Row(place, "", "{}", Head()), State(origin), start) for place, origin, start in launches
        ]
        batch.flush()
    return results


def launch(launches: Sequence[Launch], user: Any, database: Database) -> list[Result]:
    """An event that no trigger takes up gives a snapshot without nodes, of an Active instance that is not stored."""
    return _run(launches, partial(_launch, user, database))


def _read(batch: _Batch, orders: Sequence[Order]) -> dict[str, Row]:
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
    batch = _Batch(user, len(orders), careful)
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
    batch = _Batch(user)
    if (row := reads.instances(batch.database, [instance_id], user, lock=False).get(instance_id)) is None:
        raise not_found()
    return batch.turn(row, formats.load_state(row.state), batch.begin)
