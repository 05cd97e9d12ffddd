"""A definition, compiled: what the parser produces and `step` walks. It is shared between threads and never changed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workflows.core.actions import Payload
    from workflows.core.calendars import Duration
    from workflows.core.expressions import Expression, Path

BUILT_INS = frozenset(
    {
        "InstanceId",
        "EntityType",
        "EntityId",
        "RecordId",
        "FlowStatus",
        "CompanyId",
        "InitiatorId",
        "SessionUserId",
        "SessionCompanyId",
        "TransitionLabel",
        "Comment",
        "Today",
        "InitiatorName",
        "ActorName",
        "InstanceUrl",
        "IsRetry",
        "OriginalExecutionId",
        "RetriedBy",
        "RetriedAt",
        "Changes",
    }
)


_FOLDED_BUILT_INS = frozenset(name.casefold() for name in BUILT_INS)


def is_built_in(name: str) -> bool:
    return name.casefold() in _FOLDED_BUILT_INS


class FieldType(StrEnum):
    TEXT = "Text"
    LONG_TEXT = "LongText"
    INTEGER = "Integer"
    DECIMAL = "Decimal"
    BOOLEAN = "Boolean"
    DATE = "Date"
    DATE_TIME = "DateTime"
    CHOICE = "Choice"
    EMAIL = "Email"
    USER = "User"
    FILE = "File"
    JSON = "Json"
    LIST = "List"


NUMERIC = (FieldType.INTEGER, FieldType.DECIMAL)
DATED = (FieldType.DATE, FieldType.DATE_TIME)


class NodeType(StrEnum):
    START = "Start"
    STANDARD = "Standard"
    APPROVAL = "Approval"
    DECISION = "Decision"
    ACTION = "Action"
    DELAY = "Delay"
    FORK = "Fork"
    JOIN = "Join"
    END = "End"


class GateType(StrEnum):
    ANY = "Any"
    SEQUENTIAL = "Sequential"
    PARALLEL = "Parallel"
    QUORUM = "Quorum"


class RuleType(StrEnum):
    ROLE = "Role"
    USER = "User"
    FIELD_VALUE = "FieldValue"
    MANAGER = "Manager"
    INITIATOR = "Initiator"


class By(StrEnum):
    ASSIGNEE = "Assignee"
    INITIATOR = "Initiator"
    SYSTEM = "System"


class RecipientType(StrEnum):
    ROLE = "Role"
    USER = "User"
    INITIATOR = "Initiator"
    MANAGER = "Manager"
    ASSIGNEE = "Assignee"
    ASSIGNEE_MANAGER = "AssigneeManager"
    VARIABLE = "Variable"
    ADDRESS = "Address"


@dataclass(frozen=True, slots=True)
class Recipient:
    """One recipient token. `value` is the role's or user's name or the address; a variable has its `path`."""

    type: RecipientType
    value: str = ""
    path: Path | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Field:
    name: str
    type: FieldType = FieldType.TEXT
    label: str = ""
    help: str = ""
    required: bool = False
    # Bounds on a number (Decimal), on a date or time (ISO text), or on the length of a text or list (Decimal).
    min: Any = None
    max: Any = None
    options: tuple[str, ...] = ()
    at_start: bool = True
    check: Expression | None = None
    message: str = ""
    # The columns of a List's row.
    fields: Mapping[str, Field] = field(default_factory=dict)
    line: int = 0

    @property
    def title(self) -> str:
        return self.label or self.name


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """An `<Approver>` or an `<Assignment>`."""

    type: RuleType
    value: str = ""
    # Set for FieldValue, and for Manager when the value names a user (`@employee`).
    path: Path | None = None
    # For Manager: 1 is the manager, 2 the manager's manager.
    level: int = 1
    order: int | None = None
    when: Expression | None = None
    count: int = 1
    up_to: Path | None = None
    fallback: tuple[Recipient, ...] = ()
    line: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Gate:
    type: GateType = GateType.SEQUENTIAL
    rules: tuple[Rule, ...] = ()
    # Each equals the `name` of one or more edges that leave the node, letter for letter.
    on_approve: str = "Approve"
    on_reject: str = "Reject"
    required: int = 0
    allow_self_approval: bool = False
    # Symmetric: holds the nodes that this one names and the nodes that name this one.
    distinct_from: frozenset[str] = frozenset()
    skip_if_approved: bool = False
    skip_when_empty: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Sla:
    duration: Duration
    calendar: str = ""
    remind_after: Duration | None = None
    remind_every: Duration | None = None
    escalate_to: tuple[Recipient, ...] = ()
    # Empty, or the `name` of an edge that leaves the node, letter for letter.
    on_breach: str = ""
    line: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Delay:
    duration: Duration | None = None
    until: Path | None = None
    offset: Duration | None = None
    calendar: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Action:
    """An Action node's work, or its `<Compensate>`. `type` is spelled as it was registered."""

    type: str
    payload: Payload
    save_as: str = ""
    line: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Binding:
    """The bound record. Either `table` or `model` is set; `status` and `tenant` are its columns or fields."""

    table: str = ""
    model: str = ""
    primary_key: str = "id"
    status: str = ""
    cancel_status: str = ""
    tenant: str = ""
    shared: bool = False
    fields: tuple[str, ...] = ()
    line: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Trigger:
    event: str = ""
    when: Expression | None = None
    cron: str = ""
    line: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    name: str
    when: Expression | None = None
    reaching: str = ""
    requires: tuple[str, ...] = ()
    min_approvers: int = 0
    line: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Edge:
    source: str
    target: str
    label: str = ""
    guard: Expression | None = None
    require_comment: bool = False
    flow_status: str = ""
    entity_status: str = ""
    edits: tuple[str, ...] = ()
    by: By = By.ASSIGNEE
    sql: str = ""
    # How many Fork regions it leaves, innermost first, other than by entering their own Join.
    exits: int = 0
    line: int = 0

    @property
    def name(self) -> str:
        return self.label or self.target


