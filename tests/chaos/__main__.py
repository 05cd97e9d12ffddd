"""Runs payments through Signoff while its parts are killed, and checks that none was lost, doubled or stuck."""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos.checker import check
from tests.chaos.run import SMALLEST_SHARE, chaos


def _counted(things):
    counts = Counter(things)
    return f"{counts.total()}: " + ", ".join(f"{count} {thing}" for thing, count in counts.most_common())


def _figures(evidence):
    calls, instances = evidence["calls"], evidence["instances"].values()
    ends = (each["flow_status"] if each["status"] == "Completed" else each["status"] for each in instances)
    yield "Instances", _counted(ends)
    yield "Faults", _counted(evidence["faults"])
    yield "Answers", _counted(item["code"] or "acknowledged" for item in calls)
    yield "Failed tries", _counted(f"({failure})" for item in calls for failure in item["failures"])
    yield "Ledger rows", sum(map(len, evidence["ledger"].values()))
    for name in ("mails", "webhooks"):
        distinct = len({arrival["id"] for arrival in evidence[name]})
        yield name.capitalize(), f"{distinct}, and {len(evidence[name]) - distinct} repeats under the same id"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument(
        "--database", choices=["postgresql", "sqlite"], default="postgresql", help="sqlite runs `serve`"
    )
    parser.add_argument("--instances", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1, help="fixes the calls and the faults, but not their timing")
    parser.add_argument("--patience", type=float, default=120, help="the seconds without progress that count as stuck")
    options = parser.parse_args()
    if not 0 < options.faults <= options.instances / SMALLEST_SHARE:
        parser.error(f"give at least one fault, and {SMALLEST_SHARE} instances for each")
    folder, began = Path(tempfile.mkdtemp(prefix="signoff-chaos-")), time.monotonic()

    def tell(text):
        print(f"{time.monotonic() - began:6.0f} s  {text}", flush=True)

    tell(f"Logs are in {folder}, which is kept if anything is found.")
    with chaos(folder, **vars(options), tell=tell) as (evidence, _site):
        findings = check(evidence)
    tell("Done.")
    for name, figure in _figures(evidence):
        print(f"{name:<13}{figure}")
    if findings:
        (folder / "evidence.json").write_text(json.dumps(evidence))
        print(*(f"{kind}: {text}" for kind, text in findings[:50]), sep="\n")
        sys.exit(f"Findings     {_counted(kind for kind, _text in findings)}")
    shutil.rmtree(folder)
    print("Nothing was lost, doubled or stuck, and the audit trail verifies.")


if __name__ == "__main__":
    main()
