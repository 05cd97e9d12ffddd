"""What an instance is between two calls. It holds open work only, so it does not grow with history."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any

from msgspec import Struct

UserId = int | str
# The branches that a visit lies in, outermost first.
Scope = tuple[int, ...]


class Status(StrEnum):
    ACTIVE = "Active"
    COMPLETED = "Completed"
    CANCELLED = "Cancelled"
    FAILED = "Failed"


class TaskStatus(StrEnum):
    WAITING = "Waiting"
    PENDING = "Pending"
    APPROVED = "Approved"
    REJECTED = "Rejected"
    COMPLETED = "Completed"
    IGNORED = "Ignored"
    CANCELLED = "Cancelled"


OPEN = frozenset({TaskStatus.WAITING, TaskStatus.PENDING})


class Person(Struct, frozen=True, array_like=True):
    id: UserId
    username: str


class Audience(Struct, omit_defaults=True):
    people: list[Person] = []
    roles: list[str] = []
    addresses: list[str] = []

    def __bool__(self) -> bool:
        return bool(self.people or self.roles or self.addresses)


class Task(Struct, omit_defaults=True):
    """Held by `user`, else by any holder of `role`. With neither it is vacant, and `vacancy` says why."""

    number: int = 0
    status: TaskStatus = TaskStatus.WAITING
    user: Person | None = None
    role: str = ""
    vacancy: str = ""
    # A claim lasts only while its user holds the role. A reassignment does not depend on it.
    claimed: bool = False
    order: int | None = None
    # The task of the manager below, in a line of managers.
    after: int = 0
    # The amount that its holder's approval limit must cover.
    covers: Decimal | None = None
    # Added to the gate by hand: it is needed besides the gate's own votes, and never stands in for one.
    extra: bool = False
    # Holders who passed it on. It remains their one task, or one person could staff a whole gate with friends.
    passed_by: list[UserId] = []
    # Which of the gate's rules made it.
    rule: int | None = None


class Incident(Struct, omit_defaults=True):
    code: str
    message: str
    at: datetime
    task: int = 0


class Visit(Struct, omit_defaults=True):
    number: int
    node: str
    scope: Scope = ()
    tasks: list[Task] = []
    incidents: list[Incident] = []
    # Everyone who has filled a task here, in person or through their cover.
    voters: list[UserId] = []
    # Approvals given here for the values as they now stand, and those brought along from the node before.
    approvers: list[Person] = []
    carried: list[Person] = []
    # When its SLA is breached, or its delay is over.
    due_at: datetime | None = None
    remind_at: datetime | None = None
    breached: bool = False
    escalated: Audience | None = None
    # The background job that will move it on, whether that job's action is already done, and why it gave up.
    job: int = 0
    done: bool = False
    error: str = ""
    # Its job has lapsed, and a new one is due as soon as the request can go on.
    held: bool = False
    # Somebody has reassigned a task or added an approver, which asking the rules again would undo.
    restaffed: bool = False
    # The keys that its votes have given a value.
    settled: list[str] = []

    @property
    def open_tasks(self) -> list[Task]:
        return [task for task in self.tasks if task.status in OPEN]


class Effect(Struct, frozen=True, array_like=True):
    """A step that has acted on an approval, or may have. One that is not `lasting` counts until another gate opens."""

    title: str
    lasting: bool


class Branch(Struct, omit_defaults=True):
    """One taken transition of a Fork. Branches of one pass through the Fork share `fork`."""

    fork: int
    node: str
    edge: int
    scope: Scope
    arrived: bool = False
    approved: bool = False
    effect: Effect | None = None


class Retry(Struct):
    original: str
    by: str
    at: datetime


class Origin(Struct, omit_defaults=True):
    """What is fixed at the start."""

    id: str
    company_id: int
    entity_type: str = ""
    entity_id: str = ""
    initiator: Person | None = None
    initiator_name: str = ""
    # `event:Name` or `cron:…`; empty when somebody started it.
    trigger: str = ""
    changes: Any = None
    retry: Retry | None = None


class State(Struct, omit_defaults=True):
    origin: Origin
    status: Status = Status.ACTIVE
    ended_at: datetime | None = None
    flow_status: str = ""
    # The last number given out. Visits, tasks, branches and jobs all draw from it.
    serial: int = 0
    visits: list[Visit] = []
    branches: dict[int, Branch] = {}
    assignment: Audience | None = None
    # Those whose request this is: the initiator, whoever started it for them, and whoever changed a start field.
    authors: list[UserId] = []
    # Who has approved at each node that takes part in a DistinctFrom, in any round.
    approved_at: dict[str, list[UserId]] = {}
    # A digest of the bound record's values when they were last read.
    record: str = ""
    # The record's status at the start, under its column's name, and the last that this round has written.
    first_status: dict[str, Any] = {}
    status_written: str = ""
    # Whether a gate has let this round pass, and what has been done since that another round would do again.
    approved: bool = False
    effect: Effect | None = None
    # The last such step that has finished or will go on by itself. Unlike `effect`, a lasting one outlives its round.
    finished: Effect | None = None
    # Whether any step may have written or sent anything, with an approval or without.
    acted: bool = False
    # For each key that is no start field: the people whose edits its value comes from.
    editors: dict[str, list[UserId]] = {}
    # The one job that is undoing steps, the events of those it has undone, and whether more have finished meanwhile.
    undoing: int = 0
    undone: list[int] = []
    more_to_undo: bool = False
    retried_as: str = ""
    # Its history may name nodes that its version lacks.
    migrated: bool = False

    @property
    def sla_at(self) -> datetime | None:
        """When the SLA monitor next has something to do here."""
        if self.status is not Status.ACTIVE:
            return None
        moments = [at for v in self.visits for at in (v.remind_at, None if v.breached or v.job else v.due_at) if at]
        return min(moments, default=None)
