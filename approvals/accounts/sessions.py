"""Django leaves expired sessions in the database until someone clears them."""

from datetime import timedelta
from importlib import import_module

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from workflows.jobs.registry import service


@service("signoff.sessions", title=_("Forget expired sign-ins"), every=timedelta(days=1))
def forget_expired() -> None:
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()
