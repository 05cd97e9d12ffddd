"""The live engine's answers to the core's questions, from the database. Each answer is noted for the journal."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import tzinfo
from typing import Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows import conf
from workflows.audit import journal
from workflows.core import fields
from workflows.core.actions import EXECUTE_SQL
from workflows.core.calendars import Calendar
from workflows.core.errors import Refused
from workflows.core.graph import Action, Binding, Field, Graph
from workflows.core.state import Audience, Origin, Person, TaskStatus, UserId
from workflows.core.world import Blocked, Profile
from workflows.definitions import access
from workflows.definitions.access import Right
from workflows.definitions.graphs import graph_of
from workflows.directory import calendars, cover
from workflows.runtime import actions, authored_sql, ids, links, records, sql_values
from workflows.runtime.models import Task
from workflows.runtime.store import people, reads
from workflows.runtime.store.database import Database

logger = logging.getLogger(__name__)


class Directory:
    """A company's people. It remembers its answers, so it serves one call or one batch."""

    def __init__(self, database: Database, company_id: int) -> None:
        self.database = database
        self.company_id = company_id
        self._found: dict[str, Person | None] = {}
        self._profiles: dict[UserId, Profile | None] = {}
        self._holders: dict[tuple[str, int], list[UserId]] = {}

    def find(self, references: Sequence[str]) -> Mapping[str, Person]:
        return self._recall(self._found, references, people.find)

    def profiles(self, users: Collection[UserId]) -> Mapping[UserId, Profile]:
        return self._recall(self._profiles, users, people.profiles)

    def _recall(self, known: dict[Any, Any], keys: Collection[Any], read: Callable[..., Any]) -> dict[Any, Any]:
        if unknown := [key for key in keys if key not in known]:
            known |= dict.fromkeys(unknown) | read(self.database, self.company_id, unknown)
        return {key: known[key] for key in keys if known[key]}

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        if (role, most) not in self._holders:
            self._holders[role, most] = people.holders(self.database, self.company_id, role, most)
        return self._holders[role, most]


