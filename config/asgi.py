"""The ASGI application. Views run through WSGI in threads, which is about twice as fast as Django's ASGI handler."""

import os
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application

from config.server.chunked import with_content_length
from workflows.jobs.broadcast import Application, listening

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

_pages = cast(Application, WSGIMiddleware(cast(Any, get_wsgi_application())))
_live = URLRouter([])

application = ProtocolTypeRouter({"http": with_content_length(_pages), "websocket": listening(_live)})
