"""The engine beside a host that has tables, transactions and locks of its own."""

import threading
from functools import partial

import pytest
from django.db import transaction

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.races import together
from tests.support.supplier import act
from tests.support.world import approve, current, refused
from workflows import engine

pytestmark = pytest.mark.usefixtures("invoices")


def bound(key="id"):
    binding = f'<Binding Table="invoice" PrimaryKey="{key}" StatusColumn="status" Fields="total"/>'
    return xml.chain(
        xml.approval("gate", xml.user("manager")), start=binding, fields='<Field Name="total" Type="Decimal"/>'
    )


@pytest.mark.only_on("postgresql")
def test_saving_the_record_and_then_calling_the_engine_does_not_deadlock_with_a_decision(office, invoices, slow_step):  # noqa: F811
    row = invoices.objects.filter(pk=invoices.objects.create(total=900).pk)
    run, saved = office.start(bound(), entity_id=row.get().pk), threading.Event()

    @transaction.atomic
    def host():
        row.update(code="INV-1")
        saved.set()
        threading.Event().wait(0.4)
        return engine.comment(run.id, "Numbered", user=office.alice).status

    assert together(host, lambda: saved.wait(30) and approve(run, "gate", office.manager).status) == [
        "Active",
        "Completed",
    ]


def test_text_keys_that_differ_in_their_zeros_are_two_records(office, invoices):  # noqa: F811
    invoices.objects.create(code="0042", total=1), invoices.objects.create(code="42", total=2)
    assert [office.start(bound("code"), entity_id=code).context["total"] for code in ("0042", "42")] == [1, 2]


def test_retrying_a_failed_start_is_no_way_to_name_a_record(office, invoices, supplier):  # noqa: F811
    supplier.errors = [ValueError("Closed")]
    with refused("step_failed") as caught:
        office.start(xml.chain(act("book", "Book")), entity_id=invoices.objects.create().pk, remote=True)
    office.publish(bound())
    with refused("forbidden"):
        engine.retry_start(caught.value.extra["failed_start"], user=office.alice)


def test_in_a_batch_each_script_sees_those_before_it_and_fails_alone(office, invoices):  # noqa: F811
    row = invoices.objects.create(total=0)
    add = act("add", "ExecuteSql", "UPDATE invoice SET total = total + @amount, code = @code")
    read = act("read", "ExecuteSql", "SELECT total FROM invoice", SaveAs="sum")
    for steps, sums in (([add], [None] * 2), ([add, read], [{"total": 102}, {"total": 202}])):
        start = partial(office.start, xml.chain(xml.approval("gate", xml.user("manager")), *steps))
        runs = [start({"amount": amount, "code": code}) for amount, code in ((1, "A"), (10, None), (100, "C"))]
        items = [{"task": run.open_tasks[0].id, "decision": "Approve"} for run in runs]
        first, second, third = engine.decide_many(items, user=office.manager)
        assert (second.code, current(runs[1]).status) == ("step_failed", "Active")
        assert [first.context.get("sum"), third.context.get("sum")] == sums
    row.refresh_from_db()
    assert row.total == 202
