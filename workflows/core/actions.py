"""Action types as the language sees them: their names, the shape of their `<Payload>`, and when they run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class Payload:
    """A `<Payload>`, or an element inside one. Text and attribute values are stripped."""

    tag: str = "Payload"
    text: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    children: tuple[Payload, ...] = ()
    line: int = 0

    def all(self, tag: str) -> list[Payload]:
        return [child for child in self.children if child.tag == tag]

    def get(self, tag: str, default: str = "") -> str:
        """The text of the first child of this name."""
        return next((child.text for child in self.children if child.tag == tag), default)


class Mode(StrEnum):
    # Inside the call's transaction and under the instance's lock: database work only.
    INLINE = "inline"
    # In a worker, after commit. The flow moves on at once, so there is no result to save.
    QUEUED = "queued"
    # In a worker, after commit. The flow waits for the result.
    AWAITED = "awaited"


class Content(StrEnum):
    """What a text in a payload is, which decides how it is checked at publish."""

    NONE = "none"
    TEXT = "text"
    TEMPLATE = "template"
    # Recipient tokens, any of which may be a template.
    RECIPIENTS = "recipients"
    SQL = "sql"
    # `@path`, or else literal text.
    VALUE = "value"
    # The name of a context key that the action sets.
    KEY = "key"


@dataclass(frozen=True, slots=True)
class Part:
    """A child element of a payload. Its attributes are all required."""

    tag: str
    content: Content = Content.TEMPLATE
    help: str = ""
    required: bool = False
    repeats: bool = False
    attributes: Mapping[str, Content] = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionType:
    name: str
    help: str = ""
    mode: Mode = Mode.INLINE
    # The payload's own text.
    content: Content = Content.NONE
    # None accepts any children.
    parts: tuple[Part, ...] | None = ()
    # Further publish checks: each (element, message) that it yields is an error.
    check: Callable[[Payload], Iterable[tuple[Payload, str]]] | None = None


_types: dict[str, ActionType] = {}


def declare(action_type: ActionType) -> ActionType:
    _types[action_type.name.casefold()] = action_type
    return action_type


def find(name: str) -> ActionType | None:
    return _types.get(name.casefold())


def declared() -> list[ActionType]:
    return list(_types.values())


_TO = Part("To", Content.RECIPIENTS, "Who gets it.", required=True)

EXECUTE_SQL = declare(
    ActionType(name="ExecuteSql", help="Runs SQL with bound @Name parameters.", content=Content.SQL),
)
LOOKUP = declare(
    ActionType(
        name="Lookup",
        help="Finds a row in one of the company's lookup tables.",
        parts=(
            Part("Table", Content.TEXT, "The table's name.", required=True),
            Part(
                "Match",
                Content.NONE,
                "A column and the value that it must hold. A list gives one row for each of its values.",
                required=True,
                repeats=True,
                attributes={"Column": Content.TEXT, "Value": Content.VALUE},
            ),
        ),
    )
)
SET_VARIABLES = declare(
    ActionType(
        name="SetVariables",
        help="Sets context values from templates.",
        parts=(
            Part(
                "Set",
                Content.NONE,
                "A context key and the template of its value.",
                required=True,
                repeats=True,
                attributes={"Name": Content.KEY, "Value": Content.TEMPLATE},
            ),
        ),
    )
)
APP_NOTIFICATION = declare(
    ActionType(
        name="AppNotification",
        help="Shows a message under the bell.",
        mode=Mode.QUEUED,
        parts=(_TO, Part("Message", help="The text.", required=True)),
    )
)
SEND_EMAIL = declare(
    ActionType(
        name="SendEmail",
        help="Sends an e-mail.",
        mode=Mode.QUEUED,
        parts=(
            _TO,
            Part("CC", Content.RECIPIENTS, "Who gets a copy."),
            Part("Subject", help="One line.", required=True),
            Part("MailBody", help="HTML or plain text.", required=True),
        ),
    )
)
WEBHOOK = declare(
    ActionType(
        name="Webhook",
        help="Calls a URL and waits for its reply.",
        mode=Mode.AWAITED,
        parts=(
            Part("Url", help="Where to call.", required=True),
            Part("Method", Content.TEXT, "GET, POST, PUT, PATCH or DELETE. POST by default."),
            Part("Header", help="A request header.", repeats=True, attributes={"Name": Content.TEXT}),
            Part("Body", help="The request's body."),
            Part("Connection", Content.TEXT, "Stored credentials, by name."),
        ),
    )
)
