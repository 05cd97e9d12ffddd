"""From a real mail to a decision, in Chromium on a phone."""

import pytest
from lxml import html

from tests.approvals.accounts.conftest import PASSWORD, give_password
from tests.support.accessibility import assert_accessible
from tests.support.world import events
from workflows.jobs.runner import drain

pytestmark = pytest.mark.only_on("sqlite")


def test_from_mail_to_decision(office, live_server, smtp_server, page, settings):
    def approve_link():
        drain()
        mail = [each for each in smtp_server.messages if each["To"] == "manager@example.com"][-1]
        return html.fromstring(mail.get_body(["html"]).get_content()).xpath("//a[. = 'Approve']/@href")[0]

    faults, referrers = [], []
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: referrers.append(request.headers.get("referer", "")))
    page.set_viewport_size({"width": 360, "height": 740})
    settings.SIGNOFF_URL, settings.SIGNOFF_SIGNED_LINK_HOURS = live_server.url, 72
    give_password(office.manager)

    signed = office.purchase()
    page.goto(approve_link())
    assert_accessible(page)
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("You approved this request").wait_for()
    assert not [each for each in referrers if "key=" in each]

    settings.SIGNOFF_SIGNED_LINK_HOURS = 0
    usual = office.purchase()
    page.goto(approve_link())
    assert_accessible(page)
    page.get_by_label("Username").fill("manager")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Approve", exact=True).click()
    page.get_by_text("Approved: Desk").wait_for()
    assert [each.data.get("via") for run in (signed, usual) for each in events(run, "decided")] == ["e-mail link", None]

    page.goto(f"{live_server.url}/account")
    assert_accessible(page)
    page.get_by_role("link", name="Cover").click()
    page.get_by_label("Who stands in for you").fill("fin")
    page.get_by_role("option", name="finance").click()
    page.get_by_label("Last day").fill("2999-01-01")
    page.get_by_role("button", name="Arrange cover").click()
    page.get_by_text("Your cover is arranged").wait_for()
    assert_accessible(page)
    assert faults == []
