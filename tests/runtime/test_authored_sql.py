import sqlite3
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.db import connection, transaction
from django.db.transaction import TransactionManagementError

from tests.support.invoices import invoices  # noqa: F401
from workflows.core.errors import Refused
from workflows.definitions import business_tables
from workflows.runtime import authored_sql

pytestmark = pytest.mark.usefixtures("invoices")

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
SLOW_WRITE = f"UPDATE invoice SET total = ({ENDLESS} SELECT count(*) FROM n)"


@pytest.fixture
def invoice(request):
    return request.getfixturevalue("invoices").objects.create(code="0042", total=Decimal("900.50"))


@pytest.fixture
def hurried(settings):
    settings.SIGNOFF_LIMITS = {"sql_seconds": 0.05}


def run(text, /, **variables):
    with transaction.atomic():
        return authored_sql.run(text, variables, want_result=True)


def refusal(text, **variables):
    with pytest.raises(Refused) as caught:
        run(text, **variables)
    assert caught.value.code == "step_failed"
    return caught.value.detail


@pytest.mark.parametrize("column", ["id", "code", "uid"])
@pytest.mark.parametrize("test", ["{} = @EntityId", "@EntityId = invoice.{}", '"{}" IN (NULL, @EntityId)'])
def test_an_entity_id_finds_integer_text_and_uuid_keys(invoice, column, test):
    text = f"UPDATE invoice SET status = 'Paid' WHERE {test.format(column)}"
    assert run(text, EntityId=str(getattr(invoice, column))) == {"rows": 1}


@pytest.mark.parametrize("row", ["VALUES ({})", "SELECT {}"])
def test_inserted_values_are_what_the_hosts_model_reads(invoice, row):
    values = row.format("@uid, @total, coalesce(@none, 'New'), @total, @due, @at, @lines")
    given = {"uid": str(invoice.uid), "total": Decimal("19.90"), "none": None, "due": date(2027, 3, 1)}
    run(
        f"INSERT INTO invoice (uid, code, status, total, due, seen_at, lines) {values}",
        **given,
        at="2027-03-01T10:00:00+01:00",
        lines=[{"amount": Decimal("1.5")}],
    )
    added = type(invoice).objects.get(uid=invoice.uid, seen_at=datetime(2027, 3, 1, 9, tzinfo=UTC))
    assert (added.code, added.total, added.due) == ("19.90", Decimal("19.90"), date(2027, 3, 1))
    assert added.lines == [{"amount": 1.5}]


@pytest.mark.parametrize("text", ["O'Brien'; --", "back\\slash\\", "100% %s ? @other", "é😀"])
def test_text_stays_text(invoice, text):
    assert run("UPDATE invoice SET code=@text; SELECT code, 7 % 4 AS rest FROM invoice", text=text) == {
        "code": text,
        "rest": 3,
    }


def test_numbers_compare_as_numbers_and_null_can_be_tested(invoice):
    text = (
        "SELECT @amount/4 AS part, 1-@less AS sum FROM invoice WHERE @amount < 1000 AND @x IS NULL AND total = @total"
    )
    found = run(text, amount=Decimal("10.00"), less=-5, x=None, total=Decimal("900.500"))
    assert found == {"part": Decimal("2.5"), "sum": 6}


def test_a_long_decimal_reaches_a_text_column_whole(invoice):
    exact = "12345678901234567890.123456789"
    assert run("UPDATE invoice SET code = @n RETURNING code", n=Decimal(exact)) == {"code": exact}


def test_results_are_plain_data(invoice):
    run("UPDATE invoice SET due = '2027-03-01', seen_at = @at", at=datetime(2027, 3, 1, 9, tzinfo=UTC))
    row = {"total": Decimal("900.5"), "due": "2027-03-01", "seen_at": "2027-03-01T09:00:00Z"}
    assert run("SELECT total, due, seen_at FROM invoice") == row
    assert run("SELECT 1 FROM invoice WHERE id < 0") is None
    assert run("SELECT 1 AS n UNION SELECT 2 ORDER BY 1 DESC") == [{"n": 2}, {"n": 1}]
    assert run("SELECT 1; WITH x AS (SELECT 1) DELETE FROM invoice") == {"rows": 1}
    assert authored_sql.run("SELECT 1, 2", {}) is None


