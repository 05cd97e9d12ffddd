"""A simulated run as plain data, for an API or a terminal."""

from typing import Any

import msgspec

from workflows.core import jsontext, machine
from workflows.core.events import EventType
from workflows.core.machine import visits
from workflows.core.simulation.forecast import forecast, step_of
from workflows.core.simulation.run import DryRun
from workflows.core.simulation.script import DEFAULT_START, Played, candidates
from workflows.core.state import Visit

# Of a role's holders, about so many are offered as actors. Any other may still be named in an act.
_SHOWN_HOLDERS = 10


def describe(played: Played) -> dict[str, Any]:
    run, refusal = played.run, played.refusal
    started = bool(run.history)
    return {
        "status": run.state.status.value if started else None,
        "flow_status": run.state.flow_status,
        "at": (played.script.at or DEFAULT_START).isoformat(),
        "now": run.now.isoformat(),
        "context": run.context,
        "path": run.path,
        "edges": [
            {"from": event.node, "to": event.facts["to"], "label": event.facts.get("label", "")}
            for event in run.events
            if event.type is EventType.MOVED
        ],
        "guards": [verdict._asdict() for verdict in run.verdicts],
        "events": [
            {
                **event.facts,
                **{role: person and person.username for role, person in (event.people or {}).items()},
                **(event.content or {}),
                **{key: value.isoformat() for key, value in event.facts.items() if key in ("due_at", "until")},
                "type": event.type.value,
                "node": event.node,
                "at": at.isoformat(),
                "actor": actor,
            }
            for event, at, actor in run.history
        ],
        "open": [_open(run, visit) for visit in run.state.visits],
        "route": forecast(run.look(None)) if started else None,
        "acts": [plain(act) for act in played.acts],
        "refusal": refusal
        and {"act": len(played.acts) if started else None, "code": refusal.code, "detail": refusal.detail}
        | refusal.extra,
    }


def plain(part: msgspec.Struct) -> dict[str, Any]:
    """A script, or a part of one, as `read_script` takes it."""
    return jsontext.loads(jsontext.encode(part))  # type: ignore[no-any-return]


def _open(run: DryRun, visit: Visit) -> dict[str, Any]:
    node = run.graph.nodes[visit.node]
    step = step_of(run.graph, visit, current=True)
    step["problems"] = run.problems(visit)
    actors = []
    for profile in candidates(run, visit, _SHOWN_HOLDERS):
        choices = [
            {
                "type": option.decision or "Transition",
                "label": option.edge.name,
                "to": option.edge.target,
                "require_comment": option.edge.require_comment,
                "edits": list(option.edge.edits),
            }
            for option in machine.options(run.look(profile))
            if option.visit is visit
        ]
        if choices:
            actors.append({"user": profile.person.username, "name": profile.person.username, "choices": choices})
    guards = [
        {"label": edge.name, "expression": edge.guard.source, "result": bool(visits.pick(run.look(None), [edge]))}
        for edge in node.edges
        if edge.guard
    ]
    waits_for_result = bool(node.action and node.action.save_as and node.key not in run.world.results)
    return {**step, "actors": actors, "guards": guards, "needs_result": waits_for_result}
