"""The Python API: calls, batches and their jobs, long runs, large gates and definitions, memory and start-up."""

import itertools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import checking, harness
from tests.support import xml

_entities = itertools.count(1)


def purchases(office: Any, count: int, *, together: bool) -> None:
    from workflows import engine

    items = [{"entity_id": next(_entities), "context": {"amount": 5000}} for _ in range(count)]
    if not together:
        for item in items:
            run = engine.start("Benchmark", user=office.alice, **item)
            for node in ("manager", "finance"):
                engine.decide(run.id, node, decision="Approve", user=getattr(office, node))
        return
    runs: Any = engine.start_many("Benchmark", items, user=office.alice)
    for node in ("manager", "finance"):
        decisions = [{"instance": run.id, "node": node, "decision": "Approve"} for run in runs]
        runs = engine.decide_many(decisions, user=getattr(office, node))
    assert {run.status for run in runs} == {"Completed"}


def seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def throughput(office: Any) -> None:
    from workflows.jobs.runner import drain, run_service

    purchases(office, 30, together=False), purchases(office, 1000, together=True), drain()
    single = seconds(lambda: purchases(office, 1000, together=False))
    jobs = seconds(lambda: (drain(), run_service("signoff.audit.seal")))
    batch = seconds(lambda: purchases(office, 1000, together=True))
    print(f"one at a time: {1000 / single:.0f} instances/s; in batches of 1,000: {1000 / batch:.0f}")
    print(f"draining their jobs: {1000 / jobs:.0f} instances/s, {single / jobs:.2f} times one caller's rate")


def long_run(office: Any) -> None:
    from workflows import engine

    edges = [xml.edge("start", "work"), xml.edge("work", "work", "Again"), xml.edge("work", "approved", "Done")]
    source = xml.workflow([xml.standard("work")], edges)
    young, old = office.start(source), office.start(source)
    for _ in range(980):
        engine.transition(old.id, "Again", user=office.alice)
    pairs = [
        [seconds(lambda run=run: engine.transition(run.id, "Again", user=office.alice)) for run in (young, old)]
        for _ in range(40)
    ]
    early, late = map(statistics.median, zip(*pairs, strict=True))
    print(f"around an instance's 1,000th step against its first 40: {late / early:.2f} times ({late * 1000:.2f} ms)")


def large_gate(office: Any) -> None:
    from workflows import engine

    voters, medians = [office.hire(f"voter{number}") for number in range(500)], []
    for size in (50, 500):
        source = xml.gate(xml.element("Approver", Type="FieldValue", Value="@board"), Type="Parallel")
        run = office.start(source, {"board": [voter.username for voter in voters[:size]]})
        votes = [lambda v=v, run=run: engine.decide(run.id, "gate", decision="Approve", user=v) for v in voters[:size]]
        medians.append(statistics.median(map(seconds, votes)))
    print(
        f"a vote in a gate of 500 against one of 50: {medians[1] / medians[0]:.1f} times ({medians[1] * 1000:.2f} ms)"
    )


def large_definition(office: Any) -> None:
    def publish(size: int, run: int) -> float:
        source = checking.workflow(size).replace('Name="Large"', f'Name="Large{size}x{run}"')
        return seconds(lambda: office.publish(source))

    small, large = (statistics.median(publish(size, run) for run in range(5)) for size in (200, 2000))
    print(f"publishing 2,000 nodes against 200: {large / small:.1f} times ({large:.2f} s)")


def memory(office: Any, instances: int) -> None:
    sizes = []
    for _ in range(5):
        for _ in range(instances // 5000):
            purchases(office, 1000, together=True)
        sizes.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 10**6)
    print(f"resident MB after each fifth of {instances:,} instances:", *sizes)


def start_up() -> None:
    for command in (["lint", "examples/purchase.xml"], ["token", "alice"]):
        line = [sys.executable, "manage.py", *command]
        run = lambda line=line: subprocess.run(line, check=True, capture_output=True)  # noqa: E731
        harness.report(f"signoff {' '.join(command)}", harness.times(run, 3))


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--instances", type=int, default=100_000, help="of the run whose memory is watched")
    options = parser.parse_args()
    with harness.signoff(options) as office:
        harness.publish_benchmark(office, options.instances + 10_000)
        throughput(office), long_run(office), large_gate(office), large_definition(office), start_up()
        memory(office, options.instances)


if __name__ == "__main__":
    main()
