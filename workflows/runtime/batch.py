"""One transaction's commands: stepping each, undoing one that is refused, and writing the rest."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from workflows import conf
from workflows.core import jsontext, machine
from workflows.core.commands import Command, Migrate, Start
from workflows.core.errors import Refused
from workflows.core.machine import Turn
from workflows.core.state import OPEN, State
from workflows.definitions.graphs import graph_of
from workflows.jobs.queue import wake
from workflows.runtime import files, sql_values, transactions
from workflows.runtime.authored_sql import Outbox
from workflows.runtime.callers import display_name, not_found, person_of
from workflows.runtime.live import Directory, LiveWorld
from workflows.runtime.snapshots import Migration, Snapshot
from workflows.runtime.store import reads, writes
from workflows.runtime.store.database import Database, Statement
from workflows.runtime.store.reads import Row

Result = Snapshot | Refused


class Spoilt(Exception):
    """The batch must be undone and run again.

    An item was refused after it had written to the host's tables, or a row that was read without its lock has changed.
    """


class _Unlocked(NamedTuple):
    """An instance that was read without its lock."""

    instance_id: str
    stamp: str


class Batch:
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
                raise Spoilt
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
                raise Spoilt from None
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
                raise Spoilt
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
            raise Spoilt from None
