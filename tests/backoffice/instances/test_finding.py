from datetime import timedelta

from django.utils import timezone

from tests.backoffice.staff import ACT, listed, staff, url
from tests.support import xml
from tests.support.supplier import act
from tests.support.world import approve
from workflows import engine
from workflows.backoffice.instances import admin, finding
from workflows.definitions import grants
from workflows.definitions.access import Right
from workflows.jobs.runner import drain


def test_each_view_and_filter_finds_its_requests(office, supplier, time_machine):
    time_machine.move_to(timezone.now() - timedelta(days=5))
    late, began = office.purchase(entity_id="A-7"), timezone.localdate()
    time_machine.shift(timedelta(days=5))
    queued, done, cancelled = office.purchase(700), office.purchase(10), office.purchase(user=office.finance)
    approve(done, "finance", office.finance)
    engine.cancel(cancelled.id, user=office.finance)
    stuck = office.start(xml.gate(xml.role("Nobody")), {"what": "Crème brûlée"})
    supplier.errors = [engine.Permanent("Out of stock")]
    failed = office.start(xml.chain(act("order", "Order"), name="Ordering"))
    drain()
    erin = staff(office, "erin", "view")
    for query, runs in [
        ({}, [failed, stuck, cancelled, done, queued, late]),
        ({"show": "open"}, [stuck, queued, late]),
        ({"show": "overdue"}, [late]),
        ({"show": "incident"}, [stuck]),
        ({"show": "failed"}, [failed]),
        ({"show": "completed"}, [done]),
        ({"show": "cancelled"}, [cancelled]),
        ({"workflow": office.company.definitions.get(name="Flow").pk}, [stuck]),
        ({"requester": "FINANCE"}, [cancelled]),
        ({"holder": "manager"}, [late]),
        ({"holder": "finance"}, [queued]),
        ({"since": began, "until": began}, [late]),
        ({"since": began + timedelta(days=1), "q": "desk 700"}, [queued]),
        ({"since": "0001-01-01", "until": "9999-12-31", "q": "CRÈME"}, [stuck]),
        ({"q": "A-7"}, [late]),
        ({"q": late.id}, [late]),
        ({"q": queued.tasks[0].id}, [queued]),
        *(({name: "\x00"}, []) for name in finding.Filters.base_fields),
        ({"workflow": "9" * 30}, []),
    ]:
        assert listed(erin, **query) == [run.id for run in runs], query
    engine.retry(failed.id, user=office.admin)
    assert listed(erin, show="failed") == []


def test_pages_and_a_search_of_older_requests_miss_nothing(office, monkeypatch):
    monkeypatch.setattr(admin, "PAGE", 2)
    monkeypatch.setattr(finding, "WINDOW", 3)
    amounts = [7777, 7777, 7777, 7777, 20, 30, 40, 50, 7777]
    runs, erin = [office.purchase(amount) for amount in amounts], staff(office, "erin", "audit")

    def walk(**query):
        found = erin.get(url("runtime_instance", **query)).context["found"]
        return [*map(str, found.keys), *(walk(**query | {"before": found.next}) if found.next else ())]

    assert walk() == walk(show="open") == [run.id for run in reversed(runs)]
    assert walk(q="7777") == [run.id for run in reversed(runs) if run.context["amount"] == 7777]


def test_staff_see_only_the_workflows_that_they_oversee(office, rival):
    purchase, other = office.purchase(), office.start(xml.gate(xml.user("manager")))
    page = url("runtime_instance", "change", purchase.id)
    flow = office.company.definitions.get(name="Flow")
    nora, gus = staff(office, "nora"), staff(rival, "gus", "manage")
    assert [nora.get(address).status_code for address in (url("runtime_instance"), page, ACT)] == [403] * 3

    grants.set_rights(definition=flow, holder=office.nora, rights=[Right.VIEW], user=None)
    assert listed(nora) == [other.id]
    assert nora.get(page).status_code == 404
    assert nora.get(url("runtime_instance", "change", other.id)).context["actions"] == []
    assert nora.get(ACT, {"action": "cancel", "id": other.id}).status_code == 403

    rival.publish(xml.gate(xml.role("Finance")))
    assert listed(gus) == listed(gus, q=purchase.id) == listed(gus, workflow=flow.pk) == []
    assert gus.get(page).status_code == gus.get(url("backoffice_insight", "change", flow.pk)).status_code == 404
    assert gus.get(ACT, {"action": "reassign", "id": purchase.id}).status_code == 302


def test_the_page_has_the_whole_story_and_only_the_deliveries_that_one_may_read(office):
    run = office.start(xml.example("purchase.xml"), {"title": "<b>Desk</b>", "amount": 5000})
    approve(run, "manager", office.manager, comment="Within budget")
    drain()
    address = url("runtime_instance", "change", run.id)
    page = staff(office, "erin", "audit", permissions=["signoff_notifications.view_mail"]).get(address)
    for words in ("&lt;b&gt;Desk", "Within budget", "@amount &gt; 1000", "5,000", "finance@example.com", "sd-viewer"):
        assert words in page.text
    assert "<b>" not in page.text
    assert "Evidence pack" in page.text
    plain = staff(office, "vera", "view").get(address).text
    assert "finance@example.com" not in plain
    assert "Evidence pack" not in plain
