"""The tasks that a person can act on now."""

from functools import lru_cache, reduce
from operator import or_
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat

from workflows.core.errors import Refused
from workflows.core.machine import eligibility, visits
from workflows.core.state import Status, TaskStatus
from workflows.runtime import execution, formats, ids
from workflows.runtime.models import Task, TaskAccess
from workflows.runtime.store.people import user_id
from workflows.runtime.visibility import Standing, standings

MINE, QUEUES, COVER = "mine", "queues", "cover"

ORDER = ("rank_at", "id")


def marked(mark: str) -> Q:
    """Whether the task's instance has this mark, of `formats.bars`, for the task's visit."""
    text = Concat(Value(";"), Cast("visit", TextField()), Value(mark), output_field=TextField())
    return Q(instance__bars__contains=text)


def _free(user: Any) -> Q:
    """The user has no task of their own at the visit, and no rule bars them."""
    return ~marked(formats.barred_mark(user_id(user))) & ~marked(formats.seated_mark(user_id(user)))


def _pending() -> QuerySet[Task]:
    """Statuses are told by exclusion here. The planner would take them for rare among open tasks, and plan badly."""
    return Task.objects.filter(closed_at=None).exclude(status=TaskStatus.WAITING)


def _sources(user: Any, standing: Standing) -> list[tuple[str, Q]]:
    holder = standing.user_id
    named = Q(user=holder) & ~marked(formats.barred_mark(user_id(holder)))
    named &= Q(claimed=False) | Q(role__in=standing.roles)
    # A rule with a Count makes several tasks, of which a holder can fill one. The first stands for all.
    earlier = _pending().filter(
        instance=OuterRef("instance"), visit=OuterRef("visit"), role=OuterRef("role"), user=None, pk__lt=OuterRef("pk")
    )
    queues = [Q(user=None, role=role) & _free(holder) & Q(~Exists(earlier)) for role in standing.roles]
    if standing.covering:
        return [(COVER, source & _free(user)) for source in (named, *queues)]
    up = TaskAccess.objects.filter(Q(role="", user=holder) | Q(role__in=standing.roles), may_act=True)
    escalated = Q(pk__in=up.values("task")) & _free(holder)
    return [(MINE, named), (MINE, escalated), *((QUEUES, queue) for queue in queues)]


@lru_cache(maxsize=1024)
def _built(user: Any, standing: Standing) -> list[tuple[str, QuerySet[Task]]]:
    """Building these takes longer than running them. They hold no rows, and a change of roles is another key."""
    pending = _pending().filter(standing.tasks()).exclude(instance__status=Status.FAILED)
    return [(part, pending.filter(source)) for part, source in _sources(user, standing)]


def parts(user: Any, *, company: int | None = None) -> list[tuple[str, QuerySet[Task]]]:
    """Each of `sources`, with its part. The querysets are shared between calls: narrow them, never iterate them."""
    here = [standing for standing in standings(user) if company in (None, standing.company_id)]
    return [pair for standing in here for pair in _built(user.pk, standing)]


def over_limit(task: Task, user: Any) -> str:
    """Why a stand-in cannot decide this task, or nothing. The queries know no amounts, so it is in their inbox."""
    instance_id, number = ids.split(str(task.pk))
    try:
        turn = execution.look(instance_id, user)
        eligibility.seat(turn, *visits.locate(turn, "", number))
    except Refused as refusal:
        return refusal.detail if refusal.extra.get("rule") == "approval_limit" else ""
    return ""


def sources(user: Any, *, company: int | None = None, part: str = "") -> list[QuerySet[Task]]:
    """The inbox as querysets that an index each answers in `ORDER`. They may overlap, and `part` picks some."""
    return [source.all() for kind, source in parts(user, company=company) if part in ("", kind)]


def tasks(user: Any, *, company: int | None = None, part: str = "") -> QuerySet[Task]:
    """The whole inbox as one queryset. To page through a large one, merge the first rows of each of `sources`."""
    return reduce(or_, sources(user, company=company, part=part), Task.objects.none()).order_by(*ORDER)
