"""Calendars and lookup tables."""

from decimal import Decimal

import pytest
from django.conf import settings

from tests.directory.support import CENTRES, errors, role, signed_in, table, trail, url
from workflows.directory import lookups
from workflows.directory.models import Calendar, LookupKey, LookupRow


def find(office, **matches):
    return lookups.find(office.company.pk, "Cost centres", matches)


def columns(table, **changes):
    """The table's form, with changes to its columns by name."""
    data = {"name": table.name, "columns-TOTAL_FORMS": 5, "columns-INITIAL_FORMS": 5}
    for index, column in enumerate(table.columns.all()):
        values = {"id": column.pk, "name": column.name, "type": column.type} | changes.get(column.name, {})
        data |= {f"columns-{index}-{field}": value for field, value in values.items()}
    return data


def test_a_calendar_is_saved_as_understood_or_refused_by_field(office, staff):
    add, base = url("calendar", "add"), {"company": office.company.pk, "name": "Office", "country": "US"}
    wrong = errors(staff.post(add, base | {"monday": "9-5", "subdivision": "Bavaria", "days_off": "soon"}))
    assert set(wrong) == {"monday", "subdivision", "days_off"}
    assert "at least one day" in errors(staff.post(add, base))["__all__"]
    staff.post(add, base | {"monday": "1pm-12am, 9 to 12", "subdivision": "california"})
    saved = Calendar.objects.get()
    assert (saved.monday, saved.subdivision) == ("09:00-12:00, 13:00-24:00", "CA")
    assert "Thanksgiving" in staff.get(url("calendar", "change", saved.pk)).text
    assert "already has" in errors(staff.post(add, base | {"name": "OFFICE", "monday": "9-17"}))["name"]


def test_rows_are_searched_edited_added_and_deleted(office, staff):
    centres = table(office, CENTRES.replace("1500.10", "1.1250"))
    field = {column.name: f"column_{column.pk}" for column in centres.columns.all()}
    rows = url("lookuptable", "rows", centres.pk)
    ((row, _cells),) = staff.get(rows, {"q": "ALI 0042"}).context["rows"]
    assert staff.get(rows, {"q": "\x00", "p": "9" * 30}).context["rows"] == []
    address = url("lookuptable", "row", centres.pk, row)
    opened = staff.get(address).context["form"].initial

    assert "two ways" in errors(staff.post(address, opened | {field["budget"]: "1,500"}))[field["budget"]]
    staff.post(address, opened | {field["owner"]: "manager"})
    assert find(office, owner="manager")["budget"] == Decimal("1.125")
    ((actor, old, new),) = trail("lookup_table_row_changed")
    assert (actor, old["owner"], new["owner"]) == ("keeper", "alice", "manager")
    for again in ({field["owner"]: "late"}, {"_delete": "yes"}):
        assert "Someone else" in errors(staff.post(address, opened | again))["__all__"]

    staff.post(url("lookuptable", "row_add", centres.pk), {field["code"]: "007", field["budget"]: "1.234,50"})
    staff.post(address, staff.get(address).context["form"].initial | {"_delete": "yes"})
    assert find(office, code="007")["budget"] == Decimal("1234.5")
    with pytest.raises(lookups.NoMatch):
        find(office, code="0042")
    assert (
        "owner</span> <del>alice</del> <ins>manager</ins>" in staff.get(url("lookuptable", "history", centres.pk)).text
    )

    viewer = signed_in(office.hire("viewer", role("Viewers", "view_lookuptable").name, is_staff=True))
    assert viewer.get(rows).status_code == 200
    assert {viewer.post(url("lookuptable", view, centres.pk)).status_code for view in ("row_add", "import")} == {403}


def test_changing_columns_carries_the_rows_along(office, staff):
    centres = table(office)
    address = url("lookuptable", "change", centres.pk)
    assert "“0042” starts with a zero" in staff.post(address, columns(centres, code={"type": "Number"})).text
    assert staff.post(address, columns(centres, code={"name": "OWNER"})).context["errors"]

    changes = {"code": {"name": "Cost Centre"}, "budget": {"type": "Text"}, "owner": {"DELETE": "on"}}
    staff.post(address, columns(centres, **changes))

    assert find(office, budget="20") == {"cost_centre": "42", "budget": "20", "opens": None, "active": False}
    assert [row["owner"] for row in trail("lookup_table_rows_changed")[0][1]] == ["alice", "finance"]
    assert not staff.get(url("lookuptable", "rows", centres.pk), {"q": "alice"}).context["rows"]
    assert "0042</span> <del>owner: alice</del>" in staff.get(url("lookuptable", "history", centres.pk)).text
    assert "Rows: 2" in staff.get(url("lookuptable", "delete", centres.pk)).text
    staff.post(url("lookuptable", "delete", centres.pk), {"post": "yes"})
    assert (LookupRow.objects.count(), LookupKey.objects.count()) == (0, 0)


def test_a_new_table_cannot_have_a_column_twice(office, staff):
    data = {"company": office.company.pk, "name": "New", "columns-TOTAL_FORMS": 2, "columns-INITIAL_FORMS": 0}
    for index, name in enumerate(("Cost centre", "cost_centre")):
        data |= {f"columns-{index}-name": name, f"columns-{index}-type": "Text"}
    assert "duplicate" in staff.post(url("lookuptable", "add"), data).text


@pytest.mark.only_on("sqlite")
def test_finance_makes_a_table_from_a_file_and_corrects_a_row(transactional_db, office, staff, live_server, page):
    cookie = staff.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    page.goto(live_server.url + url("lookuptable", "add"))
    page.fill("#id_name", "Cost centres")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Import rows").click()
    page.set_input_files("#id_file", {"name": "centres.csv", "mimeType": "text/csv", "buffer": CENTRES.encode()})
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_role("link", name="0042").click()
    page.get_by_label("owner").fill("manager")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("The row was saved.").wait_for()
    assert find(office, code="0042") == {
        "code": "0042",
        "owner": "manager",
        "budget": Decimal("1500.1"),
        "opens": "2027-01-31",
        "active": True,
    }
