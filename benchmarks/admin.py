"""The admin's pages on requests, through Django's whole request cycle, and the worker's counting for Insight."""

import time
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any
from urllib.parse import urljoin, urlsplit

from lxml import html

from benchmarks import harness


def year_of_tallies(definition: int, approvers: int) -> None:
    """Copies of one request all take equally long. This is a busy year, with every cycle time on every day."""
    from workflows.backoffice.models import Tally

    keys = {
        "started": [""],
        "completed": [str(bucket) for bucket in range(80, 160)],
        "waited": [f"step{number}" for number in range(10)],
        "done": [f"user:{number}" for number in range(1, approvers + 1)],
    }
    first = date.today() - timedelta(days=1)  # noqa: DTZ011
    Tally.objects.bulk_create(
        (
            Tally(definition_id=definition, measure=name, day=first - timedelta(back), key=key, count=9, seconds=9e5)
            for back in range(365)
            for name in keys
            for key in keys[name]
        ),
        batch_size=2000,
    )


def counting(office: Any, calls: int) -> None:
    from django.db import transaction

    from workflows import engine
    from workflows.backoffice.insight.counting import count
    from workflows.runtime.models import Instance

    seconds = 0.0
    for _ in range(calls // 600):
        runs = engine.start_many("PurchaseApproval", [{"context": harness.PURCHASE}] * 200, user=office.alice)
        keys = [run.id for run in runs]  # type: ignore[union-attr]
        for node in ("", "manager", "finance"):
            if node:
                votes = [{"instance": key, "node": node, "decision": "Approve"} for key in keys]
                engine.decide_many(votes, user=getattr(office, node))
            batch = list(Instance.objects.select_related("company").filter(pk__in=keys))
            began = time.perf_counter()
            with transaction.atomic():
                count(batch)
            seconds += time.perf_counter() - began
    print(f"counting, in batches of 200: {calls // 600 * 600 / seconds:,.0f} calls a second")


def pages(office: Any, rounds: int) -> None:
    from django.test import Client
    from django.urls import reverse

    from workflows.runtime.models import Instance

    oldest = Instance.objects.order_by("pk")[0]
    listing = reverse("admin:signoff_runtime_instance_changelist")
    insight = reverse("admin:signoff_backoffice_insight_change", args=[oldest.definition_id])
    filters = [
        *(f"show={name}" for name in ("", "incident", "failed", "overdue", "open", "completed", "cancelled")),
        *("q=desk", "q=zebra", "q=zebra&show=open", "requester=alice", "requester=director"),
        *(
            "holder=manager",
            "holder=Finance",
            "holder=director",
            "holder=manager&q=zebra",
            "requester=alice&show=open",
            f"until={oldest.started_at.date()}",
        ),
    ]
    addresses = {
        "home": reverse("admin:index"),
        **{f"list, {query}": f"{listing}?{query}" for query in filters},
        "one request": reverse("admin:signoff_runtime_instance_change", args=[oldest.pk]),
        "insight, all workflows": reverse("admin:signoff_backoffice_insight_changelist") + "?period=months",
        **{f"insight, {period}": f"{insight}?period={period}" for period in ("weeks", "months")},
        "handover": reverse("admin:signoff_backoffice_handover_changelist") + "?person=manager",
    }
    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(office.grant(office.hire("operator", is_staff=True), "manage"))
    for label, address in addresses.items():

        def load(address: str = address) -> None:
            assert client.get(address).status_code == 200

        harness.report(label, harness.times(load, rounds))


def crawl(client: Any) -> Iterator[tuple[str, str]]:
    """The name and one address of each admin page that links lead to from the home page. Downloads are left out."""
    from django.urls import resolve

    waiting, seen = ["/admin/"], set()
    for address in waiting:
        name = resolve(urlsplit(address).path).view_name
        if name.startswith("admin:") and name not in seen:
            seen.add(name)
            answer = client.get(address, follow=True)
            if answer["Content-Type"].startswith("text/html"):
                assert answer.status_code == 200, address
                yield name.removeprefix("admin:").removeprefix("signoff_"), address
                links = (urljoin(address, link) for link in html.fromstring(answer.content).xpath("//a/@href"))
                waiting += [link for link in links if link.startswith("/admin/")]


def every_page(user: Any) -> None:
    from django.test import Client

    client = Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    times = {name: harness.times(partial(client.get, address, follow=True), 5) for name, address in crawl(client)}
    print(f"the slowest of the {len(times)} kinds of page that a superuser finds links to:")
    for name in sorted(times, key=lambda name: -max(times[name]))[:5]:
        harness.report(name, times[name])


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--instances", type=int, default=1_000_000)
    parser.add_argument("--open", type=int, default=100_000)
    parser.add_argument("--approvers", type=int, default=200, help="who decide on each day")
    parser.add_argument("--calls", type=int, default=6000)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        year_of_tallies(office.company.definitions.get().pk, options.approvers)
        harness.fill(office, options.instances, waiting=options.open)
        print(f"{options.instances:,} instances, {options.open:,} open, {options.database}")
        pages(office, options.rounds)
        every_page(office.hire("root", is_staff=True, is_superuser=True))
        counting(office, options.calls)


if __name__ == "__main__":
    main()
