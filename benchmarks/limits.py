"""How long each refusal of input past a size limit takes, in a process whose address space is capped at 1 GB.

Calls go through Django's test client, so a time includes building the request, and a command's leaves out start-up.
"""

import re
import resource
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import harness

CAP = 10**9


def main() -> None:
    with harness.signoff(harness.arguments(__doc__).parse_args()) as office, tempfile.TemporaryDirectory() as folder:
        from tests.limits import cases

        doors, slowest, missed = cases.Doors(office, Path(folder), far=True), 0.0, 0
        resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
        for case in (case for kind in cases.KINDS for case in kind(doors)):
            began, working = time.perf_counter(), time.process_time()
            words = case.send()
            seconds, worked = time.perf_counter() - began, time.process_time() - working
            refused = re.search(case.names, words)
            slowest, missed = max(slowest, seconds), missed + (not refused)
            note = "" if refused else f"  NOT REFUSED BY NAME: {words[:200]!r}"
            print(f"{case.input:<30}{case.interface:<46}{seconds * 1000:7.0f} ms {worked * 1000:6.0f} ms CPU{note}")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"Slowest: {slowest * 1000:.0f} ms. Peak memory, with the inputs: {peak} MiB.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
