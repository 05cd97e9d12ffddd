"""Counts the differences of many instances in groups, and puts each group in a sentence."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from workflows.core import jsontext
from workflows.core.backtest.differences import Difference, Kind, Outcome, compare
from workflows.core.backtest.recordings import Recording
from workflows.core.backtest.replay import Replay
from workflows.core.graph import Graph
from workflows.core.i18n import gettext as _
from workflows.core.limits import Limits
from workflows.core.simulation import DryWorld

EXAMPLES = 3
# With more people than this at one step, such as everybody's manager, they are one group.
_NAMED = 3
_ANYBODY = "*"
_LONGEST_ROUTE = 30


class Example(Struct):
    instance: str
    before: list[str]
    after: list[str]
    # Why an act would be refused.
    detail: str = ""


class Group(Struct):
    difference: Difference
    count: int = 0
    examples: list[Example] = []


class Tally(Struct):
    """Plain data, so that a long run can be put down and taken up again."""

    tested: int = 0
    differing: int = 0
    # Instances whose history has been erased.
    skipped: int = 0
    groups: dict[str, Group] = {}

    def test(self, recording: Recording, live: Graph, draft: Graph, today: DryWorld, limits: Limits) -> None:
        """Unless it ran on the live version, it is replayed there too: only what the draft changes may show."""
        replay = Replay(recording, draft, today, limits).play()
        if not (recording.whole and recording.graph is live):
            baseline = Replay(recording, live, today, limits).play().finish()
            if not (baseline.turns or replay.turns):
                self.skipped += 1
                return
            before = Outcome(live, baseline.turns, baseline)
        elif replay.faithful:
            self.tested += 1
            return
        else:
            before = Outcome(live, (call.events() for call in recording.calls))
        after = Outcome(draft, replay.finish().turns, replay)
        found = compare(before, after)
        self.tested += 1
        self.differing += bool(found)
        for difference in dict.fromkeys([*found, *(each._replace(user=_ANYBODY) for each in found if each.user)]):
            group = self.groups.setdefault(jsontext.dumps(difference), Group(difference))
            group.count += 1
            if len(group.examples) < EXAMPLES:
                routes = ([*each.route[:_LONGEST_ROUTE], *filter(None, [each.end])] for each in (before, after))
                detail = after.refusals.get(difference.node, "") if difference.kind is Kind.REFUSED else ""
                group.examples.append(Example(recording.origin.id, next(routes), next(routes), detail))

    def summary(self) -> str:
        counts = {"count": f"{self.differing:,}", "total": f"{self.tested:,}"}
        if not self.tested:
            text = _("There are no past requests to test.")
        elif self.tested == 1:
            text = (
                _("The last request would go differently.")
                if self.differing
                else _("The last request would go the same way.")
            )
        elif self.differing:
            text = _("{count} of the last {total} requests would go differently.").format(**counts)
        else:
            text = _("None of the last {total} requests would go differently.").format(**counts)
        left_out = _("Left out, because their history was erased or fits neither version: {count}.")
        return f"{text} {left_out.format(count=self.skipped)}" if self.skipped else text

    def described(self, live: Graph, draft: Graph) -> Iterator[dict[str, Any]]:
        """The largest group first."""

        def title(key: str) -> str:
            node = draft.nodes.get(key) or live.nodes.get(key)
            return node.title if node else key

        people = Counter(group.difference[:2] for group in self.groups.values() if group.difference.user)
        kinds = list(Kind)
        for group in sorted(
            self.groups.values(), key=lambda g: (-g.count, kinds.index(g.difference.kind), g.difference)
        ):
            each = group.difference
            if each.user and (each.user == _ANYBODY) != (people[each[:2]] > _NAMED + 1):
                continue
            share = _("{count} of the last {total} requests") if self.tested > 1 else _("The last request")
            text = _sentence(each, start=each.node == draft.start).format(
                requests=share.format(count=f"{group.count:,}", total=f"{self.tested:,}"),
                step=title(each.node),
                who=_("the role {role}").format(role=each.role) if each.role else each.user,
                other=title(each.instead_of),
            )
            yield {
                "kind": each.kind.value,
                "node": each.node,
                "role": each.role or None,
                "user": None if each.user in ("", _ANYBODY) else each.user,
                "count": group.count,
                "text": text,
                "examples": [
                    {
                        "instance": example.instance,
                        "before": list(map(title, example.before)),
                        "after": list(map(title, example.after)),
                        "detail": example.detail,
                    }
                    for example in group.examples
                ],
            }


def _sentence(difference: Difference, *, start: bool) -> str:
    if difference.kind is Kind.REFUSED and start:
        return _("{requests} could no longer be started.")
    if difference.user == _ANYBODY:
        if difference.kind is Kind.DROPS_APPROVER:
            return _("{requests} would no longer go to the same person at “{step}”.")
        return _("{requests} would now go to somebody new at “{step}”.")
    return {
        Kind.SKIPS: _("{requests} would now skip “{step}”."),
        Kind.ADDS: _("{requests} would now also go through “{step}”."),
        Kind.DROPS_APPROVER: _("{requests} would no longer go to {who} at “{step}”."),
        Kind.ADDS_APPROVER: _("{requests} would now go to {who} at “{step}”."),
        Kind.FEWER_VOTES: _("{requests} would pass “{step}” with fewer approvals."),
        Kind.MORE_VOTES: _("{requests} would need more approvals at “{step}”."),
        Kind.REORDERS: _("{requests} would get to “{step}” earlier."),
        Kind.ENDS: _("{requests} would end at “{step}” instead of “{other}”."),
        Kind.REFUSED: _("{requests} would meet an error at “{step}”."),
        Kind.INCIDENT: _("{requests} would need an administrator at “{step}”."),
        Kind.OVERDUE: _("{requests} would now be overdue at “{step}”."),
        Kind.ON_TIME: _("{requests} would no longer be overdue at “{step}”."),
        Kind.UNKNOWN: _("{requests} would get to “{step}”, and history does not tell what would happen there."),
    }[difference.kind]
