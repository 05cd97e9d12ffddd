import sqlite3
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta
from decimal import Decimal

import pytest
from django.contrib.auth.models import Group
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.utils import timezone

from workflows.jobs import leases, runner, tasks
from workflows.jobs.models import Job, Lane
from workflows.jobs.queue import enqueue, enqueue_many, new_job, retry
from workflows.jobs.registry import Passing, Permanent, handler, handlers, service
from workflows.jobs.runner import back_off, drain, run_service

pytestmark = pytest.mark.django_db


def raising(error):
    def run(*args):
        raise error

    return run


def make_due():
    Job.objects.update(run_at=timezone.now(), leased_until=None)


def closing_connection(function):
    try:
        return function()
    finally:
        connection.close()


def test_a_job_runs_once_with_exact_numbers():
    seen = []
    handler("k")(seen.append)
    job = enqueue("k", {"amount": Decimal("0.10")}, company_id=7)
    assert (drain(), drain()) == (1, 0)
    assert [(r.id, r.payload, r.company_id, r.attempt) for r in seen] == [(job, {"amount": Decimal("0.10")}, 7, 1)]
    assert not Job.objects.exists()


def test_a_row_with_only_the_five_columns_runs():
    seen = []
    handler("k")(seen.append)
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO signoff_jobs_job (id, kind, payload, company_id, run_at) VALUES (%s, 'k', '1', NULL, %s)",
            [uuid.uuid4().hex, connection.ops.adapt_datetimefield_value(timezone.now())],
        )
    drain()
    assert [run.payload for run in seen] == [1]


def test_the_same_id_is_one_job_and_a_rollback_leaves_none():
    assert enqueue("k", 1, id="digest:7") == enqueue("k", 2, id="digest:7")
    with suppress(ZeroDivisionError), transaction.atomic():
        enqueue("k", 3)
        raise ZeroDivisionError
    assert [job.payload for job in Job.objects.all()] == ["1"]


def test_future_paused_unknown_and_other_lanes_jobs_wait():
    for lane in ("default", "mail", "webhooks"):
        handler(lane, lane=lane)(lambda job: None)
    enqueue("default", None, run_at=timezone.now() + timedelta(hours=1))
    enqueue_many(new_job(kind, None) for kind in ("mail", "webhooks", "unknown"))
    Lane.objects.create(name="mail", paused=True)
    assert (drain("default"), drain()) == (0, 1)
    assert sorted(Job.objects.values_list("kind", flat=True)) == ["default", "mail", "unknown"]


def test_a_kind_has_one_handler():
    handler("k")(print)
    with pytest.raises(ImproperlyConfigured, match="already"):
        handler("k")(print)


def test_a_failing_job_backs_off_dies_and_can_be_retried():
    handler("k", tries=2)(raising(ValueError("bad \0 \ud800")))
    enqueue("k", None)
    assert (drain(), drain()) == (1, 0)
    assert Job.objects.get().died_at is None
    make_due()
    drain()
    job = Job.objects.get(died_at__isnull=False)
    assert (job.attempts, job.error) == (2, r"ValueError: bad \0 \ud800")
    make_due()
    assert drain() == 0
    assert (retry(Job.objects.all()), drain()) == (1, 1)


def test_retry_after_is_honoured():
    handler("k")(raising(Passing("busy", retry_after=timedelta(minutes=10))))
    enqueue("k", None)
    before = timezone.now()
    drain()
    assert Job.objects.get().run_at >= before + timedelta(minutes=10)


@pytest.mark.parametrize(
    ("attempt", "retry_after", "least", "most"),
    [(1, None, 5, 10), (4, None, 40, 80), (9999, None, 1800, 3600), (1, -5, 5, 10), (1, 10**400, 3600, 3600)],
)
def test_back_off_grows_and_is_bounded(attempt, retry_after, least, most):
    assert least <= back_off(attempt, retry_after).total_seconds() <= most


@pytest.mark.parametrize(
    ("on_dead", "left"),
    [(None, 1), (lambda job, error: False, 1), (raising(KeyError()), 1), (lambda job, error: error == "no", 0)],
)
def test_a_permanent_error_leaves_a_dead_job_unless_it_is_recorded_elsewhere(on_dead, left):
    handler("k", on_dead=on_dead)(raising(Permanent("no")))
    enqueue("k", None)
    drain()
    assert Job.objects.count() == Job.objects.filter(died_at__isnull=False, error="no").count() == left


