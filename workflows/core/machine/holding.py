"""Changes to who holds a task: claim, release, reassign, and adding an approver."""

from workflows.core.commands import AddApprover, Claim, Reassign, Release
from workflows.core.errors import Refused
from workflows.core.events import EventType
from workflows.core.i18n import gettext as _
from workflows.core.machine import eligibility, incidents, timers, visits
from workflows.core.machine.turn import Access, Turn
from workflows.core.state import OPEN, Audience, Person, Task, TaskStatus, UserId, Visit


def claim(turn: Turn, command: Claim) -> None:
    visit, wanted = visits.locate(turn, "", command.task)
    seat = eligibility.seat(turn, visit, wanted)
    task = seat.task
    if seat.on_behalf_of or seat.escalated:
        raise Refused("forbidden", _("Only a holder of the task's role can claim it. You can decide it as it is."))
    if task.user is None and turn.actor:
        task.user, task.claimed = turn.actor.person, True
        turn.touch(task, visit)
        turn.emit(EventType.CLAIMED, visit.node, task=task.number, role=task.role)
        incidents.review(turn, visit)


def release(turn: Turn, command: Release) -> None:
    visit, task, _holders = _held(turn, command.task)
    if not task.role:
        raise Refused("invalid", _("This task has no role to go back to. Reassign it instead."))
    if task.user:
        turn.emit(EventType.RELEASED, visit.node, {"user": task.user}, task=task.number, role=task.role)
        task.passed_by = []
        _hand_over(turn, visit, task, None)


def reassign(turn: Turn, command: Reassign) -> None:
    visit, task, holders = _held(turn, command.task)
    # It may go back to somebody who passed it on.
    passed_by, task.passed_by = [*task.passed_by, *holders], []
    person = _newcomer(turn, visit, command.to, task)
    task.passed_by = [user for user in dict.fromkeys(passed_by) if user != person.id]
    if task.covers is not None and not turn.manages and not eligibility.within_limit(turn, person.id, task):
        detail = _("The approval limit of {user} does not cover this amount.").format(user=person.username)
        raise Refused("forbidden", detail)
    visit.restaffed = True
    people = {"user": person, "from": task.user}
    turn.emit(EventType.REASSIGNED, visit.node, people, {"comment": command.reason}, task=task.number)
    if turn.node(visit).assignment:
        turn.state.assignment = Audience([person])
    _hand_over(turn, visit, task, person)


def add_approver(turn: Turn, command: AddApprover) -> None:
    visit, wanted = visits.locate(turn, command.node, command.task)
    if turn.node(visit).gate is None:
        raise Refused("invalid", _("Approvers can be added only to an approval."))
    if not turn.manages:
        eligibility.seat(turn, visit, wanted)
    if len(visit.tasks) >= turn.limits.gate_tasks:
        raise Refused("too_large", _("One step can have at most {limit} tasks.").format(limit=turn.limits.gate_tasks))
    person = _newcomer(turn, visit, command.approver, None)
    # Only an administrator makes up a gate's numbers. Otherwise one approver could bring in a quorum of friends.
    counts = bool(incidents.missing_tasks(turn, visit)) and turn.manages
    task = Task(turn.next_number(), TaskStatus.PENDING, person, extra=not counts)
    visit.tasks.append(task)
    visit.restaffed = True
    turn.emit(EventType.APPROVER_ADDED, visit.node, {"user": person}, {"comment": command.reason}, task=task.number)
    visits.announce(turn, visit, [task])
    timers.share(turn, visit, task)
    incidents.review(turn, visit)


def _held(turn: Turn, number: int) -> tuple[Visit, Task, list[UserId]]:
    """An open task that the actor may pass on, and in whose right: nobody's, when by the manage permission."""
    visit, task = visits.locate(turn, "", number)
    assert task
    if task.status not in OPEN:
        raise Refused("already_decided", _("This task has been decided already."))
    if turn.manages:
        return visit, task, []
    seat = eligibility.seat(turn, visit, task, early=True)
    # Of a queue's tasks, any that nobody holds will do for another.
    if seat.task is not task and (task.user or seat.task.user) and not seat.escalated:
        raise Refused("forbidden", _("This task is not yours."))
    return visit, task, [profile.person.id for profile in (turn.actor, seat.on_behalf_of) if profile]


def _newcomer(turn: Turn, visit: Visit, reference: str, task: Task | None) -> Person:
    if (person := turn.world.find([reference]).get(reference)) is None:
        raise Refused("invalid", _("'{user}' is not an active user of this company.").format(user=reference))
    if rule := eligibility.barred(turn.state, visit, turn.node(visit).gate).get(person.id):
        raise Refused(
            "self_approval" if rule == "author" else "one_person", eligibility.describe(rule, person.username)
        )
    if any(other.user and other.user.id == person.id for other in visit.open_tasks if other is not task):
        raise Refused("one_person", _("{user} already has a task at this step.").format(user=person.username))
    return person


def _hand_over(turn: Turn, visit: Visit, task: Task, person: Person | None) -> None:
    if task.user:
        turn.accesses.append(Access(task.number, task.user, "", False))
    task.user, task.claimed, task.vacancy = person, False, ""
    turn.touch(task, visit)
    if person and task.status is TaskStatus.PENDING:
        visits.announce(turn, visit, [task])
    incidents.review(turn, visit)
