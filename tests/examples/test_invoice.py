"""examples/invoice.xml: nobody gets 900 approved and 90,000 paid."""

import json
import threading
from functools import partial

import pytest
from django.db import connection, transaction

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.races import together
from tests.support.world import approve, current, events, holders, refused
from workflows import engine
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import LookupTable, Membership


def amounts(*lines):
    rows = [{"what": "Parts", "centre": centre, "amount": amount} for centre, amount in lines]
    return {"total": sum(amount for _centre, amount in lines), "lines": rows}


class Payables:
    """clerk reports to lead (limit 1,000), who reports to director (limit 100,000)."""

    def __init__(self, office, model):
        self.office, self.model = office, model
        Membership.objects.filter(user=office.director).update(approval_limit=100_000)
        office.hire("clerk", "Payables", manager=office.hire("lead", manager=office.director, limit=1000))
        self.table = LookupTable.objects.create(company=office.company, name="Cost centres")
        import_table(self.table, (xml.EXAMPLES / "cost-centres.csv").read_bytes(), by=None)

    def submit(self, *lines, context=None):
        row = self.model.objects.create(code="INV-1", company_id=self.office.company.pk, **amounts(*lines))
        self.row = self.model.objects.filter(pk=row.pk)
        return self.office.start(xml.example("invoice.xml"), context, entity_id=row.pk, user=self.office.clerk)

    @property
    def stands(self):
        return self.row.values_list("status", "total").get()


@pytest.fixture
def payables(office, invoices):  # noqa: F811
    return Payables(office, invoices)


def test_owners_approve_and_then_managers_until_a_limit_covers_it(office, payables):
    run = payables.submit(("0042", 4000), ("0100", 500), ("0042", 500), context={"total": 1})
    assert (run.context["total"], holders(run), payables.stands) == (5000, ["manager", "finance"], ("Submitted", 5000))
    approve(run, "owners", office.finance)
    assert holders(approve(run, "owners", office.manager)) == ["lead", "director"]
    with refused("not_your_turn"):
        approve(run, "managers", office.director)
    approve(run, "managers", office.lead)
    assert approve(run, "managers", office.director).status == "Completed"
    assert payables.stands == ("Approved", 5000)


def test_a_change_between_two_approvals_sends_it_round_again(office, payables):
    run = approve(payables.submit(("0042", 900)), "owners", office.manager)
    assert holders(run) == ["lead"]
    payables.row.update(**amounts(("0042", 90_000)))

    with refused("stale"):
        approve(run, "managers", office.lead)

    assert events(run, "values_changed")[0].data["changes"]["total"] == {"old": 900, "new": 90_000}
    assert (current(run).nodes, payables.stands) == (["owners"], ("Submitted", 90_000))
    assert holders(approve(run, "owners", office.manager)) == ["lead", "director"]


def test_a_row_that_no_longer_adds_up_stops_the_approval(office, payables):
    run = approve(payables.submit(("0042", 900)), "owners", office.manager)
    payables.row.update(total=90_000)
    with refused("stale", "add up"):
        approve(run, "managers", office.lead)
    assert payables.stands == ("Submitted", 90_000)


def test_a_change_under_way_at_the_last_approval_makes_it_stale(office, payables, slow_step):
    run = approve(payables.submit(("0042", 900)), "owners", office.manager)
    changed = threading.Event()

    def change():
        with transaction.atomic():
            payables.row.update(**amounts(("0042", 90_000)))
            changed.set()
            threading.Event().wait(0.3)

    def decide():
        changed.wait(30)
        return approve(run, "managers", office.lead)

    assert together(change, decide)[1] == "stale"
    assert payables.stands == ("Submitted", 90_000)


def test_a_change_cannot_slip_in_between_the_check_and_the_status(office, payables, slow_step, monkeypatch):
    from workflows.runtime import records

    run = approve(payables.submit(("0042", 900)), "owners", office.manager)
    read, checked = records.read, threading.Event()

    def read_and_linger(*arguments, **options):
        values = read(*arguments, **options)
        checked.set()
        threading.Event().wait(0.3)
        return values

    def change():
        checked.wait(30)
        return payables.row.exclude(status="Approved").update(**amounts(("0042", 90_000)))

    monkeypatch.setattr(records, "read", read_and_linger)
    assert together(change, partial(approve, run, "managers", office.lead))[0] == 0
    assert payables.stands == ("Approved", 900)


def test_a_correction_is_written_back_and_errors_name_the_row(office, payables):
    run = payables.submit(("0042", 900))
    engine.transition(run.id, "Send back", comment="Split it", user=office.manager)
    wrong = amounts(("0042", 400), ("", 400))
    with refused("invalid") as caught:
        engine.transition(run.id, "Resubmit", data=wrong, user=office.clerk)
    assert list(caught.value.extra["errors"]) == ["lines.2.centre"]

    run = engine.transition(run.id, "Resubmit", data=amounts(("0042", 400), ("0100", 400)), user=office.clerk)
    assert (holders(run), payables.stands) == (["manager", "finance"], ("Submitted", 800))
    with connection.cursor() as cursor:
        cursor.execute("SELECT lines FROM invoice")
        assert [line["centre"] for line in json.loads(cursor.fetchone()[0])] == ["0042", "0100"]


def test_an_unknown_cost_centre_is_an_incident_until_the_table_has_it(office, payables):
    run = payables.submit(("42", 900))
    assert "42" in run.incidents[0].message
    import_table(payables.table, b"code,name,owner\n42,New,director\n", by=None)
    assert holders(engine.resume(run.id, user=office.admin)) == ["director"]


def test_what_the_table_answered_stays_with_the_instance(office, payables):
    run = payables.submit(("0042", 900))
    import_table(payables.table, b"code,name,owner\n0042,Research,director\n", by=None)
    assert [centre["owner"] for centre in current(run).context["centres"]] == ["manager"]


def test_an_amount_over_every_limit_is_an_incident(office, payables):
    run = approve(payables.submit(("0042", 200_000)), "owners", office.manager)
    approve(run, "managers", office.lead)
    run = approve(run, "managers", office.director)
    assert (run.status, payables.stands[0]) == ("Active", "Submitted")
    assert "approval limit" in run.incidents[0].message