def test_a_job_dies_when_its_last_lease_runs_out():
    ran, deaths = [], []
    handler("k", tries=1, on_dead=lambda job, error: deaths.append((job.attempt, error)))(ran.append)
    enqueue("k", None)
    leases.claim(handlers["k"])
    assert drain() == 0
    make_due()
    drain()
    assert (ran, deaths) == ([], [(1, "The worker stopped during the last try.")])


def test_a_job_deleted_while_it_runs_neither_returns_nor_dies():
    deaths = []

    @handler("k", on_dead=lambda job, error: deaths.append(error))
    def run(job):
        Job.objects.all().delete()
        raise Permanent("late")

    enqueue("k", None)
    drain()
    assert (deaths, Job.objects.count()) == ([], 0)


def test_a_bad_job_in_a_batch_is_undone_and_the_rest_are_done_once():
    @handler("k", batch=10)
    def run(jobs):
        for job in jobs:
            Group.objects.create(name=f"job {job.payload}")
            assert job.payload != 2

    enqueue_many(new_job("k", number) for number in range(4))
    drain()
    assert sorted(Group.objects.filter(name__startswith="job").values_list("name", flat=True)) == [
        "job 0",
        "job 1",
        "job 3",
    ]
    assert [(job.payload, job.attempts) for job in Job.objects.all()] == [("2", 1)]


def test_jobs_of_a_batch_that_killed_its_worker_go_one_by_one():
    sizes = []
    handler("k", batch=10)(lambda jobs: sizes.append(len(jobs)))
    enqueue_many(new_job("k", number) for number in range(3))
    leases.claim(handlers["k"])
    make_due()
    drain()
    assert sizes == [1, 1, 1]


def test_a_batch_costs_a_fixed_number_of_statements(django_assert_max_num_queries):
    handler("k", batch=200)(len)
    enqueue_many(new_job("k", number) for number in range(200))
    with django_assert_max_num_queries(14):
        assert drain() == 200


def test_a_worker_that_lost_its_lease_does_not_repeat_an_atomic_job():
    seen = []
    handler("k", atomic=True)(seen.append)
    enqueue("k", None)
    stalled = leases.claim(handlers["k"])
    make_due()
    drain()
    runner.run(handlers["k"], stalled)
    assert [run.attempt for run in seen] == [2]


@pytest.mark.only_on("postgresql")
def test_an_atomic_job_taken_over_in_mid_transaction_commits_once(transactional_db, wait_until):
    seen, release = [], threading.Event()
    handler("k", atomic=True)(lambda job: (seen.append(job.attempt), release.wait(30)))
    enqueue("k", None)

    def second_is_blocked():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
            return cursor.fetchone() or len(seen) > 1

    with ThreadPoolExecutor() as pool:
        pool.submit(closing_connection, drain)
        wait_until(lambda: seen)
        make_due()
        pool.submit(closing_connection, drain)
        wait_until(second_is_blocked)
        release.set()
    assert (seen, Job.objects.count()) == ([1], 0)


def test_threads_share_the_jobs_without_repeating_one(transactional_db):
    seen = []
    handler("k")(lambda job: seen.append(job.payload))
    enqueue_many(new_job("k", number) for number in range(60))
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(closing_connection, [drain] * 4)) == 60
    assert sorted(seen) == list(range(60))


@pytest.mark.only_on("sqlite")
def test_an_idle_sweep_takes_no_write_lock(transactional_db, django_assert_num_queries):
    handler("k")(print)
    enqueue("k", None, run_at=timezone.now() + timedelta(hours=1))
    tasks.sweep()
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as writer, django_assert_num_queries(1):
        writer.execute("BEGIN IMMEDIATE")
        tasks.sweep()


def test_a_service_records_its_failure_and_is_tried_again():
    outcomes = [None, OSError("disk full")]

    @service("s", title="S", every=timedelta(days=1))
    def run():
        if error := outcomes.pop():
            raise error

    assert run_service("s")
    assert Lane.objects.get(name="s").error == "OSError: disk full"
    make_due()
    assert drain() == 1
    assert Lane.objects.get(name="s", last_run_at__isnull=False, seconds__gte=0).error == ""


def test_a_service_neither_overlaps_itself_nor_runs_while_paused():
    inner = []
    service("s", title="S", every=timedelta(days=1))(lambda: inner.append(run_service("s")))
    assert run_service("s")
    Lane.objects.update(paused=True)
    assert not run_service("s")
    assert inner == [False]
