"""The Python API. docs/python-api.md describes each call.

Every call takes the acting `user` (or SYSTEM), joins the caller's transaction, and raises `Refused` to say no.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from workflows import conf
from workflows.audit import journal
from workflows.audit.journal import AuditEvent
from workflows.core import commands, fields, machine
from workflows.core.actions import ActionType, Content, Mode, Part
from workflows.core.errors import Refused
from workflows.core.state import Status
from workflows.core.world import Blocked
from workflows.definitions.graphs import graph_of
from workflows.directory import tenancy
from workflows.jobs.registry import Passing, Permanent
from workflows.runtime import (
    actions,
    arguments,
    callers,
    execution,
    ids,
    migrating,
    retries,
    starting,
    triggers,
    visibility,
)
from workflows.runtime.actions import ActionCall, Skipped
from workflows.runtime.arguments import SYSTEM
from workflows.runtime.batch import Result
from workflows.runtime.execution import Launch, Order
from workflows.runtime.models import Instance
from workflows.runtime.snapshots import Migration, Snapshot
from workflows.runtime.store.database import Database
from workflows.runtime.store.reads import Place
from workflows.runtime.triggers import Emitted

__all__ = [
    "SYSTEM", "ActionCall", "AuditEvent", "Blocked", "Choice", "Content", "Migration", "Mode", "Part", "Passing",
    "Permanent", "Refused", "Skipped", "Snapshot", "action", "add_approver", "audit", "cancel", "choices", "claim",
    "comment", "decide", "decide_many", "emit", "find", "get", "migrate", "migrate_many", "reassign", "release",
    "resume", "retry", "retry_start", "start", "start_many", "transition", "transition_entity", "update",
]  # fmt: skip

Data = Mapping[str, Any] | None


def _each(items: Any, prepare: Callable[[Any], Any], run: Callable[[list[Any]], Iterable[Result]]) -> list[Result]:
    """Runs the well-formed items as one batch, and gives a result for every item, in order."""
    prepared = []
    for item in arguments.items(items):
        try:
            prepared.append(prepare(item))
        except Refused as refusal:
            prepared.append(refusal)
    results = iter(run([item for item in prepared if not isinstance(item, Refused)]))
    return [item if isinstance(item, Refused) else next(results) for item in prepared]


def _launch(place: Place, actor: Any, *, context: Data = None, remote: bool = False, **origin: Any) -> Launch:
    named = origin.get("entity_id") not in (None, "")
    guarded = remote and named and graph_of(place.version_id, place.version_hash).touches_data
    command = commands.Start(context=arguments.data("context", context), needs_permission=guarded)
    return starting.prepare(place, actor, command, **origin)


def start(
    workflow: str | int,
    *,
    user: Any,
    entity_type: str | None = None,
    entity_id: Any = None,
    context: Data = None,
    company: Any = None,
    initiator: Any = None,
    remote: bool = False,
) -> Snapshot:
    """Pass `remote` when the entity id comes from the user: naming a bound record then needs the start permission."""
    actor, database = arguments.caller(user), Database()
    place = starting.place_of(database, workflow, company, actor)
    item = _launch(
        place, actor, context=context, remote=remote, entity_type=entity_type, entity_id=entity_id, initiator=initiator
    )
    return execution.unwrap(starting.launch([item], actor, database)[0])


def start_many(
    workflow: str | int, items: Sequence[Mapping[str, Any]], *, user: Any, company: Any = None, remote: bool = False
) -> list[Snapshot | Refused]:
    """Each item holds `start`'s `entity_type`, `entity_id`, `context` and `initiator`."""
    actor, database = arguments.caller(user), Database()
    place = starting.place_of(database, workflow, company, actor)
    keys = "entity_type", "entity_id", "context", "initiator"
    return _each(
        items,
        lambda item: _launch(place, actor, remote=remote, **arguments.item(item, keys)),
        lambda launches: starting.launch(launches, actor, database),
    )


def emit(
    event: str,
    *,
    user: Any,
    data: Data = None,
    changes: Any = None,
    entity_type: str | None = None,
    entity_id: Any = None,
    company: Any = None,
    remote: bool = False,
) -> Emitted:
    """Starts every active workflow of the company that has a trigger for the event."""
    actor = arguments.caller(user)
    if not (name := arguments.name("event", event)):
        raise Refused("invalid", _("Name the event."))
    return triggers.emit(
        name,
        arguments.data("data", data),
        fields.plain(changes, conf.limits()),
        tenancy.company_for(actor, starting.company_key(company)),
        actor,
        remote=remote,
        entity_type=arguments.name("entity_type", entity_type),
        entity_id=arguments.key("entity_id", entity_id),
    )


def _act(
    instance: Any = None,
    node: Any = None,
    task: Any = None,
    comment: Any = None,
    data: Any = None,
    override_reason: Any = None,
) -> tuple[str, dict[str, Any]]:
    instance_id, number = arguments.task(task, instance)
    return instance_id, {
        "node": arguments.name("node", node),
        "task": number,
        "comment": arguments.text("comment", comment),
        "data": arguments.data("data", data) or None,
        "override_reason": arguments.text("override_reason", override_reason),
    }


