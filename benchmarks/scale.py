"""Calls, routes, pages and sweeps among many instances, against the same among few. A tenth of them are open."""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks import harness

API = "/api/v1/workflow/"


def work(office: Any) -> dict[str, Callable[[], object]]:
    from django.test import Client

    from workflows import engine
    from workflows.jobs.runner import run_service

    def opening(name: str, path: str) -> Callable[[], None]:
        client = Client(SERVER_NAME="localhost")
        client.force_login(getattr(office, name))

        def get() -> None:
            assert client.get(path).status_code == 200, path

        return get

    def purchase() -> Any:
        run = engine.start("PurchaseApproval", context=harness.PURCHASE, user=office.alice)
        for node in ("manager", "finance"):
            engine.decide(run.id, node, decision="Approve", user=getattr(office, node))
        return run

    run = engine.start("PurchaseApproval", context=harness.PURCHASE, entity_id="one", user=office.newcomer)
    pages = {
        "API list, sees all": ("admin", f"{API}instances"),
        "API list, started all": ("alice", f"{API}instances"),
        "API list, by a role": ("finance", f"{API}instances"),
        "API list, sees one": ("newcomer", f"{API}instances"),
        "API history, sees none": ("newcomer", f"{API}instances/history"),
        "API active": ("manager", f"{API}instances/active"),
        "API active, sees one": ("newcomer", f"{API}instances/active"),
        "API tasks": ("finance", f"{API}tasks"),
        "API status": ("newcomer", f"{API}instances/{run.id}/status"),
        "inbox, full": ("manager", "/"),
        "inbox, empty": ("newcomer", "/"),
        "task page": ("manager", f"/tasks/{run.open_tasks[0].id}"),
        "my requests, many": ("alice", "/requests"),
        "my requests, one": ("newcomer", "/requests"),
        "admin home": ("root", "/admin/"),
        "admin list": ("root", "/admin/signoff_runtime/instance/"),
        "admin list, open": ("root", "/admin/signoff_runtime/instance/?show=open"),
        "admin list, by holder": ("root", "/admin/signoff_runtime/instance/?holder=manager"),
    }
    return {
        "start and two approvals": purchase,
        "find by entity": partial(engine.find, "Purchase", "one", user=office.newcomer),
        **{label: opening(*where) for label, where in pages.items()},
        **{f"sweep: {name}": partial(run_service, f"signoff.{name}") for name in ("sla", "staffing", "cron")},
    }


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--few", type=int, default=10_000)
    parser.add_argument("--instances", type=int, default=1_000_000)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        office.hire("newcomer", manager=office.manager), office.hire("root", is_staff=True, is_superuser=True)
        calls, medians = work(office), []
        for count in (options.few, options.instances - options.few):
            harness.fill(office, count, waiting=count // 10)
            medians.append({label: statistics.median(harness.times(call, 21)) for label, call in calls.items()})
        print(f"{'median ms':<28}{options.few:>10,}{options.instances:>12,}   ratio")
        for label in calls:
            few, many = (each[label] for each in medians)
            print(f"{label:<28}{few:10.1f}{many:12.1f}{many / few:8.2f}")


if __name__ == "__main__":
    main()
