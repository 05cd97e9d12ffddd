"""System checks for what a host project has left out. Each hint is the line to add."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core import checks
from django.core.checks import CheckMessage, Error, Warning
from django.shortcuts import resolve_url
from django.template import TemplateDoesNotExist, loader
from django.urls import NoReverseMatch, is_valid_path, reverse

from signoff.settings import APPS
from workflows import conf

_CONFIGURE = "At the end of your settings: from signoff.settings import configure; configure(globals())"


def _check(function: Callable[[], Iterator[CheckMessage]]) -> Callable[[], Iterator[CheckMessage]]:
    checks.register(lambda **kwargs: list(function()), "signoff")
    return function


def _mounted(name: str) -> bool:
    try:
        return bool(reverse(name))
    except NoReverseMatch:
        return False


@_check
def installed() -> Iterator[CheckMessage]:
    if missing := [app for app in APPS if not apps.is_installed(app)]:
        yield Error(f"INSTALLED_APPS lacks {', '.join(missing)}.", _CONFIGURE, id="signoff.E004")
        return
    try:
        template: Any = loader.get_template("signoff/base.html")
    except TemplateDoesNotExist:
        hint = 'In TEMPLATES, give the DjangoTemplates backend "APP_DIRS": True.'
        yield Error("Signoff's templates cannot be found.", hint, id="signoff.E005")
        return
    if (processor := "django.template.context_processors.request") not in template.backend.engine.context_processors:
        hint = f'Add "{processor}" to the context_processors in TEMPLATES.'
        yield Error("Signoff's pages need the request.", hint, id="signoff.E006")


@_check
def user_model() -> Iterator[CheckMessage]:
    fields = {field.name for field in get_user_model()._meta.get_fields()}
    if not fields >= {"groups", "user_permissions", "is_superuser"}:
        hint = "Add django.contrib.auth.models.PermissionsMixin to its base classes."
        yield Error("Roles are groups, and the user model has none.", hint, id="signoff.E007")
    if "is_active" not in fields:
        hint = "Add to it: is_active = models.BooleanField(default=True)"
        yield Error("The user model needs a field that says who can be given tasks.", hint, id="signoff.E008")


@_check
def addresses() -> Iterator[CheckMessage]:
    if not _mounted("signoff:inbox"):
        hint = 'Add to your urlpatterns: path("signoff/", include("signoff.urls"))'
        yield Warning("Signoff's pages are not in the URL configuration.", hint, id="signoff.W001")
        return
    try:
        login = urlsplit(resolve_url(settings.LOGIN_URL))
        # Outside a request, a script name is not taken off.
        works = login.netloc or settings.FORCE_SCRIPT_NAME or is_valid_path(login.path)
    except NoReverseMatch:
        works = False
    if not works:
        hint = 'Set LOGIN_URL to your login page. To use Signoff\'s: LOGIN_URL = "signoff:login"'
        yield Warning(f"There is no page at LOGIN_URL ({settings.LOGIN_URL}).", hint, id="signoff.W002")
    if not _mounted("admin:signoff_definitions_definition_changelist"):
        hint = (
            "Mount admin.site.urls or, for an AdminSite of your own, call signoff.admin.add_screens(site) in urls.py."
        )
        yield Warning("Signoff's admin screens cannot be reached.", hint, id="signoff.W003")


@_check
def own_settings() -> Iterator[CheckMessage]:
    site = urlsplit(conf.site_url())
    if site.scheme not in ("http", "https") or not site.netloc or site.path:
        hint = 'Give the scheme and host, without a path: SIGNOFF_URL = "https://www.example.com"'
        yield Warning("Links in mail need the site's address.", hint, id="signoff.W004")
    if not getattr(settings, "SIGNOFF_DATA_DIR", None):
        hint = 'Before configure(globals()): SIGNOFF_DATA_DIR = BASE_DIR / "signoff-data"'
        yield Warning("Signoff has no private folder for its keys and uploads.", hint, id="signoff.W005")
