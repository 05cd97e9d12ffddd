import pytest
from django.urls import reverse
from playwright.sync_api import expect

from notifications.models import Notification, Preferences
from workflows.jobs.runner import drain
from workflows.runtime import inbox


def test_opening_a_notification_marks_it_and_leads_to_its_task(office, client):
    office.purchase()
    drain()
    address = reverse("signoff:notification", args=[Notification.objects.get().pk])
    client.force_login(office.alice)
    assert client.post(address).status_code == 404
    client.force_login(office.manager)
    assert client.get(address).status_code == 405
    assert client.post(address).url == reverse("signoff:task", args=[inbox.tasks(office.manager).get().pk])
    assert client.get(reverse("signoff:notification_count")).json() == {"unread": 0}


def test_many_notifications_come_in_pages(office, client):
    about = {"user": office.alice, "company": office.company, "kind": "message"}
    made = Notification.objects.bulk_create(Notification(facts={"text": f"<i>{n}%s"}, **about) for n in range(120))
    client.force_login(office.alice)
    first = client.get(reverse("signoff:notifications"), {"before": "9" * 99})
    assert all(words in first.text for words in ("99+", "&lt;i&gt;119%s"))
    assert "&gt;89%s" in client.get(reverse("signoff:notifications"), {"before": first.context["older"]}).text
    client.post(reverse("signoff:notifications_read"), {"up_to": made[-2].pk})
    assert Notification.objects.get(read_at=None) == made[-1]


@pytest.mark.only_on("sqlite")
def test_the_bell_follows_live_events_and_the_settings_are_saved(live_server, office, client, page):
    client.force_login(office.manager)
    page.context.add_cookies([{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}])
    page.goto(live_server.url + reverse("signoff:notifications"))
    expect(page.get_by_text("Nothing new")).to_be_visible()

    office.purchase()
    drain()
    page.evaluate("document.dispatchEvent(new CustomEvent('signoff:live', {detail: {type: 'Notification'}}))")
    expect(page.get_by_role("link", name="Notifications 1 unread")).to_be_visible()
    expect(page.get_by_text("Your approval is needed: Desk")).to_be_visible()
    page.get_by_role("button", name="Mark all as read").click()
    expect(page.locator(".bell-count")).to_be_hidden()

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("One digest a day").check()
    page.get_by_label("Time of the digest").select_option("17:00")
    page.get_by_label("My request is returned or ends").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("settings are saved")).to_be_visible()
    assert Preferences.objects.values_list("email", "digest_hour", "muted").get() == ("digest", 17, ["requests"])