@pytest.mark.only_on("postgresql")
def test_json_results_keep_exact_numbers():
    assert run("SELECT '[0.10]'::jsonb AS a, '[0.1]'::json AS b") == {"a": [Decimal("0.1")], "b": [Decimal("0.1")]}


def test_dotted_paths_are_read_from_a_lazy_mapping():
    class Lazy:
        def __getitem__(self, name):
            return {"centre": {"owner": "bob"}}[name]

    assert authored_sql.run("SELECT @centre.owner AS owner", Lazy(), want_result=True) == {"owner": "bob"}


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [
        ("SELECT @absent", 1, "@absent"),
        ("SELECT @x.absent", {}, "@x.absent"),
        ("SELECT * FROM nowhere", 1, "nowhere"),
        ("UPDATE invoice SET status = 'Paid'; UPDATE invoice SET status = @x", None, "status"),
        ("SELECT @x", "\ud800", "surrogate"),
        ("SELECT 1 AS a, 2 AS a", 1, "share a name"),
        (f"{ENDLESS} SELECT i FROM n", 1, "larger than"),
        ("COMMIT", 1, "cannot begin"),
        ("DELETE FROM auth_user", 1, "off limits"),
    ],
)
def test_a_failure_names_its_cause_and_is_rolled_back(invoice, text, value, cause):
    assert cause in refusal(text, x=value)
    assert run("SELECT status FROM invoice") == {"status": "Draft"}


def test_a_hosts_own_user_table_is_protected(monkeypatch):
    assert business_tables.account_tables() == {"auth_user", "auth_user_groups", "auth_user_user_permissions"}
    monkeypatch.setattr(business_tables, "account_tables", lambda: {"accounts_person"})
    assert "off limits" in refusal("UPDATE Accounts_Person SET is_superuser = true")


def test_a_foreign_key_to_a_user_may_be_set(invoice, admin_user):
    assert run("UPDATE invoice SET owner_id = @SessionUserId", SessionUserId=admin_user.pk) == {"rows": 1}


def test_a_slow_query_is_stopped_and_the_connection_is_as_before(invoice, hurried, django_user_model):
    assert "0.05 seconds" in refusal(f"SELECT 1; {ENDLESS} SELECT count(*) FROM n")
    assert django_user_model.objects.count() == 0
    with connection.cursor() as cursor:
        cursor.execute(f"{ENDLESS} SELECT count(*) FROM (SELECT i FROM n LIMIT 500000) AS few")
        assert cursor.fetchone() == (500000,)


@pytest.mark.only_on("postgresql")
def test_the_callers_timeout_comes_back():
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL statement_timeout = '77s'")
        run("SELECT 1; SELECT 2")
        cursor.execute("SHOW statement_timeout")
        assert cursor.fetchone() == ("77s",)


@pytest.mark.only_on("sqlite")
def test_sqlite_itself_refuses_a_protected_table_that_the_scanner_cannot_see():
    assert "prohibited" in refusal("SELECT 1 AS ['], password FROM auth_user AS [']")


@pytest.mark.only_on("sqlite")
def test_a_repeated_statement_expires_no_prepared_statement(invoice):
    prepared = []
    run("UPDATE invoice SET status = 'Again'")
    connection.connection.set_authorizer(lambda action, *_: prepared.append(action) or sqlite3.SQLITE_OK)
    try:
        for _ in range(3):
            authored_sql.run("UPDATE invoice SET status = 'Again'", {})
    finally:
        connection.connection.set_authorizer(None)
    assert prepared.count(sqlite3.SQLITE_UPDATE) == 1


@pytest.mark.django_db(transaction=True)
def test_a_slow_write_is_refused(invoice, hurried):
    assert "0.05 seconds" in refusal(SLOW_WRITE)
    assert run("SELECT total FROM invoice") == {"total": Decimal("900.5")}


@pytest.mark.only_on("sqlite")
@pytest.mark.django_db(transaction=True)
def test_a_caller_learns_that_sqlite_ended_its_transaction(invoice, hurried):
    rows = type(invoice).objects
    with transaction.atomic():
        rows.update(status="Mine")
        with pytest.raises(authored_sql.TransactionLost, match="whole transaction"):
            run(SLOW_WRITE)
        with pytest.raises(TransactionManagementError):
            rows.update(status="Half")
        connection.connection.execute("UPDATE invoice SET status = 'Half'")
    assert rows.get().status == "Draft"
