"""The XML language, described once. The reader, the XSD and the designer's property rows all derive from this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from workflows.core.errors import STATUS
from workflows.core.graph import By, FieldType, GateType, NodeType, RuleType
from workflows.core.simulation import ActType
from workflows.core.state import Status

NAME_LENGTH = 200


class Kind(StrEnum):
    """What an attribute holds. An empty value is the same as none."""

    TEXT = "text"
    # One line of at most NAME_LENGTH characters.
    NAME = "name"
    # Names, separated by commas.
    NAMES = "names"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    NUMBER = "number"
    CHOICE = "choice"
    EXPRESSION = "expression"
    PATH = "path"
    DURATION = "duration"
    CRON = "cron"
    RECIPIENTS = "recipients"


class Body(StrEnum):
    """What stands between an element's tags."""

    ELEMENTS = "elements"
    SQL = "sql"
    # Shaped by the action type.
    PAYLOAD = "payload"


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Kind
    help: str
    required: bool = False
    choices: tuple[str, ...] = ()
    minimum: int | None = None
    # The values of its element's Type that take it. Empty for all.
    types: tuple[str, ...] = ()


@dataclass(frozen=True)
class Child:
    tag: str
    repeats: bool = False
    # The values of its parent's Type that take it. Empty for all.
    types: tuple[str, ...] = ()


