"""Whole journeys through the admin, in Chromium."""

import pytest

from tests.backoffice.staff import staff
from tests.support import xml
from tests.support.accessibility import assert_accessible
from tests.support.world import approve, current, holders
from workflows.jobs.runner import drain

pytestmark = pytest.mark.only_on("sqlite")


@pytest.fixture
def home(office, live_server, page):
    faults = []
    session = staff(office, "root", is_superuser=True).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield lambda: page.goto(f"{live_server.url}/admin/")
    assert faults == []


def test_an_incident_is_found_on_the_home_page_and_cleared(office, page, home):
    approve(office.purchase(10), "finance", office.finance)
    run = office.purchase()
    office.manager.delete()
    drain()
    home()
    assert_accessible(page)
    page.get_by_role("link", name="Incidents 1").click()
    page.get_by_role("link", name="Desk").click()
    page.get_by_text("manager is no longer an active user").first.wait_for()
    page.locator(".sd-shape").first.wait_for()
    assert_accessible(page)
    page.get_by_role("link", name="Reassign").click()
    page.get_by_label("To", exact=True).fill("director")
    page.get_by_label("Reason").fill("The manager has left")
    page.get_by_role("button", name="Preview").click()
    assert_accessible(page)
    page.get_by_role("button", name="Confirm").click()
    page.locator(".messagelist").get_by_text("The problem at “Manager” was cleared").wait_for()
    assert (holders(current(run)), current(run).incidents) == (["director"], [])

    page.get_by_role("link", name="Requests").first.click()
    page.get_by_label("Tick all").check()
    assert page.locator("[name=id]:checked").count() == 2
    assert_accessible(page)
    page.get_by_role("link", name="Insight").click()
    page.get_by_role("link", name="Purchase approval").click()
    page.locator("[data-tone=heat]").first.wait_for()
    assert_accessible(page)


def test_a_handover_on_a_phone(office, page, home):
    run = office.start(xml.gate(xml.user("manager")))
    page.set_viewport_size({"width": 360, "height": 740})
    home()
    page.get_by_role("link", name="Handover").click()
    page.get_by_label("Who is leaving").fill("manager")
    page.keyboard.press("Enter")
    page.get_by_label("Successor").fill("finance")
    page.get_by_label("Reason").fill("Retires")
    assert_accessible(page)
    page.get_by_role("button", name="Hand over").click()
    page.get_by_text("All that was listed has moved").wait_for()
    assert holders(current(run)) == ["finance"]
    home()
    page.get_by_role("link", name="Add: Memberships").click()
    page.locator(".selector").wait_for()
    assert_accessible(page)


def test_an_export_of_a_search_shows_its_progress(office, page, home):
    run, other = office.purchase(entity_id="INV-7"), office.purchase()
    home()
    page.get_by_role("link", name="Audit trail").click()
    page.get_by_role("searchbox", name="Search").fill("INV-7")
    page.keyboard.press("Enter")
    page.get_by_text("Showing the requests with the entity id INV-7").wait_for()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    page.get_by_text("CSV: Done").wait_for()
    assert [each.id in download.value.path().read_text() for each in (run, other)] == [True, False]
    assert_accessible(page)
