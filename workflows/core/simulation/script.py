"""A simulated run as plain data: who asks for what, and what happens then. Playing it always gives the same run."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct

from workflows.core import calendars, commands, fields, machine
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.graph import Graph
from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.machine import eligibility
from workflows.core.simulation.people import Roster, StandIns
from workflows.core.simulation.run import DryRun
from workflows.core.simulation.world import DryWorld
from workflows.core.state import Origin, Person, TaskStatus, Visit
from workflows.core.world import People, Profile

# A Monday morning, so that a script without a time of its own gives the same run on any day.
DEFAULT_START = datetime(2027, 1, 4, 9, tzinfo=UTC)
STAND_IN = "requester"


class ActType(StrEnum):
    APPROVE = "Approve"
    REJECT = "Reject"
    TRANSITION = "Transition"
    WAIT = "Wait"
    REASSIGN = "Reassign"
    ADD_APPROVER = "AddApprover"
    UPDATE = "Update"
    CANCEL = "Cancel"


class _Plain(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Act(_Plain, frozen=True, kw_only=True):
    """Without `by`, the first person who may does it; from Reassign on, an administrator."""

    type: ActType
    by: str = ""
    node: str = ""
    label: str = ""
    comment: str = ""
    data: dict[str, Any] = {}
    # For Wait. Without it, the wait lasts until the deadline or delay of `node`, else until the next one.
    duration: str = ""
    # Who gets the first pending task by Reassign, or a new one by AddApprover.
    to: str = ""
    # The code with which the act is expected to be refused.
    refused: str = ""


class Member(_Plain, frozen=True, kw_only=True):
    name: str
    roles: tuple[str, ...] = ()
    manager: str = ""
    limit: Decimal | None = None
    active: bool = True

    @property
    def profile(self) -> Profile:
        person = Person(self.name, self.name)
        return Profile(person, self.active, frozenset(self.roles), self.manager or None, self.limit)


class Script(_Plain, frozen=True, kw_only=True):
    context: dict[str, Any] = {}
    initiator: str = ""
    entity_id: str = ""
    at: datetime | None = None
    # With any, these are the only people.
    people: tuple[Member, ...] = ()
    results: dict[str, Any] = {}
    acts: tuple[Act, ...] = ()


def read_script(data: object, limits: Limits = DEFAULT_LIMITS) -> Script:
    roomy = replace(limits, context_bytes=4 * limits.context_bytes, context_depth=limits.context_depth + 3)
    plain = fields.plain(data, roomy)
    try:
        return msgspec.convert(plain, Script)
    except msgspec.ValidationError as error:
        raise _invalid(_("The simulation cannot be read: {cause}.").format(cause=str(error)[:300])) from None


@dataclass(slots=True)
class Played:
    script: Script
    run: DryRun
    # The acts that were carried out, each with the person who did it.
    acts: list[Act] = field(default_factory=list)
    # For each of them, the nodes whose deadline or delay ran out meanwhile.
    expired: list[list[str]] = field(default_factory=list)
    # What stopped the run: the start, when there is no history, else the act after `acts`.
    refusal: Refused | None = None


def play(graph: Graph, script: Script, world: DryWorld | None = None, limits: Limits = DEFAULT_LIMITS) -> Played:
    """Raises Refused for a script that makes no sense. What the engine refuses is part of the outcome."""
    at = script.at or DEFAULT_START
    _check(graph, script, at, limits)
    world = world or DryWorld(directory=StandIns(), zone=at.tzinfo or UTC)
    if script.people:
        world.directory = Roster(member.profile for member in script.people)
    world.results, world.record = script.results, script.context
    initiator = _person(world, script.initiator or (script.people[0].name if script.people else STAND_IN))
    entity = script.entity_id or ("1" if graph.binding else "")
    origin = Origin(
        "simulation", world.company_id, graph.entity_type, entity, initiator.person, initiator.person.username
    )
    played = Played(script, DryRun(graph, world, origin, at, limits))
    try:
        played.run.apply(initiator, commands.Start(context=script.context))
        played.run.work()
        for act in script.acts:
            perform(played, act)
    except Refused as refusal:
        if refusal.code == "too_large":
            raise
        played.refusal = refusal
    return played


def portable(script: Script, world: DryWorld) -> Script:
    """The script with the people and the looked-up rows that playing it met, so that it needs no database."""
    profiles = world.directory.profiles(list(world.met))
    people = tuple(
        Member(
            name=each.person.username,
            roles=tuple(sorted(each.roles)),
            manager=profiles[each.manager].person.username if each.manager in profiles and each.manager else "",
            limit=each.limit,
            active=each.active,
        )
        for user in world.met
        if (each := profiles.get(user))
    )
    results = {**world.looked_up, **script.results}
    return msgspec.structs.replace(script, initiator=people[0].name, people=people, results=results)


def _invalid(detail: str) -> Refused:
    return Refused("invalid", detail)


def _check(graph: Graph, script: Script, at: datetime, limits: Limits) -> None:
    if at.tzinfo is None or not 1900 < at.year < 3000:
        raise _invalid(_("The starting time needs an offset from UTC and a year from 1901 to 2999."))
    if len(script.acts) > limits.batch_items:
        raise Refused("too_large", _("A simulation has at most {limit} acts.").format(limit=limits.batch_items))
    for key in script.results:
        if key not in graph.nodes or graph.nodes[key].action is None:
            raise _invalid(_("'{node}' is not an Action node, so it has no result.").format(node=key[:200]))
    names = {member.name for member in script.people}
    if len(names) < len(script.people):
        raise _invalid(_("Two people have the same name."))
    for member in script.people:
        if member.manager and member.manager not in names:
            raise _invalid(_("The manager '{user}' is not among the people.").format(user=member.manager[:200]))
        if member.limit is not None and not member.limit.is_finite():
            raise _invalid(_("The limit of '{user}' must be a number.").format(user=member.name[:200]))
    for act in script.acts:
        fields.check_text("comment", act.comment, limits.comment_length)
        if act.node and act.node not in graph.nodes:
            raise _invalid(_("This workflow has no node '{node}'.").format(node=act.node[:200]))


def _person(people: People, reference: str) -> Profile:
    if (person := people.find([reference]).get(reference)) is None:
        raise _invalid(_("'{user}' is not an active user of this company.").format(user=reference[:200]))
    return people.profiles([person.id])[person.id]


def perform(played: Played, act: Act) -> None:
    """Carries out one further act, or raises its refusal."""
    run = played.run
    actor, before = None, len(run.history)
    try:
        if act.type is ActType.WAIT:
            run.wait_until(_end_of(run, act))
        else:
            act = msgspec.structs.replace(act, node=act.node or _node_of(run, act))
            actor = _person(run.world, act.by) if act.by else _volunteer(run, act)
            run.apply(actor, _command(run, act))
            run.work()
    except Refused as refusal:
        if refusal.code != act.refused:
            raise
    else:
        if act.refused:
            raise _invalid(_("It was carried out, but should have been refused as {code}.").format(code=act.refused))
    played.acts.append(msgspec.structs.replace(act, by=actor.person.username if actor else ""))
    played.expired.append(
        [
            event.node
            for event, _at, _actor in run.history[before:]
            if event.type is EventType.BREACHED or (event.type is EventType.MOVED and _slept(run, event.node))
        ]
    )


def _slept(run: DryRun, key: str) -> bool:
    return run.graph.nodes[key].delay is not None


def _end_of(run: DryRun, act: Act) -> datetime:
    if act.duration:
        try:
            duration = calendars.Duration.parse(act.duration)
            end = calendars.add(run.now, duration, None, run.world.zone)
        except ValueError as error:
            raise _invalid(str(error)) from None
        if duration.negative or end.year > 9000:
            raise _invalid(_("Time only moves forward, and not past the year 9000."))
        return end
    moments = [at for node, at in run.timers.items() if act.node in ("", node)]
    if not moments:
        raise Refused("not_open", _("No deadline or delay is running there. Say how long to wait."))
    return min(moments)


def _node_of(run: DryRun, act: Act) -> str:
    """The one open node that the act can mean. The engine finds that of a transition itself."""
    if act.type in (ActType.TRANSITION, ActType.UPDATE, ActType.CANCEL):
        return ""
    any_task = act.type is ActType.REASSIGN
    nodes = [visit.node for visit in run.state.visits if visit.tasks and (any_task or run.graph.nodes[visit.node].gate)]
    if len(nodes) > 1:
        raise Refused("ambiguous", _("{nodes} are open. Name the node.").format(nodes=", ".join(nodes[:20])))
    if not nodes:
        raise Refused("not_open", _("The request is not waiting for an approval."))
    return nodes[0]


def _command(run: DryRun, act: Act) -> commands.Command:
    match act.type:
        case ActType.TRANSITION:
            return commands.Transition(label=act.label, node=act.node, comment=act.comment, data=act.data)
        case ActType.UPDATE:
            return commands.Update(data=act.data, reason=act.comment)
        case ActType.CANCEL:
            return commands.Cancel(reason=act.comment)
        case ActType.ADD_APPROVER:
            return commands.AddApprover(approver=act.to, node=act.node, reason=act.comment)
        case ActType.REASSIGN:
            tasks = (task for visit in run.state.visits if visit.node == act.node for task in visit.tasks)
            if (task := next((task for task in tasks if task.status is TaskStatus.PENDING), None)) is None:
                raise Refused("not_open", _("The request is not waiting at '{node}'.").format(node=act.node))
            return commands.Reassign(task=task.number, to=act.to, reason=act.comment)
    return commands.Decide(decision=act.type.value, node=act.node, comment=act.comment, data=act.data)


def candidates(run: DryRun, visit: Visit, spare: int = 1) -> Iterator[Profile]:
    """Those who might act at a visit, with `spare` more holders of each role than can be ruled out."""
    people = run.world.directory
    pending = [task for task in visit.tasks if task.status is TaskStatus.PENDING]
    users = [task.user.id for task in pending if task.user]
    roles = [task.role for task in pending if not task.user and task.role]
    if visit.escalated:
        users += [person.id for person in visit.escalated.people]
        roles += visit.escalated.roles
    ruled_out = eligibility.seated(visit).union(eligibility.barred(run.state, visit, run.graph.nodes[visit.node].gate))
    for role in dict.fromkeys(roles):
        users += people.holders(role, len(ruled_out) + spare)
    if initiator := run.state.origin.initiator:
        users.append(initiator.id)
    yield from (profile for profile in people.profiles(list(dict.fromkeys(users))).values() if profile.active)


def _volunteer(run: DryRun, act: Act) -> Profile | None:
    if act.type not in (ActType.APPROVE, ActType.REJECT, ActType.TRANSITION):
        return None
    name, seated = act.label.casefold(), None
    for visit in run.state.visits:
        for profile in candidates(run, visit) if act.node in ("", visit.node) else ():
            turn = run.look(profile)
            for option in machine.options(turn):
                named = not option.decision and name in (option.edge.label.casefold(), option.edge.target.casefold())
                if option.visit is visit and (named if act.type is ActType.TRANSITION else option.decision == act.type):
                    return profile
            with suppress(Refused):
                eligibility.seat(turn, visit)
                seated = seated or profile
    # The engine then says best why it cannot be done.
    if seated or not any(visit.node == act.node for visit in run.state.visits):
        initiator = run.state.origin.initiator
        return seated or _person(run.world, initiator.username if initiator else STAND_IN)
    problems = " ".join(i.message for visit in run.state.visits if visit.node == act.node for i in visit.incidents)
    raise Refused("forbidden", f"{_('Nobody can act at this step.')} {problems}".strip())