@dataclass(frozen=True)
class Element:
    tag: str
    help: str
    attributes: tuple[Attribute, ...] = ()
    children: tuple[Child, ...] = ()
    body: Body = Body.ELEMENTS
    default_type: str = ""

    @cached_property
    def attribute(self) -> Mapping[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def child(self) -> Mapping[str, Child]:
        return {child.tag: child for child in self.children}


def _choice(name: str, choices: Iterable[str], help: str, required: bool = False) -> Attribute:
    return Attribute(name, Kind.CHOICE, help, required, tuple(choices))


_START, _ACTION, _DELAY = (NodeType.START,), (NodeType.ACTION,), (NodeType.DELAY,)
_SIDES = ("Top", "Right", "Bottom", "Left")
_RULE_VALUE = Attribute(
    "Value", Kind.NAME, "The role or username; @field for FieldValue; for Manager, how many levels up, or @field."
)
_CALENDAR = "The company calendar whose working days and hours are counted."

_ELEMENTS = (
    Element(
        "Workflow",
        "A definition.",
        (
            Attribute("Name", Kind.NAME, "The name by which programs start it.", required=True),
            Attribute("Slug", Kind.NAME, "Its name in addresses. Made from Name by default."),
            Attribute("Label", Kind.NAME, "The name that people see."),
            Attribute("EntityType", Kind.NAME, "The kind of record that it is about."),
            Attribute("Category", Kind.NAME, "The heading under which it is listed."),
            Attribute("AllowConcurrent", Kind.BOOLEAN, "Allows several Active instances for one entity."),
        ),
        (Child("Fields"), Child("Nodes"), Child("Transitions"), Child("Policies"), Child("Scenarios")),
    ),
    Element("Fields", "The context's keys. Without it, any JSON object is accepted.", children=(Child("Field", True),)),
    Element(
        "Field",
        "One value of a request, or one column of a List.",
        (
            Attribute("Name", Kind.NAME, "Its key in the context.", required=True),
            _choice("Type", FieldType, "What it holds. Text by default."),
            Attribute("Label", Kind.TEXT, "Its caption in forms."),
            Attribute("Help", Kind.TEXT, "A hint shown beside it."),
            Attribute("Required", Kind.BOOLEAN, "It may not be left empty."),
            Attribute("Min", Kind.TEXT, "The least number, date or length."),
            Attribute("Max", Kind.TEXT, "The greatest number, date or length."),
            Attribute("Options", Kind.NAMES, "The values to choose from.", True, types=(FieldType.CHOICE,)),
            Attribute("AtStart", Kind.BOOLEAN, "False for a field that a later step fills."),
            Attribute("Check", Kind.EXPRESSION, "A condition that must hold."),
            Attribute("Message", Kind.TEXT, "What to say when Check does not hold."),
        ),
        (Child("Field", True, (FieldType.LIST,)),),
        default_type=FieldType.TEXT,
    ),
    Element("Nodes", "The steps.", children=(Child("Node", True),)),
    Element(
        "Node",
        "One step.",
        (
            Attribute("Key", Kind.NAME, "The unique name by which transitions refer to it.", required=True),
            _choice("Type", NodeType, "What it does.", required=True),
            Attribute("Label", Kind.TEXT, "The name that people see."),
            Attribute("Description", Kind.TEXT, "What the step is for."),
            Attribute("Activity", Kind.NAME, "The URL name of a host's own page for the step."),
            Attribute("StartableBy", Kind.TEXT, "Everyone, or Role:A, Role:B.", types=_START),
            Attribute("ActionType", Kind.NAME, "The action to run.", required=True, types=_ACTION),
            Attribute("SaveAs", Kind.NAME, "The context key that keeps the action's result.", types=_ACTION),
            Attribute("Duration", Kind.DURATION, "How long to wait.", types=_DELAY),
            Attribute("Until", Kind.PATH, "The date or time to wait for, such as @hireDate.", types=_DELAY),
            Attribute("Offset", Kind.DURATION, "Added to Until; -P3D is three days before.", types=_DELAY),
            Attribute("Calendar", Kind.NAME, _CALENDAR, types=_DELAY),
            Attribute("X", Kind.NUMBER, "Its left edge on the canvas."),
            Attribute("Y", Kind.NUMBER, "Its top edge on the canvas."),
            Attribute("Width", Kind.NUMBER, "Its width on the canvas."),
            Attribute("Height", Kind.NUMBER, "Its height on the canvas."),
        ),
        (
            Child("Binding", types=_START),
            Child("Trigger", True, _START),
            Child("Assignment", types=(NodeType.STANDARD,)),
            Child("ApprovalConfig", types=(NodeType.APPROVAL,)),
            Child("Sla", types=(NodeType.STANDARD, NodeType.APPROVAL)),
            Child("Payload", types=_ACTION),
            Child("Compensate", types=_ACTION),
        ),
    ),
    Element(
        "Binding",
        "The business record that follows the workflow's status.",
        (
            Attribute("Table", Kind.NAME, "Its table, as name or schema.name."),
            Attribute("PrimaryKey", Kind.NAME, "The table's column that holds the entity id. id by default."),
            Attribute("StatusColumn", Kind.NAME, "The table's column that takes the status."),
            Attribute("TenantColumn", Kind.NAME, "The table's column that holds the company's id."),
            Attribute("Model", Kind.NAME, "Its Django model, as app_label.Model, in place of Table."),
            Attribute("StatusField", Kind.NAME, "The model's field that takes the status."),
            Attribute("TenantField", Kind.NAME, "The model's field that holds the company's id."),
            Attribute("CancelStatus", Kind.NAME, "The status that the record gets when its request is cancelled."),
            Attribute("Shared", Kind.BOOLEAN, "The records belong to no one company."),
            Attribute("Fields", Kind.NAMES, "The start fields that are read from the record."),
        ),
    ),
    Element(
        "Trigger",
        "Starts the workflow on an event or a schedule.",
        (
            Attribute("Event", Kind.NAME, "The event's name."),
            Attribute("When", Kind.EXPRESSION, "A condition on the event's data."),
            Attribute("Cron", Kind.CRON, "A five-field cron schedule, in place of Event."),
        ),
    ),
    Element(
        "Assignment",
        "Who does a Standard step. Without it, the last assignment stands.",
        (_choice("Type", RuleType, "How the person is found.", required=True), _RULE_VALUE),
    ),
    Element(
        "ApprovalConfig",
        "The gate: who is asked, and when it closes.",
        (
            _choice("Type", GateType, "When the gate closes. Sequential by default."),
            Attribute("OnApprove", Kind.TEXT, "The transition taken on approval. Approve by default."),
            Attribute("OnReject", Kind.TEXT, "The transition taken on rejection. Reject by default."),
            Attribute("Required", Kind.INTEGER, "The approvals needed.", True, minimum=1, types=(GateType.QUORUM,)),
            Attribute("AllowSelfApproval", Kind.BOOLEAN, "Lets the initiator approve."),
            Attribute("DistinctFrom", Kind.NAMES, "Approval nodes that may share no approver with this one."),
            Attribute("SkipIfApproved", Kind.BOOLEAN, "Carries over a person's approval from the node just before."),
            Attribute("SkipWhenEmpty", Kind.BOOLEAN, "Passes the gate when every When is false."),
        ),
        (Child("Approver", True),),
        default_type=GateType.SEQUENTIAL,
    ),
    Element(
        "Approver",
        "A rule that finds an approver.",
        (
            _choice("Type", (t for t in RuleType if t != RuleType.INITIATOR), "How the person is found.", True),
            _RULE_VALUE,
            Attribute("Order", Kind.INTEGER, "Lower numbers are asked first, equal ones together."),
            Attribute("When", Kind.EXPRESSION, "The rule is left out unless this holds."),
            Attribute("Count", Kind.INTEGER, "How many holders are asked.", minimum=1, types=(RuleType.ROLE,)),
            Attribute("UpTo", Kind.PATH, "Climbs until a limit covers this amount.", types=(RuleType.MANAGER,)),
            Attribute("Fallback", Kind.RECIPIENTS, "Who is tried, in order, when the rule finds nobody."),
        ),
    ),
    Element(
        "Sla",
        "A deadline for the step.",
        (
            Attribute("Duration", Kind.DURATION, "The time allowed.", required=True),
            Attribute("Calendar", Kind.NAME, _CALENDAR),
            Attribute("RemindAfter", Kind.DURATION, "The time until the first reminder."),
            Attribute("RemindEvery", Kind.DURATION, "The time between reminders."),
            Attribute("EscalateTo", Kind.RECIPIENTS, "Who may also act once it is overdue."),
            Attribute("OnBreach", Kind.TEXT, "The transition taken once it is overdue."),
        ),
    ),
    Element("Payload", "The action's input, whose shape depends on ActionType.", body=Body.PAYLOAD),
    Element(
        "Compensate",
        "The action that undoes this one when the instance is cancelled.",
        (Attribute("ActionType", Kind.NAME, "The action to run.", required=True),),
        (Child("Payload"),),
    ),
    Element("Transitions", "The ways between the steps.", children=(Child("Transition", True),)),
    Element(
        "Transition",
        "A way from one node to another.",
        (
            Attribute("From", Kind.NAME, "The key of the node that it leaves.", required=True),
            Attribute("To", Kind.NAME, "The key of the node that it enters.", required=True),
            Attribute("Label", Kind.NAME, "Its name, and its button's text. To by default."),
            Attribute("Order", Kind.INTEGER, "Lower numbers are tried first. 0 by default."),
            Attribute("Expression", Kind.EXPRESSION, "The guard: it can be taken only when this holds."),
            Attribute("RequireComment", Kind.BOOLEAN, "The person must say why."),
            Attribute("FlowStatus", Kind.NAME, "The instance's new status. Empty keeps the last one."),
            Attribute("EntityStatus", Kind.NAME, "What is written to the bound record. FlowStatus by default."),
            Attribute("Edits", Kind.NAMES, "The context keys that a person may set with it."),
            _choice("By", By, "Who takes it. Assignee by default."),
            Attribute("LabelX", Kind.NUMBER, "Its label's horizontal position on the canvas."),
            Attribute("LabelY", Kind.NUMBER, "Its label's vertical position on the canvas."),
            _choice("FromSide", _SIDES, "The side of the node at which its line starts."),
            _choice("ToSide", _SIDES, "The side of the node at which its line ends."),
        ),
        (Child("Sql"),),
    ),
    Element("Sql", "SQL that runs when the transition is taken, with bound @Name parameters.", body=Body.SQL),
    Element("Policies", "What must be true of every run.", children=(Child("Policy", True),)),
    Element(
        "Policy",
        "The approvals that a run must have had when it arrives at a node.",
        (
            Attribute("Name", Kind.NAME, "The rule, in words.", required=True),
            Attribute("When", Kind.EXPRESSION, "The runs to which it applies. All by default."),
            Attribute("Reaching", Kind.NAME, "The key of the node.", required=True),
            Attribute("Requires", Kind.NAMES, "The Approval nodes that must have been passed."),
            Attribute("MinApprovers", Kind.INTEGER, "How many different people must have approved.", minimum=1),
        ),
    ),
    Element(
        "Scenarios", "Tests of the definition. One that fails blocks publishing.", children=(Child("Scenario", True),)
    ),
    Element(
        "Scenario",
        "A simulated run, and what must come of it.",
        (
            Attribute("Name", Kind.NAME, "What it shows.", required=True),
            Attribute("Context", Kind.TEXT, "The values at the start, as a JSON object."),
            Attribute("Initiator", Kind.NAME, "Who starts it. The first Person by default."),
            Attribute("EntityId", Kind.NAME, "The id of the record that it is about."),
            Attribute("At", Kind.NAME, "When it starts, with an offset from UTC. 2027-01-04T09:00:00Z by default."),
            Attribute("Path", Kind.TEXT, "The keys of the nodes that it must enter, in order, separated by commas."),
            Attribute("Open", Kind.TEXT, "The keys of the nodes at which it must wait in the end."),
            _choice("Status", (Status.ACTIVE, Status.COMPLETED, Status.CANCELLED), "The status that it must end with."),
            Attribute("FlowStatus", Kind.NAME, "The FlowStatus that it must end with."),
            _choice("Refused", STATUS, "The code with which its start must be refused."),
        ),
        (Child("Person", True), Child("Result", True), Child("Act", True)),
    ),
    Element(
        "Person",
        "Somebody in a scenario. Without any, everybody exists, has a manager, and every role has holders.",
        (
            Attribute("Name", Kind.NAME, "Their username.", required=True),
            Attribute("Roles", Kind.NAMES, "The roles that they hold."),
            Attribute("Manager", Kind.NAME, "The Person who is their manager."),
            Attribute("Limit", Kind.NUMBER, "Their approval limit."),
            Attribute("Active", Kind.BOOLEAN, "False for somebody who has left."),
        ),
    ),
    Element(
        "Result",
        "What an action returns in a scenario, where none is run.",
        (
            Attribute("Node", Kind.NAME, "The key of the Action node.", required=True),
            Attribute("Value", Kind.TEXT, "The result, as JSON."),
        ),
    ),
    Element(
        "Act",
        "One thing that happens in a scenario.",
        (
            _choice("Type", ActType, "What is done.", required=True),
            Attribute("Node", Kind.NAME, "Where. Needed when several nodes are open."),
            Attribute("By", Kind.NAME, "Who does it. The first person who may, by default."),
            Attribute("Label", Kind.NAME, "The transition's name.", required=True, types=(ActType.TRANSITION,)),
            Attribute("To", Kind.NAME, "Who gets the task.", True, types=(ActType.REASSIGN, ActType.ADD_APPROVER)),
            Attribute("Duration", Kind.DURATION, "How long. Until the next timer by default.", types=(ActType.WAIT,)),
            Attribute("Comment", Kind.TEXT, "What the person writes."),
            Attribute("Data", Kind.TEXT, "The values that they set, as a JSON object."),
            _choice("Refused", STATUS, "The code with which it must be refused."),
        ),
    ),
)

ELEMENTS: Mapping[str, Element] = {element.tag: element for element in _ELEMENTS}
ROOT = ELEMENTS["Workflow"]