def _decision(decision: Any = None, via: str = "", **act: Any) -> Order:
    instance_id, parts = _act(**act)
    if not (parts["node"] or parts["task"]):
        raise Refused("invalid", _("Name the task or the node to decide."))
    return Order(instance_id, commands.Decide(decision=arguments.decision(decision), via=via, **parts))


def decide(
    instance: Any = None,
    node: str | None = None,
    *,
    decision: str,
    user: Any,
    task: Any = None,
    comment: str = "",
    data: Data = None,
    override_reason: str = "",
    via: str = "",
) -> Snapshot:
    """Votes at a node, or on a task. A task's id holds the vote to the round and the values that its holder saw."""
    actor = arguments.caller(user)
    order = _decision(
        decision,
        via,
        instance=instance,
        node=node,
        task=task,
        comment=comment,
        data=data,
        override_reason=override_reason,
    )
    return execution.apply(*order, actor)


def decide_many(items: Sequence[Mapping[str, Any]], *, user: Any) -> list[Snapshot | Refused]:
    """Each item holds `decide`'s arguments. One that is refused leaves the others standing."""
    actor = arguments.caller(user)
    keys = "instance", "node", "task", "decision", "comment", "data", "override_reason"
    return _each(
        items, lambda item: _decision(**arguments.item(item, keys)), lambda orders: execution.apply_many(orders, actor)
    )


def transition(
    instance: Any,
    label: str,
    *,
    user: Any,
    node: str | None = None,
    task: Any = None,
    data: Data = None,
    comment: str = "",
    override_reason: str = "",
    via: str = "",
) -> Snapshot:
    instance_id, parts = _act(instance, node, task, comment, data, override_reason)
    if not (name := arguments.name("label", label)):
        raise Refused("invalid", _("Name the transition."))
    return _apply(instance_id, commands.Transition(label=name, via=via, **parts), user)


def _visible(user: Any) -> QuerySet[Instance]:
    actor = arguments.caller(user)
    return (visibility.instances(actor) if actor else Instance.objects.all()).select_related("company")


def find(
    entity_type: str, entity_id: Any, *, user: Any, workflow: str | None = None, company: Any = None
) -> list[Snapshot]:
    """The Active instances for an entity that the user may see, oldest first."""
    found = _visible(user).filter(
        entity_id=arguments.key("entity_id", entity_id) or None,
        entity_type__iexact=arguments.name("entity_type", entity_type),
        status=Status.ACTIVE,
    )
    if company is not None:
        found = found.filter(company=tenancy.company_for(arguments.caller(user), starting.company_key(company)))
    if workflow is not None:
        found = found.filter(definition__name=arguments.name("workflow", workflow))
    return [Snapshot.of(instance) for instance in found.order_by("pk")]


def transition_entity(
    entity_type: str,
    entity_id: Any,
    label: str,
    *,
    user: Any,
    workflow: str | None = None,
    company: Any = None,
    **rest: Any,
) -> Snapshot:
    """`transition` on the one Active instance for an entity."""
    found = find(entity_type, entity_id, user=user, workflow=workflow, company=company)
    if not found:
        raise Refused("not_found", _("No request is under way for this entity."))
    if len(found) > 1:
        raise Refused("ambiguous", _("Several requests are under way for this entity. Name the workflow or company."))
    return transition(found[0].id, label, user=user, **rest)


def _apply(instance: Any, command: commands.Command, user: Any) -> Snapshot:
    return execution.apply(arguments.instance(instance), command, arguments.caller(user))


def claim(task: Any, *, user: Any) -> Snapshot:
    instance_id, number = arguments.task(task)
    return _apply(instance_id, commands.Claim(task=number), user)


def release(task: Any, *, user: Any) -> Snapshot:
    instance_id, number = arguments.task(task)
    return _apply(instance_id, commands.Release(task=number), user)


def reassign(task: Any, to: Any, *, user: Any, reason: str = "") -> Snapshot:
    instance_id, number = arguments.task(task)
    command = commands.Reassign(task=number, to=arguments.person("to", to), reason=arguments.text("reason", reason))
    return _apply(instance_id, command, user)


def add_approver(
    instance: Any = None, node: str | None = None, *, approver: Any, user: Any, task: Any = None, reason: str = ""
) -> Snapshot:
    """Makes the gate at a node, or that of a task, wait for one more person."""
    instance_id, number = arguments.task(task, instance)
    command = commands.AddApprover(
        approver=arguments.person("approver", approver),
        node=arguments.name("node", node),
        task=number,
        reason=arguments.text("reason", reason),
    )
    return _apply(instance_id, command, user)


