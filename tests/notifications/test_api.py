from notifications.models import Preferences
from tests.notifications.steps import api
from workflows.jobs.runner import drain


def test_listing_and_marking_ones_own_notifications(office, rival, client):
    runs = [office.purchase(), office.purchase()]
    drain()
    client.force_login(office.manager)
    listed = api(client, "get", "notifications").json()["results"]
    assert [each["instance"] for each in listed] == [run.id for run in reversed(runs)]
    assert listed[0]["text"] == "Your approval is needed: Desk (Purchase approval)"
    assert api(client, "post", "notifications_read", {"ids": [listed[0]["id"]]}).json() == {"unread": 1}
    assert api(client, "get", "notifications", {"unread": "true"}).json()["results"] == listed[1:]
    for bad in ({"ids": [10**30]}, {"ids": "all"}, {"ids": None}):
        assert api(client, "post", "notifications_read", bad).status_code == 400

    client.force_login(office.alice)
    api(client, "post", "notifications_read", {"ids": [listed[1]["id"]]})
    assert api(client, "get", "notifications").json()["results"] == []
    client.force_login(office.manager)
    assert api(client, "post", "notifications_read", {"ids": []}).json() == {"unread": 1}
    office.manager.signoff_memberships.all().delete()
    assert api(client, "get", "notifications").json()["results"] == []


def test_preferences(office, client):
    client.force_login(office.alice)
    usual = api(client, "get", "notification_preferences").json()
    assert (usual["email"], usual["bell"], len(usual["topics"])) == ("each", True, 5)
    for change in ({"email": "digest", "topics": ["tasks"]}, {"topics": ["tasks", "requests"]}):
        changed = api(client, "put", "notification_preferences", change).json()
    assert changed == usual | {"email": "digest", "topics": ["tasks", "requests"]}
    assert not Preferences.objects.get().wants("reminder")
    for bad in ({"email": []}, {"digest_hour": 24}, {"topics": ["x"]}, {"bell": "no"}, {"bel": True}):
        assert api(client, "put", "notification_preferences", bad).status_code == 400
