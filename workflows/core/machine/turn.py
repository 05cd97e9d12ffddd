"""One command's pass over one instance: its inputs, and the events and effects that it gathers."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from workflows.core.errors import Refused
from workflows.core.events import Event, EventType
from workflows.core.expressions import Expression, Path, Unanswerable
from workflows.core.graph import BUILT_INS, Edge, Graph, Node
from workflows.core.i18n import gettext as _
from workflows.core.limits import DEFAULT_LIMITS, Limits
from workflows.core.state import Audience, Person, Scope, State, Status, Task, TaskStatus, Visit
from workflows.core.world import Profile, World


class JobKind(StrEnum):
    # Moves a visit on: a delay that is over, or an OnBreach transition.
    PROCEED = "proceed"
    # Runs an action; an awaited one then moves its visit on.
    ACTION = "action"
    COMPENSATE = "compensate"


class Job(NamedTuple):
    number: int
    kind: JobKind
    node: str
    run_at: datetime
    # Names one pass through the node, and stays the same when the instance is resumed.
    step: int
    variables: dict[str, Any] | None
    # The instance's last assignment at that moment. An End later in the same call clears it.
    assignment: Audience | None


class Access(NamedTuple):
    """Somebody other than a task's holder who sees it: a former holder, or, with `may_act`, an escalation."""

    task: int
    user: Person | None
    role: str
    may_act: bool


class Token(NamedTuple):
    """A transition about to be crossed, with the approvals that travel along it and the guards that chose it."""

    edge: Edge
    scope: Scope
    carried: Sequence[Person] = ()
    guards: list[dict[str, Any]] | None = None


@dataclass(slots=True)
class Turn:
    """`state` and `context` become the new ones. After a raised refusal they are spoilt, and are thrown away."""

    graph: Graph
    state: State
    context: dict[str, Any]
    world: World
    now: datetime
    # None is trusted host code, or the engine itself.
    actor: Profile | None = None
    actor_name: str = ""
    limits: Limits = DEFAULT_LIMITS

    events: list[Event] = field(default_factory=list)
    # The tasks that were made or changed, and who filled those that were filled.
    tasks: dict[int, tuple[Task, Visit]] = field(default_factory=dict)
    filled: dict[int, Person] = field(default_factory=dict)
    accesses: list[Access] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    dropped_jobs: list[int] = field(default_factory=list)
    # How often the context was replaced.
    revision: int = 0
    # A refusal whose turn must still be stored: the record changed, and the request went round again.
    refusal: Refused | None = None

    queue: deque[Token] = field(default_factory=deque)
    outdated: list[Visit] = field(default_factory=list)
    label: str = ""
    comment: str = ""

    def next_number(self) -> int:
        self.state.serial += 1
        return self.state.serial

    def emit(
        self,
        type: EventType,
        node: str = "",
        people: dict[str, Person | None] | None = None,
        content: dict[str, Any] | None = None,
        **facts: Any,
    ) -> None:
        self.events.append(Event(type, node, facts, people, content))

    def become(self, status: Status) -> None:
        self.state.status = status
        self.state.ended_at = None if status is Status.ACTIVE else self.now

    def touch(self, task: Task, visit: Visit) -> None:
        self.tasks[task.number] = task, visit

    def node(self, visit: Visit) -> Node:
        return self.graph.nodes[visit.node]

    def schedule(self, kind: JobKind, node: str, *, at: datetime | None = None, step: int = 0) -> int:
        """Queues a job. An action takes along the values as they are now."""
        number = self.next_number()
        variables = None if kind is JobKind.PROCEED else dict(self.variables)
        self.jobs.append(Job(number, kind, node, at or self.now, step or number, variables, self.state.assignment))
        return number

    @property
    def variables(self) -> "Variables":
        return Variables(self)

    @property
    def manages(self) -> bool:
        return self.actor is None or self.world.may("manage")

    @property
    def by_initiator(self) -> bool:
        initiator = self.state.origin.initiator
        return bool(self.actor and initiator and self.actor.person.id == initiator.id)

    def assignees(self, visits: Sequence[Visit]) -> Audience:
        """Whose turn it is at these visits; when it is nobody's, the instance's last assignment."""
        pending = [task for visit in visits for task in visit.tasks if task.status is TaskStatus.PENDING]
        holders = Audience([t.user for t in pending if t.user], [t.role for t in pending if t.role and not t.user])
        return holders or self.state.assignment or holders

    def holds(self, condition: Expression | None, node: Node) -> bool:
        """For a choice that the engine makes, where a value that is not there must never pass for `false`."""
        try:
            return condition is None or condition.holds(self.variables)
        except Unanswerable as cause:
            raise failure(node, cause) from None

    def read(self, path: Path, node: Node) -> Any:
        try:
            return path.read(self.variables)
        except Unanswerable as cause:
            raise failure(node, cause) from None


def failure(node: Node, cause: object) -> Refused:
    detail = _("The step '{step}' failed, so nothing was changed. {cause}").format(step=node.title, cause=cause)
    return Refused("step_failed", detail, node=node.key)


class Variables(Mapping[str, Any]):
    """The context with the built-ins, as expressions, templates and SQL see it."""

    __slots__ = ("turn",)

    def __init__(self, turn: Turn) -> None:
        self.turn = turn

    def __getitem__(self, key: str) -> Any:
        return self._built_in(key) if key in BUILT_INS else self.turn.context[key]

    def __iter__(self) -> Iterator[str]:
        yield from self.turn.context
        yield from BUILT_INS

    def __len__(self) -> int:
        return len(self.turn.context) + len(BUILT_INS)

    def _built_in(self, key: str) -> Any:
        turn = self.turn
        origin = turn.state.origin
        match key:
            case "EntityId" | "RecordId":
                return origin.entity_id or None
            case "EntityType":
                return origin.entity_type or None
            case "InstanceId":
                return origin.id
            case "InstanceUrl":
                return turn.world.instance_url
            case "FlowStatus":
                return turn.state.flow_status
            case "CompanyId" | "SessionCompanyId":
                return origin.company_id
            case "InitiatorId":
                return origin.initiator and origin.initiator.id
            case "InitiatorName":
                return origin.initiator_name
            case "SessionUserId":
                return turn.actor and turn.actor.person.id
            case "ActorName":
                return turn.actor_name
            case "TransitionLabel":
                return turn.label
            case "Comment":
                return turn.comment
            case "Today":
                return turn.now.astimezone(turn.world.zone).date().isoformat()
            case "Changes":
                return origin.changes
            case "IsRetry":
                return origin.retry is not None
            case "OriginalExecutionId":
                return origin.retry and origin.retry.original
            case "RetriedBy":
                return origin.retry and origin.retry.by
            case "RetriedAt":
                return origin.retry and origin.retry.at.isoformat()
        raise KeyError(key)
