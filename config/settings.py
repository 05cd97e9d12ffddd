"""Settings of the stand-alone product, from the environment. docs/configuration.md lists the variables."""

from pathlib import Path
from typing import Any

import environ

env = environ.Env()

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates and static files inside this package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SIGNOFF_DATA_DIR = Path(env.str("SIGNOFF_DATA_DIR", "signoff-data")).resolve()
SIGNOFF_DATA_DIR.mkdir(parents=True, exist_ok=True, mode=0o700)
SIGNOFF_URL = env.str("SIGNOFF_URL", "http://127.0.0.1:8000").rstrip("/")

SECRET_KEY = env.str("SECRET_KEY", "replaced-by-a-generated-key")
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]

INSTALLED_APPS = [
    "designer",
    "approvals",
    "notifications",
    "workflows.backoffice",
    "workflows.api",
    "workflows.runtime",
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
    "django_celery_beat",
    "guardian",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "config.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]


def _database(url: str) -> dict[str, Any]:
    database: dict[str, Any] = env.db_url_config(url)
    if "sqlite" in database["ENGINE"]:
        # IMMEDIATE is SQLite's form of the instance lock. FULL makes an approval survive a power cut.
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        }
    else:
        # Only the engine's own cursor prepares statements: Django's binds on the client and ignores the threshold.
        options = {"pool": {"min_size": 1, "max_size": 20}, "prepare_threshold": 2}
    return {**database, "OPTIONS": options | database.get("OPTIONS", {})}


DATABASES = {"default": _database(env.str("DATABASE_URL", "") or f"sqlite:///{SIGNOFF_DATA_DIR / 'signoff.sqlite3'}")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend", "guardian.backends.ObjectPermissionBackend"]
ANONYMOUS_USER_NAME = None

USE_TZ = True
TIME_ZONE = env.str("TIME_ZONE", "UTC")

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
