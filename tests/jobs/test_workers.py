"""Jobs under real workers, written by another process: this one."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.programs import free_port, wait_until
from tests.support.servers import redis_server
from workflows.jobs.models import Job
from workflows.jobs.queue import enqueue, enqueue_many, new_job


@pytest.fixture
def site(signoff):
    signoff.env["DJANGO_SETTINGS_MODULE"] = "tests.jobs.probe"
    return signoff


def starts(site, name):
    """The (try, process id) of each start of the named job."""
    file = site.folder / "data" / "starts"
    lines = [line.split() for line in file.read_text().splitlines()] if file.exists() else []
    return [(int(attempt), int(pid)) for each, attempt, pid in lines if each == name]


def wait_for(site, name, count=1):
    wait_until(lambda: len(starts(site, name)) >= count, timeout=90)
    return starts(site, name)


def release(site):
    (site.folder / "data" / "release").touch()


def slow_webhooks_hold_up_nothing_else(site):
    enqueue_many(new_job("probe.webhooks", {"name": "slow", "hold": True}) for _ in range(70))
    wait_for(site, "slow", 8)
    enqueue("probe.default", {"name": "timer", "then": "mail"}, run_at=timezone.now() + timedelta(seconds=0.5))
    wait_for(site, "mail")
    wait_for(site, "service")
    assert len(starts(site, "slow")) == 8
    release(site)
    wait_until(lambda: not Job.objects.filter(kind="probe.webhooks").exists())
    assert len(starts(site, "slow")) == 70


def test_serve_runs_lanes_side_by_side_and_finishes_its_job_before_it_stops(site, database_url):
    server = site.serve()
    slow_webhooks_hold_up_nothing_else(site)
    (site.folder / "data" / "release").unlink()
    job = enqueue("probe.default", {"name": "last", "hold": True})
    wait_for(site, "last")
    server.terminate()
    wait_until(lambda: "Stopping" in server.output())
    release(site)
    assert server.wait(30) == 0
    assert not Job.objects.filter(pk=job).exists()
    assert "Traceback" not in server.output()


@pytest.mark.only_on("postgresql")
def test_a_long_job_stays_with_its_worker_until_that_is_killed(redis_url, site, database_url):
    site.env["REDIS_URL"] = redis_url
    workers = {worker.pid: worker for worker in (site.celery("worker", "-n", name) for name in "ab")}
    job = Job.objects.filter(pk=enqueue("probe.default", {"name": "long", "hold": True}))
    [(_, pid)] = wait_for(site, "long")
    first_lease = job.get().leased_until
    wait_until(lambda: timezone.now() > first_lease + timedelta(seconds=2))
    assert len(starts(site, "long")) == 1
    workers.pop(pid).kill()
    assert wait_for(site, "long", 2) == [(1, pid), (2, *workers)]
    release(site)
    wait_until(lambda: not job.exists())


@pytest.mark.only_on("postgresql")
def test_a_plain_worker_and_beat_run_lanes_side_by_side_and_outlive_redis(site, database_url):
    port = free_port()
    with redis_server(port) as site.env["REDIS_URL"]:
        worker = site.celery("worker")
        site.celery("beat")
        slow_webhooks_hold_up_nothing_else(site)
    code = "from workflows.jobs.queue import enqueue; enqueue('probe.mail', {'name': 'meanwhile'})"
    assert site.run("shell", "-c", code).returncode == 0
    with redis_server(port):
        wait_for(site, "meanwhile")
        worker.terminate()
        assert worker.wait(30) == 0


@pytest.mark.only_on("postgresql")
def test_worker_and_beat_wait_for_migrations(redis_url, site, empty_database_url):
    site.env["REDIS_URL"] = redis_url
    worker, beat = site.celery("worker"), site.celery("beat")
    wait_until(lambda: "Waiting for the database" in beat.output(), timeout=90)
    assert site.run("migrate").returncode == 0
    assert wait_for(site, "service") == [(1, worker.pid)]
    assert "Traceback" not in worker.output() + beat.output()
