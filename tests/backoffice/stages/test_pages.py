from pathlib import Path

import lxml.html
import pytest
from django.contrib import admin
from django.test import Client

from tests.support import xml
from tests.support.accessibility import assert_accessible
from tests.support.world import holders
from workflows import engine
from workflows.backoffice.definitions import page as pages
from workflows.backoffice.stages import versions
from workflows.core.stages import writing
from workflows.core.stages.table import Condition, Kind, Operator, Row, Table, Who
from workflows.definitions import publishing
from workflows.definitions.models import Definition

MATRIX = Path(__file__).parents[3] / "examples/approval-matrix.csv"


def url(name, *args):
    return pages.url(admin.site, name, *args)


def staff(company, name, *rights):
    client = Client()
    client.force_login(company.grant(company.hire(name, is_staff=True), *rights))
    return client


class Editor:
    """The table's page in a browser without JavaScript."""

    def __init__(self, client, flow):
        self.client, self.flow = client, flow
        self.answer = client.get(url("stages", flow.pk))

    @property
    def page(self):
        return lxml.html.fromstring(self.answer.text)

    def press(self, button, **typed):
        values = dict(self.page.get_element_by_id("so-stages").form_values())
        values |= {name.replace("__", "-"): value for name, value in typed.items()}
        self.answer = self.client.post(url("stages", self.flow.pk), values | {"do": button}, follow=True)
        self.flow.refresh_from_db()
        return self

    def row(self, number):
        return self.page.xpath(f"//*[@aria-label='Row {number}']")[0].text_content()


@pytest.fixture
def erin(office):
    return staff(office, "erin", "add", "change", "publish", "view")


@pytest.fixture
def flow(office):
    return office.publish(writing.write(versions.starter(), "Spend").xml)


def rows(flow):
    return [(row.order, row.who.name or row.who.kind) for row in versions.current(flow).table.rows]


def test_rows_are_added_moved_and_removed_without_javascript(erin, flow):
    editor = Editor(erin, flow).press("add_field")
    editor.press("add_row", t__fields__1__label="Net amount", t__fields__1__type="Decimal", t__fields__1__required="on")
    editor.press("add_condition:1", t__rows__1__who__name="Finance")
    editor.press("add_row", t__rows__1__conditions__0__value="1,000")
    editor.press("up:2", t__rows__2__who__kind="user", t__rows__2__who__name="directer").press("save")
    assert "not a plain number" in editor.row(3)
    assert flow.draft is None
    editor.press("save", t__rows__2__conditions__0__value="1000", t__settings__send_back="")
    assert rows(flow) == [("1", "manager"), ("2", "directer"), ("3", "Finance")]
    assert 'Did you mean "director"?' in editor.row(2)
    table = versions.current(flow).table
    assert table.rows[2].conditions == (Condition("net_amount", Operator.OVER, "1000"),)
    assert (table.settings.send_back, table.settings.distinct) == (False, True)
    assert "no field “net_amount”" in editor.press("remove_field:1").press("check").row(3)
    editor.press("remove_condition:2:0").press("remove_row:1").press("review", t__rows__0__order="7")
    assert rows(flow) == [("3", "Finance"), ("7", "manager")]
    assert "Someone in Finance" in editor.answer.text
    assert editor.answer.redirect_chain[-1][0] == url("publish", flow.pk)


def test_a_long_table_stays_below_the_limit_on_inputs(office, erin):
    many = tuple(Row("1", Who(Kind.ROLE, "Finance"), (Condition(value=f"@n == {n}"),) * 3) for n in range(100))
    flow = publishing.create(company=office.company, user=None, xml=writing.write(Table((), many), "Long").xml)
    Editor(erin, flow).press("edit:70").press("save", t__rows__70__who__name="Directors")
    assert rows(flow) == [("1", "Directors" if n == 70 else "Finance") for n in range(100)]


def test_changes_to_the_xml_are_shown_and_undone_only_on_request(erin, flow):
    publishing.save(definition=flow, user=None, xml=flow.live.xml.replace('Label="Manager"', 'Label="Boss"'))
    editor = Editor(erin, flow)
    assert "changed outside this table" in editor.answer.text
    assert "Boss" in editor.answer.text
    assert "<h2>Stages</h2>" not in erin.get(url("publish", flow.pk)).text
    assert "Tick the box" in editor.press("save").answer.text
    shown = flow.head.hash
    publishing.save(definition=flow, user=None, xml=flow.head.xml.replace("Boss", "Chief"))
    assert editor.press("save", replace=shown).answer.status_code == 409
    assert "Tick the box" in editor.press("save").answer.text
    assert "Chief" in flow.head.xml
    editor.press("save", replace=flow.head.hash)
    assert flow.head.xml == flow.live.xml


