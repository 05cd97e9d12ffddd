"""An instance's journal, as the calls that made it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Union

import msgspec
from msgspec import Struct

from workflows.core import commands
from workflows.core.events import Event, EventType
from workflows.core.graph import Graph
from workflows.core.state import Origin, Person, UserId
from workflows.core.world import Profile


class Fact(Struct):
    """The part of an event that a replay goes by."""

    type: str
    node: str
    to: str = ""
    label: str = ""
    decision: str = ""
    task: int = 0
    role: str = ""
    code: str = ""
    people: dict[str, UserId] = {}


class _Body(Struct):
    at: datetime
    actor: UserId | None
    events: list[Fact]


_Given: Any = Union[  # noqa: UP007 - made from a tuple.
    tuple(kind for kind in vars(commands).values() if isinstance(kind, type) and issubclass(kind, commands.Command))
]


class _Content(Struct):
    command: _Given
    answers: list[tuple[str, Any, msgspec.Raw]]
    events: dict[int, dict[str, Any]]
    roles: frozenset[str] | None = None


_body = msgspec.json.Decoder(_Body).decode
_parts = msgspec.json.Decoder(dict[str, tuple[Any, msgspec.Raw]]).decode
_content = msgspec.json.Decoder(_Content, float_hook=Decimal).decode
_name = msgspec.json.Decoder(str).decode
_ANSWERS: Mapping[str, Any] = {
    question: msgspec.json.Decoder(shape, float_hook=Decimal).decode
    for question, shape in {
        "find": dict[str, Person],
        "profiles": list[Profile],
        "covered": list[Profile],
        "holders": list[UserId],
        "may": bool,
        "read_record": Any,
    }.items()
}


class Call(Struct):
    at: datetime
    actor: Profile | None
    command: commands.Command
    # Each question that the world was asked, with its subject and the answer.
    answers: list[tuple[str, Any, Any]]
    facts: list[Fact]
    # Comments, values and results, by the position of their event.
    contents: dict[int, dict[str, Any]]
    # The entry's personal parts, for usernames.
    parts: dict[str, tuple[Any, msgspec.Raw]]

    def events(self) -> list[Event]:
        """As far as a route and its people need them."""
        return [
            Event(
                EventType(fact.type),
                fact.node,
                {"to": fact.to, "label": fact.label, "role": fact.role, "decision": fact.decision},
                {"user": _person(self.parts, fact.people.get("user"))},
                None,
            )
            for fact in self.facts
        ]

    def content(self, type: EventType) -> dict[str, Any]:
        return next((self.contents.get(n, {}) for n, fact in enumerate(self.facts) if fact.type == type), {})


def read_call(body: str, personal: str) -> Call | None:
    """None when its command or values have been erased."""
    entry, parts = _body(body), _parts(personal)
    try:
        content = _content(parts["content"][1])
        answers = [(q, subject, _ANSWERS[q](answer)) for q, subject, answer in content.answers if q in _ANSWERS]
    except (KeyError, msgspec.ValidationError):
        return None
    person = _person(parts, entry.actor)
    actor = Profile(person, roles=content.roles or frozenset()) if person else None
    return Call(entry.at, actor, content.command, answers, entry.events, content.events, parts)


def _person(parts: Mapping[str, tuple[Any, msgspec.Raw]], key: UserId | None) -> Person | None:
    return None if key is None else Person(key, _name(part[1]) if (part := parts.get(f"user:{key}")) else "")


@dataclass(slots=True)
class Recording:
    origin: Origin
    # The version that the instance is on now. Its keys name the nodes in `calls`, even those from before a migration.
    graph: Graph
    calls: list[Call]
    # Whether it ran to an End on that version alone, and nothing has been erased from it.
    whole: bool = False

    def __post_init__(self) -> None:
        names: dict[str, str] = {}
        for call in reversed(self.calls):
            if isinstance(command := call.command, commands.Migrate):
                gone = {key: to for key, to in command.mapping.items() if key not in self.graph.nodes}
                names |= {key: names.get(to, to) for key, to in gone.items()}
            elif names:
                for fact in call.facts:
                    fact.node, fact.to = names.get(fact.node, fact.node), names.get(fact.to, fact.to)
                if (node := getattr(command, "node", "")) in names:
                    call.command = msgspec.structs.replace(command, node=names[node])
