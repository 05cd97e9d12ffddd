"""The action registry: the code behind each `ActionType`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from workflows import conf
from workflows.core import actions, audience, recipients, templates
from workflows.core.actions import ActionType, Mode, Payload
from workflows.core.graph import Recipient
from workflows.core.state import Audience, Origin
from workflows.core.templates import Escape
from workflows.core.world import People

F = TypeVar("F", bound=Callable[["ActionCall"], Any])


class Skipped(Exception):
    """A background action had nothing to do. The reason is recorded, and the flow goes on."""


@dataclass(slots=True, kw_only=True)
class ActionCall:
    """What an action's function is given. What it returns is recorded, and kept in the context under `SaveAs`."""

    payload: Payload
    # The context and the built-ins, as they were when the flow reached the node.
    variables: Mapping[str, Any]
    origin: Origin
    node: str
    wants_result: bool
    directory: People
    assignees: Audience
    # For a background action: an id that is the same on every try, and which try this is.
    id: str = ""
    attempt: int = 1
    # What the function puts here is recorded as the step's input, also when it fails. Never a secret.
    input: dict[str, Any] = field(default_factory=dict)

    def render(self, template: str, escape: Escape = Escape.TEXT) -> str:
        return templates.parse(template).render(self.variables, escape, conf.limits().rendered_bytes)

    def audience(self, tokens: str) -> tuple[Audience, list[str]]:
        """Whom a list of recipient tokens means, and the tokens that, once rendered, were not tokens at all."""
        found: list[Recipient] = []
        bad = []
        for token in self.render(tokens, Escape.ADDRESS).replace(";", ",").split(","):
            try:
                found += recipients.parse(token)
            except ValueError:
                bad.append(token.strip())
        meant = audience.resolve(
            found,
            variables=self.variables,
            initiator=self.origin.initiator,
            assignees=self.assignees,
            directory=self.directory,
        )
        return meant, bad


functions: dict[str, Callable[[ActionCall], Any]] = {}


def register(action_type: ActionType, *, lane: str = "actions", tries: int = 8) -> Callable[[F], F]:
    """Makes a function the code of an action type. `lane` and `tries` apply to one that runs in the background."""

    def decorate(function: F) -> F:
        functions[actions.declare(action_type).name] = function
        if action_type.mode is not Mode.INLINE:
            from workflows.runtime import steps  # It needs the write path, which needs this registry.

            steps.serve(action_type, lane, tries)
        return function

    return decorate
