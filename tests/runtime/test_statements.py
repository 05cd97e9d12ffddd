"""Guards the speed of the write path: the statements that each call sends, as the driver counts them."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import connection
from psycopg import pq

from tests.support import xml
from workflows import engine
from workflows.runtime.models import Instance


@contextmanager
def round_trips(tmp_path):
    """PostgreSQL's round trips, or SQLite's statements, BEGIN and COMMIT included."""
    sent = []
    if connection.vendor == "sqlite":
        connection.connection.set_trace_callback(sent.append)
        yield sent
        connection.connection.set_trace_callback(None)
        return
    trace, link = tmp_path / "trace", connection.connection.pgconn
    with trace.open("w") as file:
        link.trace(file.fileno())
        link.set_trace_flags(pq.Trace.SUPPRESS_TIMESTAMPS)
        yield sent
        link.untrace()
    sent += re.findall(r"^B\t\d+\tReadyForQuery", trace.read_text(errors="replace"), re.MULTILINE)


@pytest.fixture
def calls(office, transactional_db):
    """The three calls of the benchmark's workflow, for a number of instances."""
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE purchase (id bigint PRIMARY KEY, status varchar(20))")
    office.publish((Path(__file__).parents[2] / "benchmarks/benchmark.xml").read_text())

    def calls(count):
        runs = engine.start_many("Benchmark", [{"context": {"amount": 5000}}] * count, user=office.alice)
        for node in ("manager", "finance"):
            yield
            items = [{"instance": run.id, "node": node, "decision": "Approve"} for run in runs]
            runs = engine.decide_many(items, user=getattr(office, node))
        assert {run.status for run in runs} == {"Completed"}
        yield

    for _ in range(4):  # Until the statements are prepared.
        list(calls(1))
    yield calls
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE purchase")


def counts(steps, tmp_path):
    found = []
    for _ in range(3):
        with round_trips(tmp_path) as sent:
            next(steps)
        found.append(len(sent))
    return found


def test_a_call_sends_few_statements(calls, tmp_path):
    assert counts(calls(1), tmp_path) == {"postgresql": [2, 2, 5], "sqlite": [8, 9, 8]}[connection.vendor]


@pytest.mark.only_on("postgresql")
def test_a_batch_sends_one_statement_for_each_table(calls, tmp_path):
    assert counts(calls(50), tmp_path) == [7, 9, 8]


def test_an_instance_does_not_grow_with_its_history(office):
    run = office.start(
        xml.workflow(
            [xml.standard("work")],
            [xml.edge("start", "work"), xml.edge("work", "work", "Again"), xml.edge("work", "approved", "Done")],
        )
    )
    sizes = []
    for _ in range(120):
        run = engine.transition(run.id, "Again", user=office.alice)
        sizes.append(len(Instance.objects.get().state))
    assert sizes[-1] - sizes[0] < 10
    assert len(run.tasks) == 101
