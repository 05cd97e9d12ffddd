import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import xml
from workflows import engine
from workflows.api import paging


def test_lists_are_filtered_and_show_only_what_is_yours_to_see(shop, api):
    large, small, dropped = shop.purchase(entity_id=1).id, shop.purchase(5).id, shop.purchase(5).id
    stuck = shop.start(xml.gate(xml.user("alice"))).id
    engine.cancel(dropped, user=shop.alice)
    engine.decide(small, "finance", decision="Approve", user=shop.finance)
    alice = api(shop.alice)
    assert alice.ids("instances") == [stuck, dropped, small, large]
    assert alice.ids("instances/active") == [stuck, large]
    assert alice.ids("instances/history") == [small, dropped]
    assert api(shop.manager).ids("instances") == [large]
    for query, expected in [
        ({"workflow": "Flow"}, [stuck]),
        ({"workflow": shop.definition.pk, "status": "active"}, [large]),
        ({"workflow": "9" * 30}, []),
        ({"status": "Completed,Cancelled"}, [dropped, small]),
        ({"status": ["Completed", "Failed"], "initiator": "alice"}, [small]),
        ({"entity_type": "purchase", "entity_id": 1}, [large]),
        ({"flow_status": "approved"}, [small]),
        ({"has_incident": "True"}, [stuck]),
        ({"started_after": "2000-01-01", "ended_before": "2999-01-01T00:00:00Z"}, [dropped, small]),
        ({"started_before": "2000-01-01"}, []),
        ({"ended_after": "2999-01-01"}, []),
        ({"ended_after": "2999-01-01T00:00:00-22:32"}, []),
    ]:
        assert alice.ids("instances", **query) == expected, query
    for name, value in [
        ("stauts", "Active"),
        ("status", "Running"),
        ("has_incident", "maybe"),
        ("started_after", "yesterday"),
        ("started_after", "0001-01-01T00:00:00+23:00"),
        ("entity_id", "\0"),
        ("entity_id", ""),
        ("limit", "0"),
        ("limit", "9" * 5000),
        ("cursor", "made-up"),
    ]:
        assert list(alice.get("instances", **{name: value}).body["errors"]) == [name]


@pytest.mark.parametrize("nearby", [1, 3, 4, 7, 256])
def test_active_instances_are_paged_alike_however_far_apart_the_visible_ones_lie(shop, api, monkeypatch, nearby):
    monkeypatch.setattr(paging, "_NEARBY", nearby)
    runs = [shop.purchase(amount) for amount in (5000, 5, 5, 5, 5000, 5000, 5000, 5, 5000, 5, 5)]
    seen, manager = [], api(shop.manager)
    page = manager.get("instances/active", limit=2).body
    while seen.extend(row["id"] for row in page["results"]) or page["next"]:
        page = manager.get(page["next"]).body
    assert seen == [run.id for run in runs[::-1] if run.nodes == ["manager"]]


def test_paging_neither_skips_nor_repeats_and_costs_a_fixed_number_of_queries(shop, api, time_machine):
    runs = [shop.purchase(5).id for _ in range(5)]
    time_machine.move_to("2040-01-01", tick=False)
    for run in runs:
        engine.cancel(run, user=shop.alice)
    alice = api(shop.alice)
    for route in ("instances", "instances/history"):
        seen, page = [], alice.get(route, limit=2, status="Cancelled").body
        while seen.extend(row["id"] for row in page["results"]) or page["next"]:
            shop.purchase(5)
            page = alice.get(page["next"]).body
        assert seen == runs[::-1]

    def queries(limit):
        with CaptureQueriesContext(connection) as captured:
            assert len(alice.ids("instances", limit=limit)) == limit
        return len(captured)

    assert queries(1) == queries(9)