class LiveWorld:
    """`protect` is called before anything is written or locked, so that the caller can make it undoable."""

    def __init__(
        self,
        directory: Directory,
        place: reads.Place,
        origin: Origin,
        user: Any,
        protect: Callable[[], None],
        outbox: authored_sql.Outbox,
    ) -> None:
        self.directory = directory
        self.place = place
        self.origin = origin
        self.user = user
        self.protect = protect
        self.outbox = outbox
        self.answers: list[tuple[str, Any, Any]] = []
        self._once: dict[tuple[str, Any], Any] = {}

    def _note(self, question: str, subject: Any, answer: Any) -> Any:
        self.answers.append((question, subject, answer))
        return answer

    def _ask_once(self, question: str, subject: Any, ask: Callable[[], Any]) -> Any:
        if (question, subject) not in self._once:
            self._once[question, subject] = self._note(question, subject, ask())
        return self._once[question, subject]

    def find(self, references: Sequence[str]) -> Mapping[str, Person]:
        return self._note("find", references, self.directory.find(references))  # type: ignore[no-any-return]

    def profiles(self, users: Collection[UserId]) -> Mapping[UserId, Profile]:
        found = self.directory.profiles(users)
        self._note("profiles", list(users), list(found.values()))
        return found

    def holders(self, role: str, most: int) -> Sequence[UserId]:
        return self._note("holders", (role, most), self.directory.holders(role, most))  # type: ignore[no-any-return]

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.place.time_zone)

    @property
    def instance_url(self) -> str:
        return links.instance_url(self.origin.id)

    def may(self, right: Literal["start", "manage"]) -> bool:
        definition = self.place.definition_id
        return bool(self._ask_once("may", right, lambda: access.may(self.user, Right[right.upper()], definition)))

    def covered(self) -> Sequence[Profile]:
        def ask() -> list[Profile]:
            covers = cover.standing_in(self.user.pk, self.place.company_id, self.place.definition_id, timezone.now())
            absent = [people.user_id(key) for key in covers.order_by("pk").values_list("user", flat=True)]
            return list(self.directory.profiles(absent).values())

        return self._ask_once("covered", None, ask)  # type: ignore[no-any-return]

    def calendar(self, name: str) -> Calendar | None:
        # Not noted: the times that it gave are in the events.
        if ("calendar", name) not in self._once:
            self._once["calendar", name] = calendars.find(self.place.company_id, name)
        return self._once["calendar", name]  # type: ignore[no-any-return]

    def closed_tasks(self, node: str, task: int) -> tuple[str, Collection[TaskStatus]]:
        tasks = Task.objects.filter(instance=UUID(self.origin.id))
        if task:
            tasks = tasks.filter(pk=ids.part(self.origin.id, task))
        else:
            tasks = tasks.filter(visit=tasks.filter(node=node).order_by("-visit").values("visit")[:1])
        rows = list(tasks.values_list("node", "status"))
        return rows[0][0] if rows else node, {TaskStatus(status) for _node, status in rows}

    def _reach_host(self) -> None:
        self.protect()
        self.outbox.send()

    def perform(self, action: Action, node: str, variables: Mapping[str, Any]) -> Any:
        if action.type == EXECUTE_SQL.name and not action.save_as:
            self.run_sql(action.payload.text, variables)
            return None
        if (function := actions.functions.get(action.type)) is None:
            raise Blocked(_("The action type '{name}' is not installed.").format(name=action.type))
        self._reach_host()
        call = actions.ActionCall(
            payload=action.payload,
            variables=variables,
            origin=self.origin,
            node=node,
            wants_result=bool(action.save_as),
            directory=self.directory,
            assignees=Audience(),
        )
        try:
            result = function(call)
        except (Refused, Blocked, authored_sql.TransactionLost):
            raise
        except Exception as cause:
            logger.exception("The action %s of instance %s failed", action.type, self.origin.id)
            raise Refused("step_failed", f"{type(cause).__name__}: {cause}"[:500]) from cause
        if transaction.get_rollback():
            raise Refused("step_failed", _("It left the transaction broken."))
        return result

    def run_sql(self, sql: str, variables: Mapping[str, Any]) -> None:
        if not self.outbox.gather:
            self.protect()
        self.outbox.add(sql, variables)

    @property
    def pinned(self) -> tuple[int, str]:
        return self.place.version_id, self.place.version_hash

    def version(self, key: int, hash: str) -> Graph:
        return graph_of(key, hash)

    def pin(self, key: int, hash: str) -> Graph:
        self.place = self.place._replace(version_id=key, version_hash=hash)
        return graph_of(key, hash)

    def history(self) -> list[journal.AuditEvent]:
        return journal.read(self.origin.id)

    @property
    def _fields(self) -> Mapping[str, Field] | None:
        return graph_of(*self.pinned).fields

    def read_record(self, binding: Binding) -> Mapping[str, Any] | None:
        self._reach_host()
        found = records.read(binding, self.origin.entity_id, self.place.company_id, fields=self._fields)
        self._note("read_record", None, found and fields.plain(dict(found), conf.limits()))
        return found

    def write_record(self, binding: Binding, status: str | None, values: Mapping[str, Any] | None) -> bool:
        self._reach_host()
        record = binding, self.origin.entity_id, self.place.company_id
        found = bool(self.origin.entity_id) and records.write(
            *record, status=status, values=values, fields=self._fields
        )
        return bool(self._note("write_record", status, found))

    def replace_status(self, binding: Binding, old: str, new: str) -> bool:
        self._reach_host()
        try:
            with transaction.atomic():
                found = records.write(binding, self.origin.entity_id, self.place.company_id, status=new, replacing=old)
        except Refused as refusal:
            sql_values.raise_outage(refusal)
            logger.warning("The record of instance %s keeps its status: %s", self.origin.id, refusal.detail)
            found = False
        return bool(self._note("replace_status", new, found))
