from types import ModuleType

import pytest
from asgiref.sync import async_to_sync
from django.conf.urls.i18n import i18n_patterns
from django.core.handlers.asgi import ASGIHandler
from django.urls import include, path

from signoff.asgi import with_live_events
from workflows.api import live


def call(application, address):
    sent = []

    async def send(message):
        sent.append(message)

    async_to_sync(application)({"type": "websocket", "path": address, "root_path": "/site"}, None, send)
    return sent


def saying(word):
    async def application(scope, receive, send):
        await send(word)

    return application


@pytest.mark.parametrize(
    ("address", "who"),
    [
        ("/site/nl/tools/ws/workflow/", "signoff"),
        ("/site/en/tools/ws/workflow", "signoff"),
        ("/site/ws/workflow/", "host"),
        ("/site/en/tools/", "host"),
        ("/site/chat/", "host"),
    ],
)
def test_only_the_socket_under_signoffs_prefix_is_taken_from_the_host(settings, monkeypatch, address, who):
    urls = ModuleType("urls")
    urls.urlpatterns = i18n_patterns(path("tools/", include("signoff.urls")))
    settings.ROOT_URLCONF = urls
    monkeypatch.setattr(live, "application", saying("signoff"))
    assert call(with_live_events(saying("host")), address) == [who]


def test_a_socket_that_nobody_serves_is_closed():
    assert call(with_live_events(ASGIHandler()), "/site/chat/") == [{"type": "websocket.close"}]
