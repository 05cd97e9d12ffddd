import re
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from tests.approvals.accounts import provider
from tests.approvals.inbox.conftest import Tab, visit  # noqa: F401
from workflows.jobs.runner import drain

PASSWORD = "a horse of another colour"


def browse(url, user=None, client=None):
    """Opens an address, following redirects, in a new browser unless one is given."""
    client = client or Client()
    if user:
        client.force_login(user)
    return Tab(client, client.get(url, follow=True))


def give_password(user):
    user.set_password(PASSWORD)
    user.save()
    return user


def signed_in_as(client):
    user = client.get("/sign-in").wsgi_request.user
    return user.get_username() if user.is_authenticated else None


@pytest.fixture
def mailed(settings, mailoutbox):
    """`mailed(user)` runs the jobs that are due, and gives the links in that person's latest mail by their labels."""
    settings.SIGNOFF_EMAIL_CONFIGURED = True
    settings.SIGNOFF_URL = "http://testserver"

    def links(user):
        drain()
        texts = [mail.body for mail in mailoutbox if mail.to == [user.email]]
        return dict(re.findall(r"^(.+): (http\S+)$", texts[-1], re.MULTILINE)) if texts else {}

    return links


@pytest.fixture
def wait():
    with time_machine.travel(timezone.now()) as clock:
        yield lambda **span: clock.shift(timedelta(**span))


@pytest.fixture
def sso(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with provider.running() as server:
        settings.SIGNOFF_OIDC = {"issuer": server.url, **provider.CLIENT}
        yield server
