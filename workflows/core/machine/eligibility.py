"""Who may fill which task: the self-approval and one-person rules, which no route gets round."""

from collections.abc import Iterator
from typing import NamedTuple

from workflows.core.errors import Refused
from workflows.core.graph import Gate
from workflows.core.i18n import gettext as _
from workflows.core.machine.turn import Turn
from workflows.core.state import State, Task, TaskStatus, UserId, Visit
from workflows.core.world import Profile


class Seat(NamedTuple):
    """A task that the actor may fill, and by what right."""

    task: Task
    on_behalf_of: Profile | None = None
    escalated: bool = False
    override: bool = False


def barred(state: State, visit: Visit, gate: Gate | None) -> dict[UserId, str]:
    """Those who can fill no further task at this visit, each with the rule that says so."""
    if gate is None:
        return {}
    found = {user: "passed" for task in visit.tasks for user in task.passed_by}
    found.update(dict.fromkeys(visit.voters, "voted"))
    for node in gate.distinct_from:
        found.update(dict.fromkeys(state.approved_at.get(node, ()), "distinct"))
    if not gate.allow_self_approval:
        found.update(dict.fromkeys(state.authors, "author"))
    return found


def seated(visit: Visit) -> set[UserId]:
    """Those who have an open task of their own here. They take no other, or their own could never be filled."""
    return {task.user.id for task in visit.open_tasks if task.user}


def _own(visit: Visit, profile: Profile) -> Iterator[Task]:
    """The open tasks that are a person's by name, or else by role."""
    user = profile.person.id
    tasks = visit.open_tasks
    if named := [task for task in tasks if task.user and task.user.id == user]:
        return (task for task in named if not task.claimed or task.role in profile.roles)
    return (task for task in tasks if not task.user and task.role in profile.roles)


def own_pending(turn: Turn, visit: Visit, profile: Profile) -> Task | None:
    """The task that a person could fill now in their own right."""
    if not profile.active or profile.person.id in barred(turn.state, visit, turn.node(visit).gate):
        return None
    return next((task for task in _own(visit, profile) if task.status is TaskStatus.PENDING), None)


def _claims(turn: Turn, visit: Visit, actor: Profile, bars: dict[UserId, str]) -> Iterator[Seat]:
    """Every open task to which the actor has some title, strongest first. The actor's own bars are not applied."""
    if not actor.active:
        return
    for task in _own(visit, actor):
        yield Seat(task)
    if actor.person.id in seated(visit):
        return
    if (up := visit.escalated) and (
        any(person.id == actor.person.id for person in up.people) or actor.roles.intersection(up.roles)
    ):
        for task in visit.open_tasks:
            yield Seat(task, escalated=True)
    for absent in turn.world.covered():
        if absent.active and absent.person.id not in bars:
            for task in _own(visit, absent):
                yield Seat(task, absent)


def within_limit(turn: Turn, user: UserId, task: Task) -> bool:
    """Neither cover nor a holder's reassignment lends an approval limit."""
    if task.covers is None:
        return True
    profile = turn.world.profiles([user]).get(user)
    return profile is not None and profile.limit is not None and profile.limit >= task.covers


def interchangeable(wanted: Task | None, task: Task) -> bool:
    """Holders of a role all see the first task of its queue, so naming that one means any like it."""
    if wanted is None or wanted is task:
        return True
    return bool(wanted.role) and (wanted.role, wanted.order) == (task.role, task.order)


def seat(turn: Turn, visit: Visit, wanted: Task | None = None, *, override: bool = False, early: bool = False) -> Seat:
    """The task that the actor fills by acting here. With `early`, one whose turn has not come will do."""
    actor = turn.actor
    if actor is None:
        raise Refused("forbidden", _("Only a person can do this. Pass the user who acts."))
    gate = turn.node(visit).gate
    bars = barred(turn.state, visit, gate)
    if rule := bars.get(actor.person.id):
        raise refusal(rule)
    waits = short = False
    for found in _claims(turn, visit, actor, bars):
        if interchangeable(wanted, found.task):
            if not early and found.task.status is not TaskStatus.PENDING:
                waits = True
            elif found.on_behalf_of and not within_limit(turn, actor.person.id, found.task):
                short = True
            else:
                return found
    if wanted and wanted not in visit.open_tasks:
        raise Refused("already_decided", _("This task has been decided already."))
    if override:
        return _override(turn, visit, wanted, actor)
    if short:
        detail = _(
            "Your own approval limit does not cover this amount, so you cannot decide it as a stand-in. "
            "An administrator can reassign the task."
        )
        raise Refused("forbidden", detail, rule="approval_limit")
    if waits:
        raise Refused("not_your_turn", _("Others must decide first. You will be asked when it is your turn."))
    if any(t.claimed and t.role in actor.roles and interchangeable(wanted, t) for t in visit.open_tasks):
        raise Refused("already_claimed", _("Somebody else has claimed this task."))
    if any(t.role in actor.roles and t.status in _VOTES and interchangeable(wanted, t) for t in visit.tasks):
        raise Refused("already_decided", _("This task has been decided already."))
    raise Refused("forbidden", _("This task is not yours. An administrator can act on it with an override reason."))


_VOTES = (TaskStatus.APPROVED, TaskStatus.REJECTED)


def _override(turn: Turn, visit: Visit, wanted: Task | None, actor: Profile) -> Seat:
    if not turn.manages:
        raise Refused("forbidden", _("An override needs the permission to manage this workflow."))
    if turn.node(visit).gate and actor.person.id in seated(visit):
        raise Refused("one_person", _("You have a task of your own at this step, and one person fills one task."))
    pending = [task for task in visit.tasks if task.status is TaskStatus.PENDING and (not wanted or task is wanted)]
    if not pending:
        raise Refused("not_your_turn", _("There is no such task to decide now. Earlier ones must be decided first."))
    if turn.node(visit).gate and not all(interchangeable(pending[0], task) for task in pending):
        raise Refused("ambiguous", _("Several tasks are open at this step. Name the one to override."))
    return Seat(pending[0], override=True)


def refusal(rule: str) -> Refused:
    if rule == "author":
        return Refused("self_approval", _("You made or changed this request, so somebody else must decide it."))
    if rule == "distinct":
        return Refused("one_person", _("You approved another step of this request, and this one needs somebody else."))
    if rule == "passed":
        return Refused("forbidden", _("You have passed your task at this step on to somebody else."))
    return Refused("already_decided", _("You have decided this step already."))


def describe(rule: str, username: str) -> str:
    """The same rules, said of somebody else."""
    if rule == "author":
        return _("{user} made or changed this request, and so cannot approve it.").format(user=username)
    if rule == "distinct":
        return _("{user} approved another step, and this one needs somebody else.").format(user=username)
    if rule == "passed":
        return _("{user} has passed their task at this step on to somebody else.").format(user=username)
    return _("{user} has decided this step already.").format(user=username)
