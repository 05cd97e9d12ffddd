"""How two replays of one instance differ in their route and their people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from workflows.core.backtest.replay import Replay
from workflows.core.commands import APPROVE
from workflows.core.events import Event, EventType
from workflows.core.graph import Graph


class Kind(StrEnum):
    """In the order in which a report lists those that are equally frequent."""

    SKIPS = "skips"
    ADDS = "adds"
    DROPS_APPROVER = "drops_approver"
    ADDS_APPROVER = "adds_approver"
    FEWER_VOTES = "fewer_votes"
    MORE_VOTES = "more_votes"
    REORDERS = "reorders"
    ENDS = "ends"
    REFUSED = "refused"
    INCIDENT = "incident"
    OVERDUE = "overdue"
    ON_TIME = "on_time"
    UNKNOWN = "unknown"


class Difference(NamedTuple):
    kind: Kind
    node: str
    # The role or the username that is asked, or no longer is.
    role: str = ""
    user: str = ""
    # The End that it reached before.
    instead_of: str = ""


class Outcome:
    def __init__(self, graph: Graph, turns: Iterable[list[Event]], replay: Replay | None = None) -> None:
        """Without a replay, the turns are those of a recording that ran to its End."""
        self.refusals = replay.refusals if replay else {}
        self.waits = {visit.node for visit in replay.state.visits} if replay else set()
        unknown = replay.world.unknown if replay else ()
        # The steps at which somebody or something acts, as they were entered.
        self.route: list[str] = []
        self.asked: defaultdict[str, dict[tuple[str, object], str]] = defaultdict(dict)
        # At each gate, the approvals with which it last closed.
        self.votes: dict[str, int] = {}
        self.incidents: set[str] = set()
        self.overdue: set[str] = set()
        self.end = ""
        nodes, votes = graph.nodes, Counter[str]()
        for events in turns:
            by_hand = events[0].type in (EventType.REASSIGNED, EventType.APPROVER_ADDED)
            for kind, key, facts, people, _content in events:
                if kind is EventType.MOVED:
                    if (gate := nodes[key].gate) and (facts.get("label") or facts["to"]) == gate.on_approve:
                        self.votes[key] = votes[key]
                    target = nodes[facts["to"]]
                    votes[target.key] = 0
                    if target.type not in ("Decision", "Fork", "Join", "End"):
                        self.route.append(target.key)
                elif kind is EventType.TASK_OPENED and not by_hand:
                    if facts["role"]:
                        self.asked[key][facts["role"], None] = ""
                    elif user := people and people["user"]:
                        self.asked[key]["", user.id] = user.username
                elif kind is EventType.CARRIED_OVER or (kind is EventType.DECIDED and facts["decision"] == APPROVE):
                    votes[key] += 1
                elif kind is EventType.REOPENED:
                    votes[key] = 0
                elif kind is EventType.GATE_SKIPPED:
                    self._unvisit(key)
                elif kind is EventType.INCIDENT_RAISED and key not in unknown:
                    self.incidents.add(key)
                elif kind is EventType.BREACHED:
                    self.overdue.add(key)
                elif kind is EventType.COMPLETED:
                    self.end = key

    def _unvisit(self, key: str) -> None:
        if key in self.route:
            del self.route[-1 - self.route[::-1].index(key)]


def compare(before: Outcome, after: Outcome) -> list[Difference]:
    found = [Difference(Kind.REFUSED, key) for key in after.refusals if key not in before.refusals]
    if not (after.route or after.end):
        return found
    was, now = dict.fromkeys(before.route), dict.fromkeys(after.route)
    # Where history cannot say how the draft's run goes on, what it has not reached is not known to be left out.
    lost = after.waits - before.waits if not after.end and (before.end or not now.keys() >= was.keys()) else set()
    found += [Difference(Kind.UNKNOWN, key) for key in sorted(lost - after.refusals.keys())]
    found += [Difference(Kind.SKIPS, key) for key in was if key not in now and not lost]
    found += [Difference(Kind.ADDS, key) for key in now if key not in was]
    for key in was.keys() & now.keys():
        found += _people(key, before, after, whole=key not in lost)
    # Parallel branches open in the order in which others finish, so only a lone change of order is told.
    pairs = zip((key for key in was if key in now), (key for key in now if key in was), strict=True)
    if not found and (early := next((new for old, new in pairs if old != new), None)):
        found.append(Difference(Kind.REORDERS, early))
    if before.end and after.end and before.end != after.end:
        found.append(Difference(Kind.ENDS, after.end, instead_of=before.end))
    found += [Difference(Kind.INCIDENT, key) for key in after.incidents - before.incidents]
    found += [Difference(Kind.OVERDUE, key) for key in after.overdue - before.overdue]
    return found + [Difference(Kind.ON_TIME, key) for key in before.overdue - after.overdue if key in now]


def _people(key: str, before: Outcome, after: Outcome, *, whole: bool) -> Iterator[Difference]:
    was, now = before.asked[key], after.asked[key]
    for kind, first, second in ((Kind.DROPS_APPROVER, was if whole else {}, now), (Kind.ADDS_APPROVER, now, was)):
        yield from (Difference(kind, key, holder[0], name) for holder, name in first.items() if holder not in second)
    old, new = before.votes.get(key), after.votes.get(key)
    if was.keys() == now.keys() and old and new and old != new:
        yield Difference(Kind.FEWER_VOTES if new < old else Kind.MORE_VOTES, key)
