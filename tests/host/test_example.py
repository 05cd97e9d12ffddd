"""examples/host has a `config` package and a user model of its own, so it runs in processes of its own."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.processes import ROOT
from tests.support.programs import free_port, listens, running, wait_until

SHOP = ROOT / "examples" / "host"
SET_UP = """
from django.contrib.auth.models import Permission
from django.core.management import call_command
from people.models import User

call_command("migrate", verbosity=0)
call_command("import_people", "people.csv")
call_command("publish", "shop/order-approval.xml")
for user in User.objects.filter(email__in=["alice@example.com", "morgan@example.com"]):
    user.is_staff = True
    user.set_password("secret")
    user.save()
    user.user_permissions.set(Permission.objects.filter(content_type__app_label="shop"))
call_command("signoff_jobs", "--once")
"""


@pytest.fixture
def shop(tmp_path, empty_database_url):
    """The options with which to run a process of the shop."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "SHOP_", "CELERY_"))}
    own = {"SHOP_DATA_DIR": str(tmp_path), "SHOP_DATABASE_URL": empty_database_url, "PYTHONUNBUFFERED": "1"}
    return {"cwd": SHOP, "env": env | own | {"DJANGO_SETTINGS_MODULE": "config.settings"}}


def run(shop, *arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=600, **shop)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_shops_own_tests_pass(shop):
    assert " passed" in run(shop, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider")


@pytest.mark.only_on("sqlite")
def test_an_order_is_approved_in_the_browser_with_the_shops_own_celery_worker(shop, redis_url, page, tmp_path):
    port, log = free_port(), tmp_path / "worker.log"
    site = f"http://127.0.0.1:{port}"
    assert "Jobs run" in run(shop, "manage.py", "shell", "-c", SET_UP)
    shop["env"] |= {"SHOP_REDIS_URL": redis_url, "SHOP_URL": site}

    def log_in(page, who, address):
        page.goto(site + address)
        page.get_by_label("Email").fill(f"{who}@example.com")
        page.get_by_label("Password").fill("secret")
        page.get_by_role("button", name="Log in").click()

    with ExitStack() as stack:
        celery = [sys.executable, "-m", "celery", "-A", "config", "worker", "-c", 1, "-l", "INFO", "--without-mingle"]
        stack.enter_context(
            running(celery, stdout=stack.enter_context(log.open("w")), stderr=subprocess.STDOUT, **shop)
        )
        stack.enter_context(
            running([sys.executable, "-m", "uvicorn", "config.asgi:application", "--port", port], **shop)
        )
        wait_until(lambda: listens(port), timeout=120)

        log_in(page, "morgan", "/tools/signoff/")
        page.locator("html[data-live=on]").wait_for()

        buyer = stack.enter_context(page.context.browser.new_context()).new_page()
        log_in(buyer, "alice", "/office/shop/purchaseorder/add/")
        buyer.get_by_label("Supplier").fill("Desks Ltd")
        buyer.get_by_label("Total").fill("800")
        buyer.get_by_role("button", name="Save and continue editing").click()
        buyer.get_by_role("button", name="Send for approval").click()

        # It arrives in the open inbox, by way of the worker and the WebSocket.
        page.get_by_role("link", name="Desks Ltd").wait_for(timeout=90_000)
        wait_until(lambda: f"{site}/tools/signoff/tasks/" in log.read_text())
        wait_until(lambda: "signoff.start_due_services" in log.read_text().partition(" ready.")[2])

        page.goto(buyer.url)
        page.get_by_role("button", name="Approve").click()
        expect(page.locator(".field-number")).to_contain_text("PO-00001", timeout=20_000)
        wait_until(lambda: page.reload() and page.locator(".field-closed_at .readonly").inner_text() != "-")
