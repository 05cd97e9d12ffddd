"""The ASGI application. Views run through WSGI in threads, which is about twice as fast as Django's ASGI handler."""

import os
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter
from django.core.wsgi import get_wsgi_application

from config.server.chunked import with_content_length
from workflows.jobs.broadcast import Application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

_pages = cast(Application, WSGIMiddleware(cast(Any, get_wsgi_application())))

from workflows.api import live  # noqa: E402 - it needs the apps that the line above has loaded.


async def _sockets(scope: Any, receive: Any, send: Any) -> None:
    if scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/") == "/ws/workflow":
        await live.application(scope, receive, send)
    else:
        await send({"type": "websocket.close"})


application = ProtocolTypeRouter({"http": with_content_length(_pages), "websocket": _sockets})