def test_a_colleagues_version_is_shown_before_it_can_be_replaced(erin, flow):
    mine, theirs = Editor(erin, flow), Editor(erin, flow)
    theirs.press("save", t__rows__0__who__kind="role", t__rows__0__who__name="Finance")
    mine.press("add_row").press("save", t__rows__1__who__name="Directors")
    assert (mine.answer.status_code, rows(flow)) == (409, [("1", "Finance")])
    assert "Someone in Finance" in mine.answer.text
    mine.press("save")
    assert rows(flow) == [("1", "manager"), ("2", "Directors")]
    publishing.restore(definition=flow, version=flow.versions.get(number=2), user=None)
    assert rows(flow) == [("1", "Finance")]


def test_who_may_see_and_change_it(office, rival, flow, erin):
    reader, stranger = staff(office, "rob", "view"), staff(rival, "sue", "view", "change", "add")
    shown = reader.get(url("stages", flow.pk)).text
    assert "The requester&#x27;s manager" in shown
    assert "<datalist" not in shown
    assert "gloria" not in erin.get(url("stages", flow.pk)).text
    for address in (url("stages", flow.pk), url("stages_import", flow.pk)):
        assert [client.post(address).status_code for client in (reader, stranger)] == [403, 404]
    assert reader.get(url("add_stages")).status_code == 403
    stranger.post(url("add_stages"), {"company": office.company.pk, "name": "Theirs"})
    assert "already means" in erin.post(url("add_stages"), {"company": office.company.pk, "name": "spend"}).text
    assert Definition.objects.count() == 1
    other = office.publish(xml.example("purchase.xml"))
    assert "not a stage list" in erin.get(url("stages", other.pk)).text


def test_bad_input_saves_nothing(erin, flow):
    for typed in ({"table": "[" * 9999}, {"table": '{"rows": 1}'}, {"t__rows__0__who__kind": "boss"}):
        assert Editor(erin, flow).press("save", **typed).answer.status_code == 400
    for typed in ({"t__rows__0__title": "a\x00"}, {"t__rows__0__order": "9" * 5000}, {"notes": "\x00"}):
        assert "Not saved" in Editor(erin, flow).press("save", t__fields__0__label="New", **typed).answer.text
    for button in ("up:0", "down:0", "remove_row:99", "remove_condition:0:7", "edit:" + "9" * 5000, "x"):
        assert "Always" in Editor(erin, flow).press(button).row(1)
    assert flow.versions.count() == 1


@pytest.mark.only_on("sqlite")
def test_from_a_matrix_to_a_running_workflow_in_a_browser(live_server, office, erin, page):
    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()
        page.locator("[aria-busy]").wait_for(state="detached")

    def row(number):
        return page.get_by_role("group", name=f"Row {number}")

    page.context.add_cookies([{"name": "sessionid", "value": erin.cookies["sessionid"].value, "url": live_server.url}])
    page.goto(live_server.url + url("changelist"))
    page.get_by_role("link", name="New stage list").click()
    page.get_by_label("Name").fill("Spend")
    press("Add and import an approval matrix")
    page.get_by_label("CSV or XLSX file").set_input_files(MATRIX)
    press("Preview")
    page.get_by_text("Anything between 1,000 and 1,001 goes to the higher band").wait_for()
    assert_accessible(page)
    press("Import")
    press("Add a row")
    page.keyboard.press("Tab")
    page.keyboard.type("Legl")
    press("Add a condition", row(5))
    press("Add a field")
    page.keyboard.type("Contract")
    page.keyboard.press("Tab")
    row(5).get_by_label("Field", exact=True).select_option(label="Contract")
    row(5).get_by_label("Operator").select_option(label="is filled in")
    row(5).get_by_label("Order").fill("1")
    press("Check without saving")
    row(2).get_by_text("Nobody in the company holds the role").wait_for()
    page.set_viewport_size({"width": 360, "height": 700})
    assert_accessible(page)
    row(2).get_by_label("Name of the role").fill("Directors")
    press("Save and review for publishing")
    press("Publish version 3")
    page.get_by_text("Version 3 is live").first.wait_for()
    context = {"title": "Desk", "amount": 5, "department": "Sales", "contract": "C-1"}
    assert holders(engine.start("Spend", context=context, user=office.alice)) == ["manager", "Directors"]
