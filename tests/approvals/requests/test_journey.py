"""A requester's way in Chromium: find the workflow, fill it in, see the route, send it, and follow it."""

from decimal import Decimal

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from workflows import engine
from workflows.runtime.models import Instance

PASTE = """(input, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("width", [360, 1280])
def test_a_request_from_the_catalogue_to_its_approval(live_server, page, office, claim, alice, width):
    expect.set_options(timeout=20_000)
    failures = []
    page.on("pageerror", lambda error: failures.append(error))
    name = settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": alice.client.cookies[name].value, "url": live_server.url}])
    page.set_viewport_size({"width": width, "height": 800})

    page.goto(f"{live_server.url}/new")
    assert_accessible(page)
    page.get_by_role("link", name="Expense claim").click()
    page.get_by_label("What for").fill("Conference")
    page.get_by_label("Total").fill("1.500")
    page.get_by_label("Budget owner").fill("direc")
    expect(page.get_by_role("option", name="director")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Write 1500 or 1.5.")).to_be_visible()
    page.get_by_label("Total").fill("1500")

    page.get_by_label("Lines, row 1, Item").evaluate(PASTE, 'Wrong\t1\r\n"Hotel ""Sun"""\t1,400.00\t31/3/2027\tyes\r\n')
    page.get_by_role("button", name="Remove Lines, row 1").click()
    page.get_by_role("button", name="Add a row").click()
    page.keyboard.type("Taxi")
    page.get_by_label("Receipt").set_input_files(
        {"name": "hotel.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"}
    )
    expect(page.get_by_text("hotel.pdf")).to_be_visible()

    page.get_by_role("button", name="Send request").click()
    expect(page.get_by_role("alert")).to_contain_text("Lines, row 2, Amount: This is required.")
    assert_accessible(page)
    page.get_by_role("link", name="Lines, row 2, Amount").click()
    page.keyboard.type("100")
    expect(page.locator("#route")).to_contain_text("Anyone in Finance")
    expect(page.get_by_role("alert")).to_be_hidden()
    page.get_by_role("button", name="Send request").dblclick()

    with page.expect_download() as download:
        page.get_by_role("link", name="hotel.pdf").click()
    assert download.value.suggested_filename == "hotel.pdf"
    instance = Instance.objects.get()
    assert instance.values["owner"] == "director"
    assert instance.values["lines"] == [
        {"what": 'Hotel "Sun"', "amount": Decimal(1400), "day": "2027-03-31", "billable": True},
        {"what": "Taxi", "amount": Decimal(100), "day": None, "billable": False},
    ]

    page.get_by_role("link", name="My requests").first.click()
    expect(page.locator(".so-request-who")).to_contain_text("manager")
    assert_accessible(page)
    engine.decide(instance.pk, "review", decision="Approve", user=office.manager)
    page.evaluate("document.dispatchEvent(new CustomEvent('signoff:live', {detail: {type: 'ExecutionUpdated'}}))")
    expect(page.locator(".so-request-who")).to_contain_text("Finance")
    page.get_by_label("Search my requests").fill("holiday")
    expect(page.get_by_text("None of your requests fit")).to_be_visible()
    assert not failures
