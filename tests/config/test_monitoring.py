import json
import logging
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from config.server import logs, traffic
from tests.support import xml
from tests.support.programs import free_port
from workflows.jobs.models import Job
from workflows.jobs.queue import enqueue
from workflows.jobs.runner import drain

TOKEN = "a-token-for-prometheus"


@pytest.fixture
def scrape(client, settings):
    settings.SIGNOFF_METRICS_TOKEN = TOKEN

    def scrape():
        text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}", "Host": "monitor"}).text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return {" ".join([each.name.removeprefix("signoff_"), *each.labels.values()]): each.value for each in samples}

    return scrape


def test_metrics_are_off_by_default_and_then_need_the_token(db, client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.SIGNOFF_METRICS_TOKEN = TOKEN
    for header in ("", "Bearer wrong", "Bearer é", TOKEN):
        assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_metrics_show_what_waits_and_what_is_late(office, scrape):
    with time_machine.travel(timezone.now() - timedelta(days=3)):
        office.purchase()
        office.start(xml.gate(xml.role("Nobody")))
        drain()
        enqueue("retired", None)
        Job.objects.filter(pk=enqueue("retired", None)).update(died_at=timezone.now())
    enqueue("retired", None, run_at=timezone.now() + timedelta(days=1))
    found = scrape()
    assert found["jobs_oldest_seconds unknown"] == pytest.approx(3 * 86400, abs=600)
    ones = ("jobs_waiting unknown", "jobs_dead unknown", "incidents", "tasks_overdue", "sla_timers_due", "up database")
    assert {name: found[name] for name in ones} == dict.fromkeys(ones, 1)
    assert (found["instances_open"], found["jobs_dead default"]) == (2, 0)
    assert found["service_last_run_timestamp_seconds signoff.sla"] == 0


def test_requests_are_counted_by_route_and_a_caller_cannot_add_series(db, client, scrape):
    client.get("/sign-in"), client.generic("BREW", "/one")
    before = scrape()
    client.get("/sign-in"), client.generic("STEEP", "/another")
    after = scrape()
    grown = {name for name in after if after[name] == before[name] + 1}
    assert grown >= {
        "http_requests_total GET signoff:login 200",
        "http_requests_total other other 404",
        "http_request_seconds_count signoff:login",
        "http_request_seconds_bucket +Inf signoff:login",
    }


def test_without_its_redis_a_scrape_says_so_and_keeps_the_counts(db, client, scrape, settings):
    client.get("/sign-in")
    counted = traffic.totals()
    settings.SIGNOFF_REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    found = scrape()
    assert (found["up redis"], found["up database"]) == (0, 1)
    assert not [name for name in found if name.startswith("http")]
    settings.SIGNOFF_REDIS_URL = ""
    assert traffic.totals() == counted


@pytest.mark.parametrize(("given", "kept"), [("from-the-proxy-1", True), ("", False), ('a "quoted" one', False)])
def test_a_line_names_its_request_and_holds_no_secret(client, caplog, given, kept):
    caplog.set_level(logging.INFO, "signoff.requests")
    caplog.handler.setFormatter(logs.Json())
    key = client.get("/no%0Apage?t=SECRET", headers={"X-Request-ID": given})["X-Request-ID"]
    assert (key == given) == kept
    [line] = map(json.loads, caplog.text.splitlines())
    assert line.items() >= {"request_id": key, "path": "/no%0Apage", "status": 404, "level": "info"}.items()
    assert "SECRET" not in caplog.text


@pytest.mark.parametrize("formatter", [logs.Plain, logs.Json])
def test_an_address_in_a_message_or_a_traceback_loses_its_query(caplog, formatter):
    caplog.handler.setFormatter(formatter())
    link = "https://signoff.example.com/password/set?u=1&t=SECRET"
    logging.getLogger("django").error("Refused %s.", link, exc_info=ValueError(link))
    assert caplog.text.count("/password/set?[removed]") == 2
    assert "SECRET" not in caplog.text
