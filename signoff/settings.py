"""Signoff's part of a project's settings. A settings module imports this, so it imports no models."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

_ROOT = Path(__file__).resolve().parents[1]
# A wheel carries templates, static files and examples in a folder of their own; a checkout has them at its top.
ASSETS = _ROOT / "signoff_assets" if (_ROOT / "signoff_assets").is_dir() else _ROOT

APPS = [
    "signoff",
    "signoff.assets",
    "designer",
    "approvals",
    "notifications",
    "workflows.backoffice",
    "workflows.api",
    "workflows.runtime",
    "workflows.attachments",
    "workflows.definitions",
    "workflows.directory",
    "workflows.audit",
    "workflows.jobs",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "guardian",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

# A form has one input for each cell, and the largest context has about 44,000.
FORM_FIELDS = 50_000

# IMMEDIATE is SQLite's form of the instance lock. FULL makes an approval survive a power cut.
SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
}
# Only the engine's own cursor prepares statements: Django's binds on the client and ignores the threshold.
POSTGRESQL_OPTIONS = {"pool": {"min_size": 1, "max_size": 40, "timeout": 10}, "prepare_threshold": 2}

# That check builds a schema of every view in the project. Signoff builds its own, of its API alone.
SCHEMA_SETTINGS = {"ENABLE_DJANGO_DEPLOY_CHECK": False}


def configure(settings: dict[str, Any]) -> None:
    """Call as `configure(globals())` at the end of a settings module. It adds, and overrules nothing that is set."""
    _refuse_shadows()
    own = list(settings.get("INSTALLED_APPS", ()))
    # Last, so that the project's templates, static files and commands come first.
    settings["INSTALLED_APPS"] = own + [app for app in APPS if not any(_is(entry, app) for entry in own)]

    if not any(_is(entry, "guardian") for entry in own):
        # Signoff reads guardian's tables itself, and needs neither its anonymous account nor its backend. With a
        # second backend, the project's own calls of `login(request, user)` would fail.
        settings.setdefault("ANONYMOUS_USER_NAME", None)
        settings["SILENCED_SYSTEM_CHECKS"] = [*settings.get("SILENCED_SYSTEM_CHECKS", ()), "guardian.W001"]

    if not any(_is(entry, "drf_spectacular") for entry in own):
        settings.setdefault("SPECTACULAR_SETTINGS", SCHEMA_SETTINGS)

    settings.setdefault("DATA_UPLOAD_MAX_NUMBER_FIELDS", FORM_FIELDS)

    database = settings.get("DATABASES", {}).get("default", {})
    if "sqlite" in database.get("ENGINE", ""):
        database["OPTIONS"] = SQLITE_OPTIONS | database.get("OPTIONS", {})

    storages, folder = settings.get("STORAGES", global_settings.STORAGES), settings.get("SIGNOFF_DATA_DIR")
    disk = global_settings.STORAGES["default"]["BACKEND"]
    if folder and storages.get("default", {}).get("BACKEND") == disk:
        # A project's MEDIA_ROOT is often served to anyone.
        private = {"BACKEND": disk, "OPTIONS": {"location": Path(folder, "uploads")}}
        settings["STORAGES"] = {"signoff": private, **storages}


def _is(entry: str, app: str) -> bool:
    """Whether an entry of INSTALLED_APPS is this app, by its name or by an AppConfig."""
    if app == "django.contrib.admin" and entry.endswith("AdminConfig"):  # The way to have a default site of one's own.
        return True
    return entry == app or entry.startswith(f"{app}.apps.")


def _refuse_shadows() -> None:
    """Django would fail on an import before it ran any system check."""
    for name in ("designer", "approvals", "notifications", "workflows"):
        spec = find_spec(name)
        if spec and spec.origin and not Path(spec.origin).resolve().is_relative_to(_ROOT / name):
            raise ImproperlyConfigured(
                f"{spec.origin} hides Signoff's package '{name}'. Rename it, or move it into a package of your own."
            )
