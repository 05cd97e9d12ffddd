import os

from django.contrib.staticfiles.handlers import ASGIStaticFilesHandler
from django.core.asgi import get_asgi_application
from signoff.asgi import with_live_events

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

# The static files handler is for development only.
application = with_live_events(ASGIStaticFilesHandler(get_asgi_application()))
