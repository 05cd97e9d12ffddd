"""Whole journeys in Chromium."""

import pytest
from django.test import Client
from django.urls import reverse

from tests.support import xml
from tests.support.accessibility import assert_accessible
from workflows import engine

pytestmark = pytest.mark.only_on("sqlite")

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}


@pytest.fixture
def open_as(browser):
    contexts, faults = [], []

    def open_(user, site, path, **options):
        client = Client()
        client.force_login(user)
        contexts.append(context := browser.new_context(**options))
        context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": site}])
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(site + path)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert faults == []


def decisions(run):
    events = engine.audit(run.id, user=engine.SYSTEM)
    return [(event.decision, event.comment) for event in events if event.type == "decided"]


def test_a_link_is_decided_on_a_phone_without_javascript(office, live_server, open_as):
    first, second = office.purchase(), office.purchase()
    link = reverse("signoff:task", args=[first.tasks[0].id], query={"decision": "approve"})
    page = open_as(office.manager, live_server.url, link, viewport=PHONE, java_script_enabled=False)

    page.get_by_role("button", name="Approve", exact=True).click()
    page.get_by_text("Approved: Desk").wait_for()
    page.get_by_role("checkbox", name="Desk").check()
    page.get_by_role("textbox", name="Comment").fill("One is enough")
    page.get_by_role("button", name="Reject").click()

    page.get_by_text("You are all caught up").wait_for()
    assert (decisions(first), decisions(second)) == ([("Approve", "")], [("Reject", "One is enough")])


def test_an_inbox_is_cleared_from_the_keyboard(office, live_server, open_as):
    office.publish(xml.example("purchase.xml"))
    items = [{"context": {"title": f"Desk {number}", "amount": 2000}} for number in range(28)]
    runs = engine.start_many("PurchaseApproval", items, user=office.alice)
    page = open_as(office.manager, live_server.url, reverse("signoff:inbox"), viewport=DESKTOP)

    def keys(*names, text=""):
        for name in names[:-1]:
            page.keyboard.press(name)
        page.keyboard.type(text)
        with page.expect_navigation():
            page.keyboard.press(names[-1])

    keys("j", "j", "r", "Control+Enter", text="a rare extra")
    assert page.evaluate("document.activeElement.textContent") == "Desk 2"
    keys("Enter")
    assert_accessible(page)
    keys("a", "Enter")
    page.keyboard.press("*")
    assert_accessible(page)
    keys("a", "Enter")
    page.get_by_text("25 tasks approved.").wait_for()
    keys("a", "Enter")

    page.get_by_text("You are all caught up").wait_for()
    assert decisions(runs.pop(1)) == [("Reject", "a rare extra")]
    assert all(decisions(run) == [("Approve", "")] for run in runs)


def test_pages_follow_live_and_a_stale_tab_keeps_its_comment(office, database_url, signoff, settings, open_as):
    run = office.purchase()
    site = signoff.serve(SECRET_KEY=settings.SECRET_KEY).url
    inbox = open_as(office.manager, site, reverse("signoff:inbox"), viewport=PHONE)
    task = open_as(office.manager, site, reverse("signoff:task", args=[run.tasks[0].id]), viewport=PHONE)
    own = open_as(office.alice, site, reverse("signoff:request", args=[run.id]), viewport=DESKTOP)
    for page in (inbox, task):
        page.wait_for_selector("html[data-live=on]")
    task.get_by_label("Comment", exact=True).fill("Fine at this price")
    task.reload()
    task.wait_for_selector("html[data-live=on]")
    inbox.get_by_role("checkbox", name="Desk").check()

    own.get_by_role("button", name="Recall").click()
    own.get_by_label("Amount").fill("9000")
    own.get_by_label("Amount").press("Enter")
    assert_accessible(own)
    own.get_by_role("button", name="Resubmit").click()

    inbox.get_by_text("9,000").wait_for()
    assert not inbox.get_by_role("checkbox", name="Desk").is_checked()
    assert_accessible(inbox)
    task.get_by_text("This request has changed since you opened it.").wait_for()
    task.get_by_role("button", name="Approve", exact=True).click()
    task.get_by_text("Changed since you last saw it").wait_for()
    assert decisions(run) == []
    assert_accessible(task)

    task.get_by_role("button", name="Approve", exact=True).click()
    own.locator("#route").get_by_text("Approved").wait_for()
    assert decisions(run) == [("Approve", "Fine at this price")]
