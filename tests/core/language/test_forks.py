import random
from itertools import combinations, count, pairwise, permutations

import pytest

from tests.core.language.drawing import draw, errors, graph
from workflows.core.errors import Refused
from workflows.core.language import load
from workflows.core.walks import reach

PAIR = "start > fork > step1 > join > step3 > end; fork > step2 > join"
NESTED = "start > fork1 > step1 > join1 > end; fork1 > fork2 > step2 > join2 > step4 > join1; fork2 > step3 > join2"


def exits(compiled):
    return {(e.source, e.target): e.exits for node in compiled.nodes.values() for e in node.edges if e.exits}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (PAIR + "; fork ?> join; step3 > fork", {}),
        (PAIR + "; step1 > own > step1", {}),
        (PAIR + "; step1 > own > fork; step2 > own", {("step1", "own"): 1, ("step2", "own"): 1}),
        (PAIR + "; step1 > run > end; step2 > step3", {("step1", "run"): 1, ("step2", "step3"): 1}),
        (NESTED + "; step2 > end; step3 > fork1", {("step2", "end"): 2, ("step3", "fork1"): 2}),
        (NESTED + "; step2 > join1; step3 > fork2", {("step2", "join1"): 1, ("step3", "fork2"): 1}),
        (NESTED + "; step2 > own > fork2; own > end", {("step2", "own"): 1, ("own", "end"): 1}),
    ],
)
def test_an_edge_counts_the_regions_that_it_leaves(paths, expected):
    assert exits(graph(draw(paths))) == expected


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        ("start > fork > step1 > end; fork > step2 > end", "no Join of its own"),
        ("start > if ?> step1 > join > end; if > step2 > join", "no Fork of its own"),
        ("start > fork > step > join > end", "only one branch"),
        (PAIR + "; fork > run > end", "never reaches its Join"),
        (PAIR + "; step1 > step2", 'both reach "step2"'),
        ("start > fork > step1 > run > join > end; fork > step2 > run", 'both reach "run"'),
        (PAIR + "; step3 > step1", "from outside"),
        (PAIR + "; step3 > join", "from outside"),
        (PAIR.replace("start >", "start > own >") + "; own > step2", "start → own → step2 → join"),
        (NESTED + "; step1 > step2", 'without passing through its Fork "fork2"'),
        (NESTED.replace("step4 > join1", "end") + "; step2 > join1", 'must lead on to Join "join1"'),
    ],
)
def test_an_unsound_fork_is_explained(paths, words):
    assert any(words in message for message in errors(draw(paths)))


def test_the_deepest_nesting_compiles_without_recursion():
    depth = 666
    forks, joins = [f"fork{n}" for n in range(depth)], [f"join{n}" for n in reversed(range(depth))]
    sides = ";".join(f"fork{n} > step{n} > join{n}; step{n} > end" for n in range(depth))
    compiled = graph(draw(" > ".join(["start", *forks, *joins, "end"]) + ";" + sides))
    assert exits(compiled) == {(f"step{n}", "end"): n + 1 for n in range(depth)}


def random_edges(rng):
    """Well-nested blocks, and then a few edges added or redirected at random."""
    numbers, edges, spare = count(), [], [0, 1, 2, 3]

    def block(entry):
        for _ in range(rng.randint(0, 2)):
            if spare and rng.random() < 0.5:
                number = spare.pop()
                edges.append((entry, f"fork{number}"))
                for _ in range(rng.randint(2, 3)):
                    edges.append((block(f"fork{number}"), f"join{number}"))
                entry = f"join{number}"
            else:
                edges.append((entry, entry := f"step{next(numbers)}"))
        return entry

    edges.append((block("start"), "end"))
    for _ in range(rng.randint(0, 3)):
        index, target = rng.randrange(len(edges)), rng.choice(edges)[1]
        source = edges[index][0]
        if rng.random() < 0.2:
            edges[index] = source, target
        elif source.startswith("step"):
            edges += pairwise([source, *[f"step{next(numbers)}"][: rng.randint(0, 1)], target])
    live = reach(["start"], lambda key: [b for a, b in edges if a == key])
    return [edge for edge in edges if edge[0] in live]


def region_by_definition(edges, fork, join):
    """None when the two are no sound pair."""
    stops = (fork, join)
    leads = set(reach([join], lambda key: [a for a, b in edges if b == key and a not in stops]))
    heads = [b for a, b in edges if a == fork]
    if not leads.issuperset(heads):
        return None
    branches = [
        set(reach([head], lambda key: [b for a, b in edges if a == key != join and b in leads])) - {join}
        for head in heads
    ]
    inside = set().union(*branches)
    entered = any(a not in inside and a != fork for a, b in edges if b in inside or b == join)
    return None if entered or any(one & other for one, other in combinations(branches, 2)) else inside


def exits_by_definition(edges):
    """Tries every pairing. None when there is no sound one."""
    keys = sorted({key for edge in edges for key in edge})
    forks, joins = ([key for key in keys if key.startswith(kind)] for kind in ("fork", "join"))
    found = {(fork, join): region_by_definition(edges, fork, join) for fork in forks for join in joins}
    for order in permutations(joins) if len(forks) == len(joins) else ():
        regions = {pair: found[pair] for pair in zip(forks, order, strict=True)}
        if None in regions.values():
            continue
        wholes = [(inside | set(pair), inside) for pair, inside in regions.items()]
        if all(not a & b or a <= in_b or b <= in_a for (a, in_a), (b, in_b) in combinations(wholes, 2)):
            counts = {
                (a, b): sum(a in inside and b not in inside and b != join for (_, join), inside in regions.items())
                for a, b in edges
            }
            return {edge: number for edge, number in counts.items() if number}
    return None


def test_random_graphs_agree_with_the_definition_of_a_region():
    rng, seen = random.Random(7), set()
    for _ in range(1500):
        edges = random_edges(rng)
        paths = "; ".join(f"{a} > {b}" for a, b in edges)
        expected = exits_by_definition(edges)
        try:
            found = exits(load(draw(paths)))
        except Refused:
            found = None
        assert found == expected, paths
        seen.add(None if found is None else max(found.values(), default=0))
    assert seen >= {None, 0, 1, 2, 3}
