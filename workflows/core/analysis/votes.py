"""The fewest people by whom a gate can approve, whoever holds which role and however tasks are passed on."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import add

from workflows.core.analysis.diagrams import EVERYTHING, NOTHING, Diagrams
from workflows.core.analysis.logic import Logic
from workflows.core.graph import Gate, GateType, RuleType

# For each count, the values that give it.
Tally = dict[int, int]
# A primary key may name the same person as a username.
_looks_like_key = re.compile(r"[-+]?\d+|[-0-9a-f]{32,36}").fullmatch


def fewest_votes(gate: Gate, logic: Logic, enough: int) -> Tally:
    """Counts stop at `enough`. Where no rule applies, an administrator adds one approver."""
    if gate.type in (GateType.ANY, GateType.QUORUM) or enough <= 1:
        return {max(1, min(gate.required, enough)): EVERYTHING}
    sets = logic.sets
    roles: list[tuple[int, int]] = []
    users: defaultdict[str, int] = defaultdict(int)
    levels: defaultdict[int, int] = defaultdict(int)
    named = NOTHING
    for rule in gate.rules:
        applies = logic.of(rule.when).true
        if rule.type is RuleType.ROLE and not rule.fallback:
            roles.append((applies, rule.count))
            continue
        # Rules that name the same person make one task, and a Fallback may name anybody.
        named = sets.either(named, applies)
        name = rule.value.casefold()
        if rule.type is RuleType.USER and not rule.fallback and not _looks_like_key(name):
            users[name] = sets.either(users[name], applies)
        elif rule.type is RuleType.MANAGER and not rule.fallback and not rule.path:
            levels[rule.level] = sets.either(levels[rule.level], applies)

    def count(parts: Iterable[tuple[int, int]]) -> Tally:
        total = {0: EVERYTHING}
        for applies, tasks in parts:
            total = _combine(sets, total, {tasks: applies, 0: sets.without(EVERYTHING, applies)}, add, enough)
        return total

    people = count([(named, 1)])
    for group in (users.values(), levels.values()):
        people = _combine(sets, people, count((applies, 1) for applies in group), max, enough)
    return _combine(sets, count(roles), people, lambda a, b: max(1, a + b), enough)


def _combine(sets: Diagrams, first: Tally, second: Tally, merge: Callable[[int, int], int], enough: int) -> Tally:
    total: Tally = {}
    sets.spend(len(first) * len(second))
    for a, values_a in first.items():
        for b, values_b in second.items():
            if values := sets.both(values_a, values_b):
                count = min(merge(a, b), enough)
                total[count] = sets.either(total.get(count, NOTHING), values)
    return total