def comment(instance: Any, text: str, *, user: Any, question: bool = False) -> Snapshot:
    """Adds to the request's thread. A question is put to the initiator."""
    if not (words := arguments.text("comment", text)):
        raise Refused("invalid", _("Write a comment."))
    key = get(instance, user=user).id
    if user is not SYSTEM and not visibility.takes_part(user, key):
        raise Refused("forbidden", _("You may read this request, but only those who take part in it can comment."))
    return _apply(key, commands.Comment(text=words, question=bool(question)), user)


def update(instance: Any, data: Data, *, user: Any, reason: str = "") -> Snapshot:
    """Corrects values. If a start field changes, the request goes round again from Start."""
    return _apply(
        instance, commands.Update(data=arguments.data("data", data), reason=arguments.text("reason", reason)), user
    )


def cancel(instance: Any, *, user: Any, reason: str = "") -> Snapshot:
    return _apply(instance, commands.Cancel(reason=arguments.text("reason", reason)), user)


def resume(instance: Any, *, user: Any, reason: str = "") -> Snapshot:
    """Goes on from the step at which an instance failed, or tries again what raised its incidents."""
    return retries.resume(arguments.instance(instance), arguments.caller(user), arguments.text("reason", reason))


def retry(instance: Any, *, user: Any, reason: str = "") -> Snapshot:
    """Starts a Failed instance over, as a new one on the live version."""
    return retries.retry(arguments.instance(instance), arguments.caller(user), arguments.text("reason", reason))


def retry_start(failed_start: Any, *, user: Any, reason: str = "") -> Snapshot | None:
    """Tries a stored failed start again. None if it came from an event whose trigger turns out not to apply."""
    return retries.retry_start(
        arguments.instance(failed_start), arguments.caller(user), arguments.text("reason", reason)
    )


def migrate_many(
    instances: Sequence[Any],
    *,
    user: Any,
    version: Any = None,
    mapping: Mapping[str, str] | None = None,
    reason: str = "",
    dry_run: bool = False,
) -> list[Migration | Refused]:
    """`migrate` for each. One that is refused stays where it is, and leaves the others moved."""
    actor, nodes, why = arguments.caller(user), migrating.read_mapping(mapping), arguments.text("reason", reason)
    return _each(  # type: ignore[return-value]
        instances, arguments.instance, lambda keys: migrating.migrate(keys, actor, version, nodes, why, dry_run=dry_run)
    )


def migrate(
    instance: Any,
    *,
    user: Any,
    version: Any = None,
    mapping: Mapping[str, str] | None = None,
    reason: str = "",
    dry_run: bool = False,
) -> Migration:
    """Moves an Active instance to a published version (its number, hash or object), by default the live one.

    `mapping` leads from old node keys to new ones. A refusal's `extra["obstacles"]` lists what stands in the way.
    """
    [result] = migrate_many([instance], user=user, version=version, mapping=mapping, reason=reason, dry_run=dry_run)
    if isinstance(result, Refused):
        raise result
    return result


def get(instance: Any, *, user: Any) -> Snapshot:
    if (found := visibility.find(arguments.caller(user), arguments.instance(instance))) is None:
        raise callers.not_found()
    return Snapshot.of(found)


def audit(instance: Any, *, user: Any) -> list[AuditEvent]:
    return journal.read(get(instance, user=user).id)


@dataclass(frozen=True, slots=True)
class Choice:
    """Something that the user can do now: pass `decision` to `decide` or, when it is None, `label` to `transition`."""

    node: str
    label: str
    to: str
    decision: str | None
    task: str | None
    require_comment: bool
    edits: tuple[str, ...]
    on_behalf_of: str | None
    override: bool


def choices(instance: Any, *, user: Any, task: Any = None, override: bool = False) -> list[Choice]:
    """With `override`, also what the user could do by giving an override reason."""
    instance_id, number = arguments.task(task, instance)
    turn = execution.look(get(instance_id, user=user).id, arguments.caller(user))
    return [
        Choice(
            node=option.visit.node,
            label=option.edge.name,
            to=option.edge.target,
            decision=option.decision or None,
            task=ids.part(instance_id, seat.task.number) if seat else None,
            require_comment=option.edge.require_comment,
            edits=option.edge.edits,
            on_behalf_of=seat.on_behalf_of.person.username if seat and seat.on_behalf_of else None,
            override=seat.override if seat else turn.actor is not None and not turn.by_initiator,
        )
        for option in machine.options(turn, number, override=override)
        for seat in [option.seat]
    ]


def action(
    name: str,
    *,
    mode: Mode = Mode.INLINE,
    parts: Iterable[Part] | None = None,
    content: Content = Content.TEXT,
    help: str = "",
    lane: str = "actions",
    tries: int = 8,
) -> Callable[[actions.F], actions.F]:
    """Registers `function(call: ActionCall)` as an action type. Without `parts`, its payload may hold any elements."""
    declared = None if parts is None else tuple(parts)
    return actions.register(
        ActionType(name=name, help=help, mode=Mode(mode), content=content, parts=declared), lane=lane, tries=tries
    )
