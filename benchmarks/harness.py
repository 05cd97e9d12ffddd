"""What the benchmarks share: a throwaway Signoff, bulk data and timing.

    with harness.signoff(harness.arguments(__doc__).parse_args()) as office:
        harness.fill(office, 1_000_000, waiting=100_000)

Run a benchmark from the project's root, as `python -m benchmarks.NAME [--database postgresql]`. Import Django's
models only inside the block. Other processes share the database through the environment.
"""

import argparse
import itertools
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

import django

from tests.support.databases import cluster

PURCHASE = {"title": "Desk", "amount": 5000, "department": "Engineering"}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    return parser


@contextmanager
def signoff(options: argparse.Namespace) -> Iterator[Any]:
    """The default settings, with full durability. Gives the tests' office, with examples/purchase.xml published."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = ""
        if options.database == "postgresql":
            url = f"postgres://signoff@127.0.0.1:{stack.enter_context(cluster('-c', 'shared_buffers=1GB'))}/postgres"
        os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", SIGNOFF_DATA_DIR=folder, DATABASE_URL=url)
        django.setup()
        from django.core.management import call_command
        from django.db import connection

        from tests.support.world import Office

        stack.callback(getattr(connection, "close_pool", connection.close))
        call_command("migrate", verbosity=0)
        office = Office.acme()
        office.publish((Path(__file__).parents[1] / "examples/purchase.xml").read_text())
        yield office


def publish_benchmark(office: Any, purchases: int) -> None:
    """benchmark.xml, and the business table that it writes to."""
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE purchase (id integer PRIMARY KEY, status text)")
        rows = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %s)"
        cursor.execute(f"{rows} INSERT INTO purchase SELECT id, 'New' FROM n", [purchases])
    office.publish(Path(__file__).with_name("benchmark.xml"))


def times(call: Callable[[], object], count: int) -> list[float]:
    """The milliseconds of each of `count` calls, after one to warm up."""
    found = []
    for _ in range(count + 1):
        began = time.perf_counter()
        call()
        found.append((time.perf_counter() - began) * 1000)
    return found[1:]


def report(label: str, milliseconds: list[float]) -> None:
    p95 = statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]
    print(f"{label:<52} median {statistics.median(milliseconds):8.2f} ms   p95 {p95:8.2f} ms", flush=True)


def fill(office: Any, count: int, *, waiting: int = 0, journal: bool = False) -> None:
    """Adds purchases of alice's: `waiting` are open, half with manager and half with Finance, and the rest approved."""
    from workflows import engine

    for number, nodes in ((count - waiting, 2), (waiting // 2, 1), (waiting - waiting // 2, 0)):
        if number:
            run = engine.start("PurchaseApproval", context=PURCHASE, user=office.alice)
            for node in ("manager", "finance")[:nodes]:
                engine.decide(run.id, node, decision="Approve", user=getattr(office, node))
            clone(run.id, number - 1, journal=journal)


_copies = itertools.count(1)


def clone(instance_id: str, count: int, *, journal: bool = False) -> None:
    """Copies an instance with its tasks, far quicker than the engine makes them. Copies lie ten seconds apart."""
    from django.db import connection, transaction

    from workflows.audit.journal import link
    from workflows.audit.models import Entry
    from workflows.runtime.models import Instance, Task

    (instance,) = Instance.objects.filter(pk=instance_id).values()
    tasks = list(Task.objects.filter(instance=instance_id).values())
    entries = list(Entry.objects.filter(instance_id=instance_id).order_by("number").values()) if journal else []
    for batch in range(0, count, 20_000):
        rows: dict[Any, list[dict[str, Any]]] = {Instance: [], Task: [], Entry: []}
        for number in itertools.islice(_copies, min(20_000, count - batch)):
            earlier = timedelta(seconds=10 * number)
            shift = 10_000 * number << 80
            key = UUID(int=instance["id"].int - shift)
            copy = _moved(instance, earlier, id=key, state=instance["state"].replace(instance_id, str(key)))
            rows[Task] += [
                _moved(task, earlier, id=UUID(int=task["id"].int - shift), instance_id=key) for task in tasks
            ]
            last = ""
            for entry in entries:
                copy["last_hash"] = last = link(last, str(key), entry["body"].encode())
                rows[Entry].append({k: v for k, v in entry.items() if k != "id"} | {"instance_id": key, "hash": last})
            rows[Instance].append(copy)
        with transaction.atomic():
            for model, values in rows.items():
                if values:
                    _insert(model._meta.db_table, list(values[0]), (row.values() for row in values))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")


def _moved(row: dict[str, Any], earlier: timedelta, **changes: Any) -> dict[str, Any]:
    """What lies in the past moves further into it. Due times stay, so that no copy is overdue by accident."""
    past = ("started_at", "updated_at", "ended_at", "created_at", "closed_at", "rank_at")
    return row | {key: row[key] - earlier for key in past if row.get(key)} | changes


def _insert(table: str, columns: list[str], rows: Iterable[Iterable[Any]]) -> None:
    from django.db import connection

    def for_sqlite(value: Any) -> Any:
        if isinstance(value, datetime):
            return str(value.replace(tzinfo=None))
        return value.hex if isinstance(value, UUID) else value

    with connection.cursor() as cursor:
        target = f"{table} ({', '.join(columns)})"
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(list(row))
        else:
            sql = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})"
            cursor.executemany(sql, [list(map(for_sqlite, row)) for row in rows])
