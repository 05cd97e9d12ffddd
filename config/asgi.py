"""The ASGI application. Views run through WSGI in threads, which is about twice as fast as Django's ASGI handler."""

import gc
import os
from importlib import import_module
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from config.server.chunked import with_content_length
from signoff.asgi import with_live_events
from workflows.jobs.broadcast import Application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

_pages = cast(Application, WSGIMiddleware(cast(Any, get_wsgi_application())))
application = with_live_events(with_content_length(_pages))

# What is loaded by now stays for good. Each full collection would spend a tenth of a second on looking at it.
import_module(settings.ROOT_URLCONF)
gc.freeze()
