"""Turns the outcome of a step into rows: the instance, its tasks, one journal entry and its jobs."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from msgspec.structs import replace

from workflows.audit import journal
from workflows.audit.journal import Head
from workflows.core import commands, jsontext
from workflows.core.graph import Graph
from workflows.core.machine import Job, Turn
from workflows.core.state import OPEN, Audience, Origin, Person, Visit
from workflows.prepared import user_field
from workflows.runtime import formats, ids
from workflows.runtime.store.database import Database, Statement, insert, update, where
from workflows.runtime.store.reads import Row

ANNOUNCE = "signoff.announce"

_CENTURY = timedelta(days=36500)

_STATE = (
    "status, flow_status, has_incident, sla_at, bars, state, entry_count, event_count, last_hash, updated_at, ended_at"
)
_NEW_INSTANCE = insert(
    "signoff_runtime_instance",
    f"{_STATE}, context, company_id, definition_id, version_id, version_hash, entity_type, entity_id, exclusive, "
    "initiator_id, initiator_name, started_at, id",
)
_INSTANCE = update("signoff_runtime_instance", _STATE)
_INSTANCE_AND_CONTEXT = update("signoff_runtime_instance", f"{_STATE}, context")
_MIGRATED = update("signoff_runtime_instance", f"{_STATE}, context, version_id, version_hash, exclusive")
_HOLDING = "status, user_id, username, claimed, filled_by_id, filled_by_name, due_at, closed_at"
_NEW_TASK = insert(
    "signoff_runtime_task", f"{_HOLDING}, instance_id, company_id, node, visit, role, rank_at, created_at, id"
)
_TASK = update("signoff_runtime_task", _HOLDING)
_MOVED_TASK = update("signoff_runtime_task", f"{_HOLDING}, node, rank_at")
_NEW_ACCESS = insert("signoff_runtime_taskaccess", "task_id, user_id, role, may_act")
_END_ACCESS = where("UPDATE signoff_runtime_taskaccess SET may_act = false WHERE task_id = %s AND may_act")
_NEW_ENTRY = insert("signoff_audit_entry", "instance_id, number, body, personal, hash")
_NEW_JOB = insert("signoff_jobs_job", "id, kind, payload, company_id, run_at")
# A job that a worker holds is left to it: that worker may be waiting for the lock that this call has.
_DROP_JOB = where("DELETE FROM signoff_jobs_job WHERE id = %s AND lease IS NULL")


def exclusive(graph: Graph, origin: Origin) -> str:
    """The entity, spelled so that two ways to name one record cannot both be under way."""
    entity = origin.entity_id
    if graph.allow_concurrent or not entity:
        return ""
    if not graph.touches_data:
        return entity if origin.entity_type == graph.entity_type else f"{origin.entity_type.casefold()}\n{entity}"
    # SQL and bindings go by the id alone. SQL reads 007 as 7; a binding finds row 7 by that spelling only.
    for kind in (UUID,) if graph.binding else (int, UUID):
        try:
            return str(kind(entity))
        except ValueError:
            continue
    return entity


def statements(
    database: Database, row: Row, serial: int, turn: Turn, command: commands.Command, answers: list[Any]
) -> list[Statement]:
    """`row` and `serial` are the instance and its last number as they were before the turn."""
    state, origin = turn.state, turn.state.origin
    key = origin.id.replace("-", "")
    now = database.moment(turn.now)
    replay = {"command": _without_copies(command), "answers": answers, "roles": turn.actor and turn.actor.roles}
    body, personal, head = journal.seal(
        origin.id, row.head, turn.now, turn.actor.person if turn.actor else None, turn.events, replay
    )
    migrates = isinstance(command, commands.Migrate)
    result = [_instance(database, row, turn, head, key, now, migrates=migrates)]
    for number, (task, visit) in turn.tasks.items():
        closed = task.status not in OPEN
        values = [
            task.status.value,
            *_person(database, task.user),
            task.claimed,
            *_person(database, turn.filled.get(number)),
            database.moment(visit.due_at),
            now if closed else None,
        ]
        task_id = ids.part(key, number)
        if number > serial:
            values += key, origin.company_id, visit.node, visit.number, task.role, _rank(database, turn, visit), now
            result.append((_NEW_TASK, [*values, task_id]))
        elif isinstance(command, commands.Migrate | commands.Resume):  # Both can give a task a new due time.
            result.append((_MOVED_TASK, [*values, visit.node, _rank(database, turn, visit), task_id]))
        else:
            result.append((_TASK, [*values, task_id]))
        if closed and visit.escalated:
            result.append((_END_ACCESS, [task_id]))
    for access in turn.accesses:
        user, _name = _person(database, access.user)
        result.append((_NEW_ACCESS, [ids.part(key, access.task), user, access.role, access.may_act]))
    result.append((_NEW_ENTRY, [key, head.entries, body, personal, head.hash]))
    result += [(_DROP_JOB, [ids.part(key, number)]) for number in turn.dropped_jobs if number <= serial]
    for job in turn.jobs:
        if job.number not in turn.dropped_jobs:
            values = [ids.part(key, job.number), _kind(turn, job), _payload(row, turn, job), origin.company_id]
            result.append((_NEW_JOB, [*values, database.moment(job.run_at)]))
    # One job tells everyone who listens. Who that is gets worked out in the worker, off the caller's time.
    news = f'{{"instance":"{origin.id}","entry":{head.entries}}}'
    result.append((_NEW_JOB, [ids.part(key, state.serial), ANNOUNCE, news, origin.company_id, now]))
    return result


def _rank(database: Database, turn: Turn, visit: Visit) -> Any:
    return database.moment(visit.due_at or turn.now + _CENTURY)


def _instance(database: Database, row: Row, turn: Turn, head: Head, key: str, now: Any, *, migrates: bool) -> Statement:
    state, origin, place = turn.state, turn.state.origin, row.place
    # The last number goes to the job that announces this entry.
    state.serial += 1
    values = [
        state.status.value,
        state.flow_status,
        any(visit.incidents for visit in state.visits),
        database.moment(state.sla_at),
        formats.bars(turn.graph, state),
        formats.dump_state(state),
        *head,
        now,
        database.moment(state.ended_at),
    ]
    if turn.revision:
        values.append(jsontext.dumps(turn.context))
    if migrates:
        return _MIGRATED, [*values, place.version_id, place.version_hash, exclusive(turn.graph, origin), key]
    if row.head.entries:
        return _INSTANCE_AND_CONTEXT if turn.revision else _INSTANCE, [*values, key]
    values += place.company_id, place.definition_id, place.version_id, place.version_hash
    values += origin.entity_type, origin.entity_id, exclusive(turn.graph, origin)
    return _NEW_INSTANCE, [*values, *_person(database, origin.initiator), now, key]


def _person(database: Database, person: Person | None) -> tuple[Any, str]:
    return (database.value(user_field(), person.id), person.username) if person else (None, "")


def _without_copies(command: commands.Command) -> commands.Command:
    """The events hold these values already."""
    if isinstance(command, commands.Start):
        return replace(command, context=None)
    return replace(command, input=None, result=None) if isinstance(command, commands.Report) else command


def _kind(turn: Turn, job: Job) -> str:
    """Each action type has jobs of its own kind, and so its own lane and number of tries."""
    action = turn.graph.nodes[job.node].action if job.kind == "action" else None
    return f"signoff.action.{action.type.casefold()}" if action else f"signoff.{job.kind}"


def _payload(row: Row, turn: Turn, job: Job) -> str:
    payload: dict[str, Any] = {"node": job.node, "step": job.step}
    if job.variables is not None:
        payload |= {
            "variables": job.variables,
            "assignees": turn.assignees(turn.state.visits) or job.assignment or Audience(),
        }
        # The instance may be on another version by the time that the job runs.
        payload["version"] = row.place.version_id, row.place.version_hash
    return jsontext.dumps(payload)
