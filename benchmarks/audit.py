"""Signing and indexing the journal, the audit pages, and the time and memory of verifying and exporting."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks import harness

# A child's own count would include what its parent held when it was forked.
_MEASURED = (
    "import atexit, re; from config.cli import main; "
    "atexit.register(lambda: print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])); main()"
)


def command(label: str, *arguments: str) -> None:
    began = time.perf_counter()
    ran = subprocess.run([sys.executable, "-c", _MEASURED, *arguments], capture_output=True, text=True, check=True)
    megabytes = int(ran.stdout.split()[-1]) / 1024
    print(f"{label:<52} {time.perf_counter() - began:8.1f} s   {megabytes:5.0f} MB at most", flush=True)


def pages(user: Any, queries: dict[str, str], rounds: int) -> None:
    from django.test import Client

    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    for label, url in queries.items():

        def load(url: str = url) -> None:
            assert client.get(url).status_code == 200

        harness.report(f"{user}: {label}", harness.times(load, rounds))


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--instances", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        from django.db import connection
        from django.urls import reverse

        from tests.support.world import Office
        from workflows.audit.models import Entry
        from workflows.backoffice.audit import sealing
        from workflows.runtime.models import Instance

        outsider = Office("Globex").hire("outsider", "Auditor", is_staff=True)
        harness.fill(office, options.instances, waiting=options.instances // 10, journal=True)
        entries = Entry.objects.count()
        print(f"{options.instances:,} instances, {entries:,} entries, {options.database}")
        began = time.perf_counter()
        sealing.seal()
        print(f"{'signing and indexing':<52} {entries / (time.perf_counter() - began):8.0f} calls a second", flush=True)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")

        oldest = Instance.objects.earliest("pk")
        trail = reverse("admin:signoff_audit_trailrow_changelist")
        searches = {
            "trail": trail,
            "by workflow and type": f"{trail}?workflow={oldest.definition_id}&type=decided",
            "by person": f"{trail}?person=finance",
            "by a person and type that never meet": f"{trail}?person=alice&type=decided",
            "by a rare type": f"{trail}?type=definition_published",
            "a text that is a person": f"{trail}?q=finance",
            "a text that is a request": f"{trail}?q={oldest.pk}",
            "a text that means nothing": f"{trail}?q=zebra",
            "the oldest day": f"{trail}?until={oldest.started_at.date()}",
            "evidence": reverse("admin:signoff_audit_evidence", args=[oldest.pk]),
            "verification": reverse("admin:signoff_audit_checkpoint_changelist"),
        }
        pages(office.hire("auditor", "Auditor", is_staff=True), searches, options.rounds)
        foreign = {
            "another company's type": f"{trail}?type=decided",
            "another company's person": f"{trail}?person=alice",
        }
        pages(outsider, foreign, options.rounds)

        command("verify_audit", "verify_audit")
        for extension in ("csv", "xlsx", "xes"):
            file = Path(os.environ["SIGNOFF_DATA_DIR"], f"audit.{extension}")
            command(f"export_audit as {extension}", "export_audit", str(file))
            file.unlink()


if __name__ == "__main__":
    main()
