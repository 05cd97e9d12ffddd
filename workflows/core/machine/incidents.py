"""Sees to it that an instance never waits unseen: whatever nobody can do is an incident until somebody can."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from workflows.core.events import EventType
from workflows.core.i18n import gettext as _
from workflows.core.machine import eligibility
from workflows.core.machine.turn import Turn
from workflows.core.state import Incident, Task, Visit

NO_APPROVER = "nobody_eligible"
TOO_FEW = "too_few_tasks"
BLOCKED = "step_blocked"
NO_CALENDAR = "no_calendar"
RECORD_CHANGED = "record_changed"
RECORD_UNUSABLE = "record_unusable"
OF_RECORD = RECORD_CHANGED, RECORD_UNUSABLE


def raise_(turn: Turn, visit: Visit, code: str, message: str, task: int = 0, **content: Any) -> None:
    visit.incidents.append(Incident(code, message, turn.now, task))
    turn.emit(EventType.INCIDENT_RAISED, visit.node, content={"message": message, **content}, code=code, task=task)


def clear(turn: Turn, visit: Visit, incidents: Iterable[Incident]) -> None:
    for incident in list(incidents):
        visit.incidents.remove(incident)
        turn.emit(EventType.INCIDENT_CLEARED, visit.node, code=incident.code, task=incident.task)


def missing_tasks(turn: Turn, visit: Visit) -> int:
    """How many more tasks a gate needs before it could ever approve."""
    gate = turn.node(visit).gate
    return max(0, max(gate.required, 1) - sum(not task.extra for task in visit.tasks)) if gate else 0


def review(turn: Turn, visit: Visit, doubtful: Iterable[Task] = ()) -> None:
    """Raises and clears the visit's staffing incidents. The accounts of `doubtful` tasks are looked up again."""
    problems = _problems(turn, visit, list(doubtful))
    if missing := missing_tasks(turn, visit):
        why = _("This step needs {count} more approvers.") if visit.tasks else _("No approver rule applies here.")
        problems[TOO_FEW, 0] = why.format(count=missing)
    if visit.incidents:
        staffing = [incident for incident in visit.incidents if incident.code in (NO_APPROVER, TOO_FEW)]
        clear(turn, visit, [i for i in staffing if problems.pop((i.code, i.task), None) is None])
    for (code, task), message in problems.items():
        raise_(turn, visit, code, message, task)


def _problems(turn: Turn, visit: Visit, doubtful: list[Task]) -> dict[tuple[str, int], str]:
    bars = eligibility.barred(turn.state, visit, turn.node(visit).gate)
    tasks = visit.open_tasks
    if visit.incidents:
        troubled = {incident.task for incident in visit.incidents}
        doubtful += [task for task in tasks if task.number in troubled]
    gone = _gone(turn, doubtful)
    problems = {}
    queued = []
    for task in tasks:
        if task.claimed and task.user and (task.number in gone or task.user.id in bars):
            turn.emit(EventType.RELEASED, visit.node, {"user": task.user}, task=task.number, role=task.role)
            task.user, task.claimed = None, False
            turn.touch(task, visit)
        if task.user is None and task.role:
            queued.append(task)
        elif task.user is None:
            problems[NO_APPROVER, task.number] = task.vacancy
        elif task.number in gone:
            why = _("{user} is no longer an active user of this company.").format(user=task.user.username)
            problems[NO_APPROVER, task.number] = why
        elif bar := bars.get(task.user.id):
            problems[NO_APPROVER, task.number] = eligibility.describe(bar, task.user.username)
    if queued:
        taken = eligibility.seated(visit).union(bars)
        free = {
            role: sum(user not in taken for user in turn.world.holders(role, len(taken) + count))
            for role, count in Counter(task.role for task in queued).items()
        }
        for task in queued:
            free[task.role] -= 1
            if free[task.role] < 0:
                why = _("Nobody who holds the role {role} is left to take this task.").format(role=task.role)
                problems[NO_APPROVER, task.number] = why
    return problems


def _gone(turn: Turn, tasks: list[Task]) -> set[int]:
    """The tasks whose user has left, or has lost the role by which they claimed it."""
    held = [(task, task.user.id) for task in tasks if task.user]
    if not held:
        return set()
    profiles = turn.world.profiles({user for _task, user in held})
    return {
        task.number
        for task, user in held
        if not (profile := profiles.get(user))
        or not profile.active
        or (task.claimed and task.role not in profile.roles)
    }
