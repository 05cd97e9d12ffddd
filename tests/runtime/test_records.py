from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.db import OperationalError, connection, transaction

from tests.support.invoices import invoices  # noqa: F401
from workflows.core.errors import Refused
from workflows.core.graph import Binding
from workflows.directory.models import Company
from workflows.runtime import records

pytestmark = pytest.mark.usefixtures("invoices")


@pytest.fixture(params=[{"table": "Invoice"}, {"model": "signoff_backoffice.Invoice"}], ids=["table", "model"])
def binding(request):
    fields = ("Total", "due", "seen_at", "lines", "owner_id")
    return Binding(**request.param, status="status", tenant="company_id", fields=fields)


@pytest.fixture
def acme(db):
    return Company.objects.create(name="Acme").pk


@pytest.fixture
def invoice(request, acme):
    return request.getfixturevalue("invoices").objects.create(id=7, code="0042", company_id=acme, total="900.10")


def refusal(call, *args, **kwargs):
    with pytest.raises(Refused) as caught, transaction.atomic():
        call(*args, **kwargs)
    assert caught.value.code == "step_failed"
    return caught.value.detail


def test_what_is_written_is_read_back(binding, invoice, acme, admin_user):
    assert records.read(binding, "7", acme)["Total"] == Decimal("900.10")
    values = {"Total": Decimal("0.30"), "lines": [{"n": Decimal("1.5")}], "owner_id": admin_user.pk}
    times = {"due": "2027-03-01", "seen_at": "2027-03-01T10:00:00+01:00"}
    assert records.write(binding, "7", acme, status="Approved", values=values | times | {"code": "not bound"})
    found = records.read(binding, "7", acme)
    if binding.table and connection.vendor == "sqlite":
        assert found["lines"] == '[{"n":1.5}]'
        found["lines"] = values["lines"]
    assert found == values | {"due": date(2027, 3, 1), "seen_at": datetime(2027, 3, 1, 9, tzinfo=UTC)}
    assert type(invoice).objects.filter(status="Approved", code="0042", seen_at=found["seen_at"]).exists()


@pytest.mark.parametrize("key", ["code", "uid", "due"])
def test_any_type_of_column_can_be_the_key(binding, invoice, acme, key):
    records.write(binding, "7", acme, values={"due": date(2027, 3, 1)})
    invoice.refresh_from_db()
    by_key = replace(binding, primary_key=key, fields=())
    assert records.read(by_key, str(getattr(invoice, key)), acme) == {}
    assert records.write(by_key, str(getattr(invoice, key)), acme, status="Paid")
    assert records.read(by_key, "42", acme) is None


@pytest.mark.parametrize("entity_id", ["8", "e-17", "007", " 7", "7.0", "", "9" * 30, "7\x00", "\ud800"])
def test_an_id_that_is_no_key_finds_nothing_and_breaks_nothing(binding, invoice, acme, entity_id):
    assert records.read(binding, entity_id, acme) is None
    assert not records.write(binding, entity_id, acme, status="Paid")
    assert type(invoice).objects.get().status == "Draft"


def test_another_companys_row_is_not_there(binding, invoice):
    other = Company.objects.create(name="Other").pk
    assert records.read(binding, "7", other) is None
    assert not records.write(binding, "7", other, status="Paid")


def test_a_second_company_stops_a_binding_without_a_tenant(binding, invoice, acme):
    open_to_all = replace(binding, tenant="")
    assert records.write(open_to_all, "7", acme)
    Company.objects.create(name="Other")
    assert "several companies" in refusal(records.read, open_to_all, "7", acme)
    assert "several companies" in refusal(records.write, open_to_all, "7", acme, status="Paid")
    assert records.write(replace(open_to_all, shared=True), "7", acme, status="Paid")


def test_failures_name_their_cause(binding, invoice, acme):
    type(invoice).objects.create(id=8, code="0042", company_id=acme)
    by_code = replace(binding, primary_key="code")
    assert "Several rows" in refusal(records.read, by_code, "0042", acme)
    assert "Several rows" in refusal(records.write, by_code, "0042", acme, status="Paid")
    assert 'Did you mean "status"' in refusal(records.write, replace(binding, status="stats"), "7", acme, status="x")
    assert "total" in refusal(records.write, binding, "7", acme, values={"Total": None})
    assert not type(invoice).objects.exclude(status="Draft").exists()


@pytest.mark.parametrize("target", [{"table": "auth_user"}, {"model": "auth.User"}, {"table": "AUTH_USER"}])
def test_accounts_cannot_be_bound(acme, target):
    assert "off limits" in refusal(records.write, Binding(**target, status="is_superuser"), "1", acme, status="1")


def test_a_models_foreign_key_is_read_as_its_id(invoice, acme, admin_user):
    binding = Binding(model="signoff_backoffice.Invoice", fields=("owner",))
    records.write(binding, "7", acme, values={"owner": str(admin_user.pk)})
    assert records.read(binding, "7", acme) == {"owner": admin_user.pk}


@pytest.mark.only_on("postgresql")
@pytest.mark.django_db(transaction=True)
def test_reading_locks_the_row(binding, invoice, acme):
    def lock_too():
        try:
            with transaction.atomic():
                type(invoice).objects.select_for_update(nowait=True).get()
        finally:
            connection.close()

    with transaction.atomic(), ThreadPoolExecutor(1) as pool:
        records.read(binding, "7", acme)
        assert isinstance(pool.submit(lock_too).exception(), OperationalError)
