"""The analysis against the engine, on seeded random workflows."""

from collections import Counter
from random import Random

from tests.core.analysis.chance import random_run, random_workflow
from workflows.core import jsontext
from workflows.core.expressions import Unanswerable
from workflows.core.language import compile_xml
from workflows.core.simulation import play, read_script


def breaks(run, policy):
    """The policy as the manual states it, read off a run's events without the help of the analysis."""
    graph, context, votes, approvals = run.graph, {}, {}, {}
    read = {path.root for path in policy.when.paths} if policy.when else set()
    for event, _at, actor in run.history:
        node, content = graph.nodes.get(event.node), event.content or {}
        changed = {key: change["new"] for key, change in content.get("changes", {}).items()}
        if event.type == "action_done" and node.action.save_as:
            changed = {node.action.save_as: content.get("result")}
        context = content.get("context", context) | changed
        source = event.facts.get("source")
        if any(map(graph.is_start_field, changed)) or (read & changed.keys() and source != "update"):
            approvals = {}
        if event.type == "carried_over" or (event.type == "decided" and event.facts["decision"] == "Approve"):
            votes.setdefault(node.key, set()).add(actor if event.type == "decided" else event.people["user"].username)
        if event.type in ("reopened", "withdrawn", "moved"):
            voters = votes.pop(node.key, None)
            if voters and event.facts.get("label") == "Approve":
                approvals[node.key] = approvals.get(node.key, set()) | voters
        if event.type != "moved":
            continue
        if policy.reaching == (node.key if policy.reaching.startswith("join") else event.facts["to"]):
            people = set().union(*(approvals.get(key, ()) for key in policy.requires or approvals))
            if applies(policy, context) and (
                set(policy.requires) - set(approvals) or len(people) < policy.min_approvers
            ):
                return True
    return False


def applies(policy, context):
    try:
        return policy.when is None or policy.when.holds(context)
    except Unanswerable:
        return False


def examine(seed, runs):
    """Holds every claim about one workflow against the engine, and gives the verdict on its policy."""
    chance = Random(seed)
    xml = random_workflow(chance)
    if (graph := compile_xml(xml, prove=False).graph) is None:
        return "malformed"
    [policy], findings = graph.policies, compile_xml(xml).findings
    for finding in findings:
        if finding.example:
            played = play(graph, read_script(jsontext.loads(jsontext.dumps(finding.example))))
            if finding.message.startswith("The policy"):
                assert breaks(played.run, policy), (seed, finding)
            elif "no branch" in finding.message:
                assert "match none" in played.refusal.detail, (seed, finding)
            else:
                assert played.run.state.status == "Completed", (seed, finding)
    if unproved := next((each for each in findings if each.level == "error" and "The policy" in each.message), None):
        return "broken" if unproved.example else "unknown"
    for _run in range(runs):
        assert not breaks(random_run(graph, chance), policy), seed
    return "proved"


def test_no_run_breaks_a_proved_policy_and_every_counter_example_replays():
    verdicts = Counter(examine(seed, runs=15) for seed in range(250))
    assert verdicts["proved"] > 20
    assert verdicts["broken"] > 5 * verdicts["unknown"]
