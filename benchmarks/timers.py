"""The SLA monitor: an idle sweep, and one with due timers, among many waiting instances."""

import time
from datetime import timedelta

import time_machine
from django.utils import timezone

from benchmarks import harness

parser = harness.arguments(__doc__)
parser.add_argument("--waiting", type=int, default=1_000_000)
parser.add_argument("--due", type=int, default=10_000)
options = parser.parse_args()

with harness.signoff(options) as office:
    from workflows.jobs.runner import run_service
    from workflows.runtime import sla

    harness.clone(office.purchase().id, options.waiting - options.due - 1)
    harness.report(f"idle sweep among {options.waiting - options.due:,}", harness.times(sla.sweep, 50))
    harness.report("the same, run as a service", harness.times(lambda: run_service("signoff.sla"), 50))

    with time_machine.travel(timezone.now() - timedelta(days=3)):
        overdue = office.purchase()
    harness.clone(overdue.id, options.due - 1)
    assert sla.due().count() == options.due
    began = time.perf_counter()
    run_service("signoff.sla")
    print(f"{options.due:,} reminded, breached and escalated in {time.perf_counter() - began:.1f} s")
    assert not sla.due().exists()
