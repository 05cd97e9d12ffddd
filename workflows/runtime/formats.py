"""How an instance's state is spelled in its row."""

from decimal import Decimal

import msgspec

from workflows.core import jsontext
from workflows.core.graph import Graph
from workflows.core.machine import eligibility
from workflows.core.state import State, UserId

FORMAT = 1

_decode = msgspec.json.Decoder(tuple[int, State], float_hook=Decimal).decode


def dump_state(state: State) -> str:
    return jsontext.dumps((FORMAT, state))


def load_state(text: str) -> State:
    number, state = _decode(text)
    if number != FORMAT:
        raise RuntimeError(f"This instance is stored in format {number}, which needs a newer Signoff.")
    return state


def barred_mark(user: UserId) -> str:
    """After a visit's number: this person can fill no task there."""
    return f":{user};"


def seated_mark(user: UserId) -> str:
    """After a visit's number: this person has a task of their own there, and takes no other."""
    return f"+{user};"


def bars(graph: Graph, state: State) -> str:
    """Text such as `;3:12;3+15;`, by which a query leaves out the tasks that `eligibility` would refuse."""
    marks = [";"]
    for visit in state.visits:
        marks += [
            f"{visit.number}{barred_mark(u)}" for u in eligibility.barred(state, visit, graph.nodes[visit.node].gate)
        ]
        marks += [f"{visit.number}{seated_mark(user)}" for user in eligibility.seated(visit)]
    return "".join(marks)
