"""Three months of requests, made through the engine with the clock set back."""

import heapq
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any
from unittest import mock

from django.utils import timezone

from workflows import engine
from workflows.core.commands import Tick
from workflows.runtime import execution

_REQUESTS = 140
_DEPARTMENTS = ("Engineering", "Sales", "Operations")
_GOODS = {
    "Standing desk": 850,
    "Laptop": 2200,
    "Conference tickets": 1600,
    "Monitors": 700,
    "Design licences": 4200,
    "Team offsite": 7500,
    "Trade fair stand": 26_000,
    "Safety training": 1300,
}
_ROLES = {
    "Finance": "finance",
    "Directors": "director",
    "Legal": "legal",
    "Security": "security",
    "Facilities": "bob",
    "HR": "carol",
}
_ODDS = {"Approve": 20, "Done": 20, "Resubmit": 10, "Send back": 2, "Reject": 2, "Withdraw": 2}
_COMMENTS = {"Reject": "There is no budget for this in this quarter.", "Send back": "Please add a second quote."}


@contextmanager
def _at(moment: datetime) -> Iterator[None]:
    with (
        mock.patch.object(timezone, "now", lambda: moment),
        mock.patch("time.time_ns", lambda: int(moment.timestamp() * 1e9)),
    ):
        yield


def _request(rng: random.Random, now: datetime) -> tuple[str, dict[str, Any]]:
    goods, first = rng.choice(list(_GOODS)), now.date() + timedelta(days=rng.randint(10, 60))
    department, letter = rng.choice(_DEPARTMENTS), rng.choice("ABCDEFGH")
    last = first + timedelta(days=rng.randint(0, 12))
    requests: dict[str, dict[str, Any]] = {
        "PurchaseApproval": {
            "title": goods,
            "amount": _GOODS[goods] + 10 * rng.randint(0, 40),
            "department": department,
        },
        "Leave": {"kind": rng.choices(("Holiday", "Unpaid", "Parental"), (6, 1, 1))[0], "first": first, "last": last},
        "ContractReview": {"party": f"Supplier {letter}", "value": 1000 * rng.randint(5, 90)},
        "Onboarding": {
            "name": f"Colleague {letter}",
            "department": department,
            "first": now.date() + timedelta(days=6),
        },
    }
    return rng.choices(list(requests.items()), (6, 3, 1, 1))[0]


def _act(rng: random.Random, instance_id: str, people: Mapping[str, Any]) -> engine.Snapshot:
    run = execution.apply(instance_id, Tick())
    task = rng.choice([task for task in run.open_tasks if task.status == "Pending"])
    user = people[task.user or _ROLES[task.role or ""]]
    options = engine.choices(task=task.id, instance=run.id, user=user)
    (choice,) = rng.choices(options, [_ODDS.get(option.label, 0) for option in options])
    comment = _COMMENTS.get(choice.label, "")
    if choice.decision:
        return engine.decide(task=task.id, decision=choice.decision, comment=comment, user=user)
    return engine.transition(run.id, choice.label, task=task.id, comment=comment, user=user)


def make(people: Mapping[str, Any]) -> None:
    rng, now = random.Random(1), timezone.now()
    # More of them lie in the last days, so that every inbox holds something.
    agenda = sorted((now - timedelta(days=90 * rng.random() ** 1.8, minutes=5), "") for _ in range(_REQUESTS))
    while agenda and agenda[0][0] < now:
        moment, instance_id = heapq.heappop(agenda)
        with _at(moment):
            if instance_id:
                run = _act(rng, instance_id, people)
            else:
                workflow, context = _request(rng, moment)
                run = engine.start(workflow, context=context, user=people[rng.choice(["alice", "alice", "bob"])])
        if run.open_tasks:
            heapq.heappush(agenda, (moment + timedelta(hours=rng.lognormvariate(3, 0.9)), run.id))
