"""Reads from a run's events whether it really did what the search suspects. Nothing else is shown as an example."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from workflows.core.analysis.logic import answer
from workflows.core.commands import APPROVE
from workflows.core.events import Event, EventType
from workflows.core.graph import BUILT_INS, Graph, NodeType, Policy
from workflows.core.simulation import DryRun


class Breach(NamedTuple):
    # A required gate whose approval does not stand, and whether it did for earlier values.
    missing: str
    outdated: bool
    people: int


def _changes(graph: Graph, event: Event) -> dict[str, Any]:
    content = event.content or {}
    if event.type is EventType.VALUES_CHANGED:
        return {key: change["new"] for key, change in content["changes"].items()}
    action = graph.nodes[event.node].action if event.type is EventType.ACTION_DONE else None
    return {action.save_as: content.get("result")} if action and action.save_as else {}


def _approves(graph: Graph, event: Event) -> bool:
    gate = graph.nodes[event.node].gate if event.type is EventType.MOVED else None
    return gate is not None and gate.on_approve == (event.facts.get("label") or event.facts["to"])


def breach_of(policy: Policy, run: DryRun, watched: Collection[str]) -> Breach | None:
    """`watched` are the keys, besides the start fields, whose change by the workflow voids approvals."""
    graph = run.graph
    context: dict[str, Any] = {}
    votes: defaultdict[str, set[str]] = defaultdict(set)
    standing: defaultdict[str, set[str]] = defaultdict(set)
    once = set()
    built_ins = {name: run.look(None).variables[name] for name in BUILT_INS}
    # A run is at a Join, or at Start, when it moves on from there.
    on_leaving = graph.nodes[policy.reaching].type in (NodeType.JOIN, NodeType.START)
    for event, _at, actor in run.history:
        if event.type is EventType.STARTED:
            context = dict((event.content or {})["context"])
        elif changes := _changes(graph, event):
            context |= changes
            updated = event.facts.get("source") == "update"
            if any(graph.is_start_field(key) or (key in watched and not updated) for key in changes):
                standing.clear()
        elif event.type is EventType.DECIDED and event.facts["decision"] == APPROVE:
            votes[event.node].add(actor)
        elif event.type is EventType.CARRIED_OVER and (person := (event.people or {})["user"]):
            votes[event.node].add(person.username)
        elif event.type in (EventType.REOPENED, EventType.WITHDRAWN):
            votes.pop(event.node, None)
        elif event.type is EventType.MOVED:
            if (people := votes.pop(event.node, None)) and _approves(graph, event):
                standing[event.node] |= people
                once.add(event.node)
            if policy.reaching != (event.node if on_leaving else event.facts["to"]):
                continue
            if policy.when and not answer(policy.when.holds, built_ins | context):
                continue
            missing = next((key for key in policy.requires if key not in standing), "")
            count = len(set().union(*(standing.get(key, ()) for key in policy.requires or standing)))
            if missing or count < policy.min_approvers:
                return Breach(missing, missing in once, count)
    return None


def ends_unreviewed(run: DryRun) -> bool:
    """Whether a start field changed after an approval, and the run then ended without entering an Approval."""
    graph, approved, changed = run.graph, False, False
    for event in run.events:
        approved |= event.type is EventType.DECIDED and event.facts["decision"] == APPROVE
        if event.type is EventType.VALUES_CHANGED:
            changed |= approved and any(map(graph.is_start_field, _changes(graph, event)))
        elif event.type is EventType.REOPENED or event.type is EventType.MOVED:
            changed &= graph.nodes[event.facts.get("to", event.node)].gate is None
        elif event.type is EventType.COMPLETED:
            return changed
    return False
