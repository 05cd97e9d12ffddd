"""A published binding and SQL, through the engine."""

from decimal import Decimal
from functools import partial

import pytest
from django.db import transaction

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.races import together
from tests.support.world import refused
from workflows import engine

FIELDS = xml.element("Field", Name="total", Type="Decimal", Required="true")


def flow(target='Table="invoice" StatusColumn="status"', sql="UPDATE invoice SET code = @total WHERE id = @EntityId"):
    nodes = [xml.approval("first", xml.user("manager")), xml.approval("last", xml.user("finance")), xml.standard("fix")]
    edges = [
        xml.edge("start", "first", FlowStatus="Submitted"),
        xml.edge("first", "last", "Approve"),
        xml.edge("first", "fix", "Reject"),
        xml.edge("fix", "first", "Resubmit", Edits="total"),
        xml.edge("last", "approved", "Approve", xml.element("Sql", sql), FlowStatus="Approved", EntityStatus="Payable"),
        xml.edge("last", "rejected", "Reject"),
    ]
    return xml.workflow(nodes, edges, fields=FIELDS, start=f'<Binding {target} Fields="total"/>')


@pytest.fixture
def rows(request):
    model = request.getfixturevalue("invoices")
    model.objects.create(id=7, total=900)
    return model.objects


def start(office, source):
    return office.start(source, {"total": 1}, entity_id=7, user=office.grant(office.alice, "start"))


def approve(run, node, user):
    return engine.decide(run.id, node, decision="Approve", user=user)


@pytest.mark.parametrize(
    "target", ['Table="invoice" StatusColumn="status"', 'Model="shop.Invoice" StatusField="status"']
)
def test_what_is_paid_is_what_was_approved(office, rows, target):
    run = start(office, flow(target))
    assert (run.context["total"], rows.get().status) == (900, "Submitted")
    approve(run, "first", office.manager)
    rows.update(total=90000)
    with refused("stale") as caught:
        approve(run, "last", office.finance)
    assert caught.value.extra["changes"] == {"total": {"old": 900, "new": 90000}}
    assert list(engine.get(run.id, user=office.alice).nodes) == ["first"]
    engine.decide(run.id, "first", decision="Reject", user=office.manager)
    engine.transition(run.id, "Resubmit", data={"total": "950.25"}, user=office.alice)
    approve(run, "first", office.manager)
    assert approve(run, "last", office.finance).status == "Completed"
    assert rows.values_list("status", "total", "code").get() == ("Payable", Decimal("950.25"), "950.25")


def test_failing_sql_takes_the_status_and_the_approval_back_with_it(office, rows):
    run = start(office, flow(sql="UPDATE invoice SET code = 'x'; UPDATE invoice SET total = NULL"))
    approve(run, "first", office.manager)
    with refused("step_failed", "total"):
        approve(run, "last", office.finance)
    assert rows.values_list("status", "code").get() == ("Submitted", "")
    assert list(engine.get(run.id, user=office.alice).nodes) == ["last"]


def test_a_change_that_races_the_last_approval_either_stops_it_or_sees_it(transactional_db, office, rows):
    run = start(office, flow())
    approve(run, "first", office.manager)

    @transaction.atomic
    def raise_unless_payable():
        return rows.exclude(status="Payable").update(total=90000)

    decided, raised = together(partial(approve, run, "last", office.finance), raise_unless_payable)
    assert (decided == "stale") == bool(raised)
    assert rows.values_list("status", "total").get() in (("Payable", 900), ("Submitted", 90000))


def test_sql_past_its_time_is_a_failed_step(transactional_db, office, rows, settings):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    run = start(office, flow(sql=f"UPDATE invoice SET code = ({endless})"))
    approve(run, "first", office.manager)
    settings.SIGNOFF_LIMITS = {"sql_seconds": 0.05}
    with refused("step_failed", "0.05 seconds"):
        approve(run, "last", office.finance)
    assert rows.get().status == "Submitted"
