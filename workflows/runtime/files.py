"""Gives an instance the files that enter its context."""

from collections.abc import Callable, Mapping
from typing import Any

from workflows.attachments import claims
from workflows.core.commands import Command, Start
from workflows.core.graph import FieldType, Graph
from workflows.core.machine import Turn
from workflows.core.state import Origin


def attach(
    graph: Graph, origin: Origin, values: Mapping[str, Any], user: Any, protect: Callable[[], None] = lambda: None
) -> None:
    if files := claims.values_of(FieldType.FILE, graph.fields, values):
        protect()
        claims.attach(files, instance_id=origin.id, company_id=origin.company_id, user=user)


def attach_new(turn: Turn, command: Command, user: Any, protect: Callable[[], None]) -> None:
    """A caller can give only their own files, and a bound record any of the company's.

    An id that SetVariables makes from text gives nothing: the requester may have typed that text.
    """
    graph, origin = turn.graph, turn.state.origin
    if not (turn.revision and graph.fields):
        return
    bound = graph.binding.fields if graph.binding else ()
    if isinstance(command, Start):
        given = [key for key in command.context or () if key not in bound]
        user = None if command.authorised else user
    else:
        given = getattr(command, "data", None) or []
    for keys, giver in ((given, user), (bound, None)):
        attach(graph, origin, {key: turn.context.get(key) for key in keys}, giver, protect)