@dataclass(frozen=True, slots=True, kw_only=True)
class Node:
    key: str
    type: NodeType
    label: str = ""
    description: str = ""
    activity: str = ""
    # In the order in which they are tried: by Order, then as written. At a Decision the guard-less one is last.
    edges: tuple[Edge, ...] = ()
    assignment: Rule | None = None
    gate: Gate | None = None
    sla: Sla | None = None
    delay: Delay | None = None
    action: Action | None = None
    compensate: Action | None = None
    line: int = 0

    @property
    def title(self) -> str:
        return self.label or self.key

    @property
    def rules(self) -> tuple[Rule, ...]:
        """All that name people here: its approvers, or its assignment."""
        return (*(self.gate.rules if self.gate else ()), *filter(None, [self.assignment]))

    def approves(self, edge: Edge) -> bool:
        """Whether its gate takes this transition on approval."""
        return self.gate is not None and edge.name == self.gate.on_approve

    def is_vote(self, edge: Edge) -> bool:
        return self.gate is not None and edge.name in (self.gate.on_approve, self.gate.on_reject)


@dataclass(frozen=True, slots=True, kw_only=True)
class Graph:
    name: str
    slug: str = ""
    label: str = ""
    entity_type: str = ""
    category: str = ""
    allow_concurrent: bool = False
    # None without `<Fields>`: the context is then any JSON object.
    fields: Mapping[str, Field] | None = None
    nodes: Mapping[str, Node]
    start: str
    startable_by_everyone: bool = False
    startable_by_roles: frozenset[str] = frozenset()
    binding: Binding | None = None
    triggers: tuple[Trigger, ...] = ()
    policies: tuple[Policy, ...] = ()
    # The SaveAs keys, which no caller may supply.
    saved_keys: frozenset[str] = frozenset()
    # Whether it has a binding, a `<Sql>` or an ExecuteSql action (as a Compensate too).
    touches_data: bool = False

    @property
    def title(self) -> str:
        return self.label or self.name

    def is_start_field(self, key: str) -> bool:
        if self.fields is None:
            return key not in self.saved_keys
        return key in self.fields and self.fields[key].at_start
