from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial

import pytest
from django.db import OperationalError, connection, transaction

from tests.support.invoices import invoices  # noqa: F401
from workflows.core import fields
from workflows.core.errors import Refused
from workflows.core.graph import Binding, Field, FieldType
from workflows.directory.models import Company
from workflows.runtime import records

pytestmark = pytest.mark.usefixtures("invoices")


@pytest.fixture(params=[{"table": "Invoice"}, {"model": "shop.Invoice"}], ids=["table", "model"])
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
    given, lines = values | times | {"code": "not bound"}, declared(lines="List")
    assert records.write(binding, "7", acme, status="Approved", values=given, fields=lines)
    found = records.read(binding, "7", acme, fields=lines)
    assert fields.plain(found) == values | {"due": "2027-03-01", "seen_at": NINE}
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
    binding = Binding(model="shop.Invoice", fields=("owner",))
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


def declared(**types):
    return {name: Field(name=name, type=FieldType(type)) for name, type in types.items()}


@pytest.fixture
def legacy(acme):
    """Makes a table that Django did not, with one row, and reads its column as a field of the given type would."""

    def make(column_type, literal, field_type):
        with connection.cursor() as cursor:
            cursor.execute("DROP TABLE IF EXISTS legacy")
            cursor.execute(f"CREATE TABLE legacy (id integer PRIMARY KEY, x {column_type})")
            cursor.execute(f"INSERT INTO legacy VALUES (1, {literal})")
        return partial(cleaned, Binding(table="legacy", fields=("x",)), "1", acme, declared(x=field_type))

    return make


def cleaned(binding, entity_id, company, declared, **changes):
    if changes:
        records.write(binding, entity_id, company, values=changes, fields=declared)
    found = records.read(binding, entity_id, company, fields=declared)
    return {name: fields.coerce(declared[name], value) for name, value in found.items()}


NINE = "2027-03-01T09:00:00+00:00"
COLUMNS = [
    ("boolean", "TRUE", "Boolean", True, False),
    ("bool", "'true'", "Boolean", True, False),
    ("integer", "0", "Boolean", False, True),
    ("smallint", "NULL", "Boolean", None, True),
    ("timestamp", "'2027-03-01 09:00:00'", "DateTime", NINE, "2028-01-01T00:30:00.250000+00:00"),
    ("timestamptz", "'2027-03-01 10:00:00+01:00'", "DateTime", NINE, None),
    ("text", "'2027-03-01 09:00'", "DateTime", NINE, "2028-01-01T00:30:00+00:00"),
    ("date", "'2027-03-01'", "Date", "2027-03-01", "2028-02-29"),
    ("numeric(12, 2)", "900.10", "Decimal", Decimal("900.1"), Decimal("1234567890.07")),
    ("double precision", "0.1", "Decimal", Decimal("0.1"), Decimal("19.9")),
    ("double precision", "1e16", "Integer", 10**16, 3),
    ("text", "'0042'", "Text", "0042", "100% 'é'"),
    ("text", "'[0.12345678901234567890]'", "Json", [Decimal("0.12345678901234567890")], "just text"),
    ("json", "'[0.12345678901234567890]'", "Json", [Decimal("0.12345678901234567890")], "just text"),
    ("jsonb", "'\"12\"'", "Json", "12", {"a": None}),
]


def test_columns_of_any_type_give_what_their_fields_take_and_take_it_back(legacy):
    for column_type, literal, field_type, stored, edited in COLUMNS:
        read = legacy(column_type, literal, field_type)
        assert (column_type, read()) == (column_type, {"x": stored})
        assert (column_type, read(x=edited)) == (column_type, {"x": edited})


@pytest.mark.only_on("sqlite")
def test_what_sqlite_let_into_a_column_is_never_guessed_at(legacy):
    for column_type, literal, field_type in [
        ("bool", "2", "Boolean"),
        ("date", "'01/02/2027'", "Date"),
        ("datetime", "1800000000", "DateTime"),
        ("decimal", "'1,500'", "Decimal"),
    ]:
        with pytest.raises(ValueError, match=r"Must be|ambiguous"):
            legacy(column_type, literal, field_type)()
    assert "x does not hold JSON" in refusal(legacy("text", "'[1,'", "Json"))


def test_json_keeps_every_digit(binding, invoice, acme):
    exact = {"lines": [Decimal("0.12345678901234567890")]}
    assert cleaned(replace(binding, fields=("lines",)), "7", acme, declared(lines="Json"), **exact) == exact


def test_a_user_field_is_written_to_a_foreign_key_as_the_users_id(binding, invoice, acme, admin_user):
    found = cleaned(replace(binding, fields=("owner_id",)), "7", acme, declared(owner_id="User"), owner_id="admin")
    assert found == {"owner_id": str(admin_user.pk)}


def test_a_uuid_has_one_spelling_so_that_a_record_has_one_request(binding, invoice, acme):
    uid = "abcdef00-0000-4000-8000-000000000000"
    type(invoice).objects.update(uid=uid)
    by_uid = replace(binding, primary_key="uid", fields=())
    assert [records.read(by_uid, key, acme) for key in (uid, uid.upper(), f"{{{uid}}}")] == [{}, None, None]
