"""Compares the clients' record with the database, the ledger and what the servers received.

The evidence is plain data: `calls` from `clients`, `mails` and `webhooks` from `receivers`, and the rest from `books`.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

_WAYS = {
    ("Completed", "Paid"): ["manager", "finance", "receipt", "bank", "clearing", "paid"],
    ("Completed", "Rejected"): ["manager", "rejected"],
}


class Finding(NamedTuple):
    kind: str  # lost, doubled, phantom, torn, stuck, answer, audit or crash
    text: str


def check(evidence):
    instances = evidence["instances"]
    effects = Counter((call, key) for key, instance in instances.items() for call in _calls_in(instance))
    findings = [*_calls(evidence["calls"], effects)]
    for key, instance in instances.items():
        findings += _instance(key, instance, evidence["ledger"].get(key, []))
    strays = evidence["ledger"].keys() - instances.keys()
    findings += [Finding("phantom", f"the ledger has rows of {key}, which does not exist") for key in strays]
    paid = {(key, _closing_vote(each, "finance")) for key, each in instances.items() if "bank" in _entered(each)}
    # The requester is told of the end in a mail that names no call.
    ended = {(key, None) for key, each in instances.items() if each["status"] == "Completed"}
    findings += _deliveries("mail", evidence["mails"], paid | ended)
    findings += _deliveries("webhook", evidence["webhooks"], paid)
    findings += [Finding("stuck", f"a job is left: {job}") for job in evidence["jobs"]]
    findings += [Finding("stuck", text) for text in evidence["stalls"]]
    findings += [Finding("audit", text) for text in evidence["audit"]]
    return findings + [Finding("crash", text) for text in evidence["crashes"]]


def _of_type(instance, *types):
    return [event for event in instance["events"] if event["type"] in types]


def _entered(instance):
    return [event["to"] for event in _of_type(instance, "moved")]


def _calls_in(instance):
    starts = [f"{instance['entity_id']}-start" for _event in _of_type(instance, "started")]
    return starts + [event["comment"] for event in _of_type(instance, "decided", "cancelled")]


def _closing_vote(instance, node):
    return next((event["comment"] for event in _of_type(instance, "decided")[::-1] if event["node"] == node), None)


def _calls(record, effects):
    sendings, places = defaultdict(list), defaultdict(list)
    for item in record:
        sendings[item["call"]].append(item)
    for call, key in effects.elements():
        places[call].append(key)
    for call in places.keys() - sendings.keys():
        yield Finding("phantom", f"the journal has {call}, which nobody sent")
    for call, items in sendings.items():
        yield from _call(call, items, places[call])


def _call(call, items, places):
    """`items` are the sendings of one call, and `places` the instances whose journal has it."""
    keyed, acknowledged = items[0]["keyed"], [item for item in items if item["instance"]]
    if any(item["instance"] not in places for item in acknowledged):
        yield Finding("lost", f"{call} was acknowledged, and is not in the journal")
    if len(places) > 1 or (len(acknowledged) > 1 and not keyed):
        yield Finding("doubled", f"{call} took effect more than once")
    # Only without a key can a call take effect unseen: its answer is lost, and its repeat is refused.
    unseen = not keyed and any(item["failures"] for item in items) and not call.endswith("doomed")
    if places and not acknowledged and not unseen:
        yield Finding("phantom", f"{call} was refused, and is in the journal")
    if keyed and len({repr([item[key] for key in ("status", "instance", "answer")]) for item in items}) > 1:
        yield Finding("answer", f"{call} got different answers under one key")
    if call.endswith("-start") and not places and not acknowledged:
        yield Finding("answer", f"{call} never succeeded")
    # A voter who comes too late may find the task gone, or never have seen the request.
    expected = (403, 404, 409, 422) if call.endswith("doomed") else (200, 201, 403, 404, 409)
    for item in items:
        if item["status"] not in expected or {*item["failures"]} - {"cut off", 503}:
            yield Finding("answer", f"{call} got {item['failures']} and then {item['status']}: {item['answer']}")


def _instance(key, instance, rows):
    entered, name = _entered(instance), f"{instance['entity_id']} ({key})"
    decided, end = _of_type(instance, "decided"), (instance["status"], instance["flow_status"])
    steps = Counter(step for step, _call in rows)
    if instance["status"] not in ("Completed", "Cancelled"):
        yield Finding("stuck", f"{name} is {instance['status']} after {entered}")
    elif entered != _WAYS.get(end, entered) or len(_of_type(instance, "completed", "cancelled")) != 1:
        yield Finding("torn", f"{name} is {end}, and its journal has {entered}")
    if any(count > 1 for count in (steps | Counter(entered)).values()):
        yield Finding("doubled", f"{name} took a step twice: {entered} in the journal, {rows} in the ledger")
    manager, finance = _closing_vote(instance, "manager"), _closing_vote(instance, "finance")
    made_by = {"finance": manager, "rejected": manager, "receipt": finance, "bank": finance}
    if {tuple(row) for row in rows} != {(step, made_by.get(step, "")) for step in entered}:
        yield Finding("torn", f"{name} has {entered} in the journal, and {rows} in the ledger")
    if sorted(instance["voters"]) != sorted(event["actor"] for event in decided):
        yield Finding("torn", f"{name} has other votes in its tasks than in its journal")
    approvers = sorted(event["actor"].rstrip("123") for event in decided if event["decision"] == "Approve")
    if "bank" in entered and (approvers, len({*instance["voters"]})) != (["finance", "finance", "manager"], 3):
        yield Finding("torn", f"{name} was paid on the votes of {instance['voters']}")


def _deliveries(what, arrivals, owed):
    """`owed` has an (instance, call) for each message that must have come."""
    ids, uses = defaultdict(set), defaultdict(set)
    for arrival in arrivals:
        ids[arrival["instance"], arrival["call"]].add(arrival["id"])
        uses[arrival["id"]].add((arrival["instance"], arrival["call"]))
    yield from (Finding("lost", f"no {what} came for {about}") for about in owed - ids.keys())
    yield from (Finding("phantom", f"a {what} came for {about}, which did not commit") for about in ids.keys() - owed)
    yield from (Finding("doubled", f"the {what} for {about} had several ids") for about in ids if len(ids[about]) > 1)
    # A receiver would drop the second as a repeat.
    yield from (Finding("lost", f"different {what}s share the id {id}") for id in uses if len(uses[id]) > 1)
