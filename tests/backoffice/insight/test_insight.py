import io
import math
import random
from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import translation

from tests.backoffice.staff import staff, url
from tests.support import xml
from tests.support.races import together
from tests.support.world import approve
from workflows import engine
from workflows.backoffice.insight import charts, counting, report
from workflows.backoffice.insight.measures import Measure, bucket
from workflows.backoffice.models import Tally
from workflows.jobs.runner import drain
from workflows.runtime import sla
from workflows.runtime.models import Instance

HOUR = 3600


def tallies():
    return sorted(Tally.objects.exclude(count=0).values_list("measure", "day", "key", "count", "seconds"))


def page(client, office, **query):
    return client.get(url("backoffice_insight", "change", office.company.definitions.get().pk, **query))


@pytest.mark.parametrize("worker_keeps_up", [True, False])
def test_a_week_of_purchases(office, time_machine, worker_keeps_up):
    def later(hours):
        if worker_keeps_up:
            drain()
        time_machine.shift(timedelta(hours=hours))
        sla.sweep(sla.due())

    time_machine.move_to(datetime(2027, 3, 1, 9, tzinfo=UTC), tick=False)
    quick, rejected, reworked, cancelled, _forgotten = (office.purchase() for _ in range(5))
    later(2)
    approve(quick, "manager", office.manager)
    engine.decide(rejected.id, "manager", decision="Reject", comment="No", user=office.manager)
    engine.transition(reworked.id, "Send back", comment="Cheaper", user=office.manager)
    engine.cancel(cancelled.id, user=office.alice)
    later(4)
    approve(quick, "finance", office.finance)
    engine.transition(reworked.id, "Resubmit", data={"amount": 4000}, user=office.alice)
    later(60)
    approve(reworked, "manager", office.manager)
    later(6)
    approve(reworked, "finance", office.finance)
    office.purchase(10)
    drain()

    vera = staff(office, "vera", "view")
    shown = page(vera, office, period="days").context
    assert shown["whole"] == {
        "label": "",
        "started": 6,
        "completed": 3,
        "cancelled": 1,
        "rejected": 1,
        "reworked": 1,
        "median": 6 * HOUR,
        "p90": 72 * HOUR,
        # Three were answered in time, one late and one not at all. The cancelled one had no chance.
        "sla": 60,
        "rejection": 100 / 3,
        "rework": 100 / 3,
    }
    assert [(row["started"], row["completed"]) for row in shown["rows"][-4:]] == [(5, 2), (0, 0), (0, 0), (1, 1)]
    assert [(step["name"], step["wait"].count, step["wait"].mean / HOUR) for step in shown["steps"]] == [
        ("Manager", 5, 68 / 5),
        ("Finance", 2, 5),
        ("Correct the request", 1, 4),
    ]
    assert {node["key"]: round(node["heat"], 2) for node in shown["graph"]["nodes"]} == {
        "manager": 1,
        "finance": 0.37,
        "rework": 0.29,
    }
    assert [(each["name"], each["done"].count, each["done"].mean, each["held"]) for each in shown["people"]] == [
        ("manager", 4, 16.5 * HOUR, 1),
        ("finance", 2, 5 * HOUR, 0),
        ("Queue of Finance", 0, None, 1),
        ("Alice Example", 1, 4 * HOUR, 0),
    ]
    assert "33.3%" in vera.get(url("backoffice_insight", period="months")).text

    counted = tallies()
    Tally.objects.update(count=99)
    call_command("rebuild_insight", stdout=io.StringIO())
    assert tallies() == counted


def test_a_rejection_that_is_mended_is_rework_and_days_are_the_companys(office, time_machine):
    office.company.time_zone = "Asia/Tokyo"
    office.company.save()
    time_machine.move_to(datetime(2027, 3, 1, 20, tzinfo=UTC))
    nodes = [xml.approval("gate", xml.user("manager")), xml.standard("mend")]
    edges = [("start", "gate"), ("gate", "approved", "Approve"), ("gate", "mend", "Reject"), ("mend", "gate", "Done")]
    run = office.start(xml.workflow(nodes, [xml.edge(*each) for each in edges]))
    engine.decide(run.id, "gate", decision="Reject", user=office.manager)
    engine.transition(run.id, "Done", user=office.alice)
    approve(run, "gate", office.manager)
    drain()
    assert {row[1] for row in tallies()} == {date(2027, 3, 2)}
    whole = page(staff(office, "vera", "view"), office).context["whole"]
    assert (whole["rejection"], whole["rework"]) == (0, 100)


def test_a_migrated_request_keeps_its_wait(office, time_machine):
    time_machine.move_to(datetime(2027, 3, 1, tzinfo=UTC), tick=False)
    run = office.start(xml.gate(xml.user("manager")))
    office.publish(xml.chain(xml.approval("review", xml.user("manager"))))
    time_machine.shift(timedelta(hours=1))
    engine.migrate(run.id, mapping={"gate": "review"}, user=office.admin)
    time_machine.shift(timedelta(hours=1))
    approve(run, "review", office.manager)
    drain()
    assert sum(row[4] for row in tallies() if row[0] == "waited") == 2 * HOUR
    assert not {"held", "reworked"} & {row[0] for row in tallies()}


def test_workers_and_a_rebuild_at_once_count_everything_once(office, transactional_db):
    for _ in range(5):
        approve(office.purchase(), "manager", office.manager)

    @transaction.atomic
    def worker():
        counting.count(list(Instance.objects.select_related("company")))

    together(worker, worker, lambda: list(counting.rebuild(office.company.definitions.get().pk)), worker)
    drain()
    counts = {measure: count for measure, _day, _key, count, _seconds in tallies()}
    assert counts == dict.fromkeys(("started", "waited", "sla_met", "done", "held"), 5)


def test_charts_keep_their_points_in_a_language_of_commas(office):
    approve(office.purchase(10), "finance", office.finance)
    drain()
    answer = page(staff(office, "vera", "view"), office, period="nonsense")
    with translation.override("nl"):
        drawn = answer.rendered_content
    assert "<rect" in drawn
    assert not [part for part in drawn.split("<rect")[1:] if "," in part.partition(">")[0]]


def test_a_percentile_is_within_a_tenth_of_the_true_one():
    rng, figures = random.Random(1), report.Figures()
    times = sorted(rng.lognormvariate(10, 2) for _ in range(2000))
    for seconds in times:
        figures.add(Measure.COMPLETED, bucket(seconds), 1, seconds)
    for share in (0.5, 0.9):
        assert figures.cycle(share) == pytest.approx(times[math.ceil(share * 2000) - 1], rel=0.1)


@pytest.mark.parametrize("highest", [0, 0.01, 1, 7, 41, 999, 10**9])
def test_bars_stay_inside_their_chart(highest):
    chart = charts.bars(["a", "b"], [[highest, None], [0, highest / 2]])
    assert all(bar["y"] >= 20 and bar["x"] + bar["width"] <= 100 for bar in chart["bars"])
    assert 2 <= len(chart["grid"]) <= 5
