import re
from datetime import timedelta

from django.contrib import admin
from django.utils import timezone

from tests.backoffice.staff import staff
from tests.support import xml
from workflows.backoffice import screens
from workflows.backoffice.home import figures, menu
from workflows.jobs.models import Job, Lane
from workflows.jobs.registry import services


def tiles(client):
    """Each figure's value by its label, once its link has been followed."""
    found = re.findall(r'<a href="([^"]+)"><span>([^<]+)</span> <strong>([^<]+)', client.get("/admin/").text)
    assert all(client.get(address).status_code == 200 for address, _label, _value in found)
    return {label: value for _address, label, value in found}


def test_each_person_gets_the_figures_that_they_may_see(office, rival, time_machine):
    office.purchase()
    office.start(xml.gate(xml.role("Nobody")))
    rival.publish(xml.gate(xml.role("Finance")))
    time_machine.move_to(timezone.now() + timedelta(days=3))
    Job.objects.create(kind="mail", payload="{}", error="Bounced", died_at=timezone.now())
    work = {"Incidents": "1", "Failed": "0", "Overdue": "1", "Open": "2"}
    assert tiles(staff(office, "nora")) == {}
    assert tiles(staff(office, "vera", "view")) == work
    assert tiles(staff(rival, "gus", "manage")) == dict.fromkeys([*work, "Failed starts"], "0")
    everything = work | {"Failed starts": "0", "Dead jobs": "1", "Services": "Not running"}
    assert tiles(staff(office, "root", is_superuser=True)) == everything


def test_counts_stop_at_a_cap(office, monkeypatch):
    for module in (screens, figures):
        monkeypatch.setattr(module, "MOST_COUNTED", 2)
    for _ in range(4):
        office.purchase()
    assert tiles(staff(office, "vera", "view"))["Open"] == "1+"


def test_service_health_tells_the_worst(db):
    Lane.objects.bulk_create(Lane(name, last_run_at=timezone.now()) for name in services)
    assert figures.health()[0] == "Healthy"
    long_ago = timezone.now() - timedelta(minutes=10)
    for change, word in [
        ({"paused": True, "last_run_at": long_ago}, "Paused"),
        ({"error": "Broken"}, "Failing"),
        ({"paused": False}, "Not running"),
    ]:
        Lane.objects.filter(name="signoff.staffing").update(**change)
        assert figures.health()[::2] == (word, "Staffing check")


def test_a_host_can_keep_its_name_or_do_without_the_theme(office, settings, monkeypatch):
    vera = staff(office, "vera", is_superuser=True)
    themed = vera.get("/admin/").text
    assert "signoff/css/admin.css" in themed
    assert '<a href="/">Inbox</a>' in themed
    monkeypatch.setattr(admin.site, "site_header", "Acme ERP")
    assert "Acme ERP" in vera.get("/admin/").text
    # As in a host project, whose list has Django's admin first.
    settings.INSTALLED_APPS = [app for app in settings.INSTALLED_APPS if app != "signoff.assets"] + ["signoff.assets"]
    for address in ("/admin/", "/admin/auth/user/", "/admin/signoff_runtime/instance/"):
        stock = vera.get(address).text
        assert "signoff/css/admin.css" not in stock
        assert "Authentication and Authorization" in stock


def test_the_menu_keeps_every_model_and_puts_a_hosts_apps_last():
    def app(label, *names):
        return {"name": label, "app_label": label, "models": [{"object_name": n, "name": n} for n in names]}

    apps = [app("auth", "Permission", "User"), app("shop", "Order"), app("signoff_runtime", "FailedStart", "Instance")]
    assert [(group["name"], [model["name"] for model in group["models"]]) for group in menu.grouped(apps)] == [
        ("Requests", ["Instance", "FailedStart"]),
        ("Directory", ["User"]),
        ("auth", ["Permission"]),
        ("shop", ["Order"]),
    ]
