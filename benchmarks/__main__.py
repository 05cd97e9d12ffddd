"""Runs every benchmark on both databases: small, or with --full at the sizes of docs/performance.md."""

import argparse
import subprocess
import sys

# Each with the arguments that make it small. Those marked False need no second database.
_BENCHMARKS = {
    "calls": (True, "--instances 10000"),
    "http_calls": (True, "--seconds 3 --rounds 1"),
    "announcements": (True, "--count 1000"),
    "live": (True, "--calls 50"),
    "timers": (True, "--waiting 20000 --due 2000"),
    "lookups": (True, "--rows 10000"),
    "backtest": (True, "--instances 2000"),
    "inbox": (True, "--instances 20000 --open 2000"),
    "admin": (True, "--instances 20000 --open 2000"),
    "audit": (True, "--instances 10000"),
    "scale": (True, "--few 1000 --instances 20000"),
    "checking": (False, ""),
    "limits": (False, ""),
    "designer_page": (False, ""),
    "background": (False, ""),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(_BENCHMARKS)}")
parser.add_argument("--full", action="store_true", help="takes hours, and some 20 GB of disk")
options = parser.parse_args()
if unknown := set(options.names) - set(_BENCHMARKS):
    parser.error(f"there is no benchmark {min(unknown)}")

failed = False
for name in options.names or _BENCHMARKS:
    both, small = _BENCHMARKS[name]
    for database in ("--database=sqlite", "--database=postgresql") if both else ("",):
        line = ["-m", f"benchmarks.{name}", *f"{database} {'' if options.full else small}".split()]
        print("\n$ python", *line, flush=True)
        failed |= bool(subprocess.run([sys.executable, *line]).returncode)
sys.exit(failed)
