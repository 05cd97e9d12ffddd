"""How long a backtest of many finished purchases takes, for drafts that change none, some or all of them."""

import time
from pathlib import Path

from benchmarks import harness

PURCHASE = (Path(__file__).parents[1] / "examples/purchase.xml").read_text()
DRAFTS = {
    "nothing changes": PURCHASE + "\n",
    "a quarter skip the manager": PURCHASE.replace("> 1000", "> 2000"),
    "all get another approver": PURCHASE.replace('Value="Finance"', 'Value="Directors"'),
}
AMOUNTS = 500, 1500, 5000, 9000


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--instances", type=int, default=10_000)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        from workflows import engine
        from workflows.runtime import backtests

        for amount in AMOUNTS:
            run = engine.start("PurchaseApproval", context=harness.PURCHASE | {"amount": amount}, user=office.alice)
            while run.nodes:
                run = engine.decide(run.id, run.nodes[0], decision="Approve", user=getattr(office, run.nodes[0]))
            harness.clone(run.id, options.instances // len(AMOUNTS) - 1, journal=True)
        for label, xml in DRAFTS.items():
            began, processor = time.perf_counter(), time.process_time()
            test = backtests.prepare(office.company.definitions.get(), user=None, xml=xml)
            while test.ended_at is None:
                backtests.advance(test)
            seconds, busy = time.perf_counter() - began, time.process_time() - processor
            summary = backtests.report(test)["summary"]
            print(f"{label:<28} {seconds:6.2f} s ({busy:.2f} s of CPU)   {summary}")


if __name__ == "__main__":
    main()
