"""How many engine calls a second the worker announces, with the notifications that they cause."""

import time

from benchmarks import harness


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--count", type=int, default=5000)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        from workflows import engine
        from workflows.jobs.runner import drain

        def announce(label: str) -> None:
            clock, cpu = time.perf_counter(), time.process_time()
            calls = drain("default")
            clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
            print(f"{label}: {calls / clock:,.0f} calls/s, {1000 * cpu / calls:.2f} ms of CPU a call")

        start = {"context": harness.PURCHASE, "user": office.alice}
        runs = [engine.start("PurchaseApproval", **start) for _ in range(options.count)]
        announce("A task for one person")
        for run in runs:
            engine.decide(run.id, "manager", decision="Approve", user=office.manager)
        announce("A task closed, and one for a role")
        for run in runs:
            engine.comment(run.id, "Seen", user=office.admin)
        announce("Nobody to tell")


if __name__ == "__main__":
    main()
