"""Settings of the stand-alone product, from the environment. docs/configuration.md lists the variables."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

from config.address import settings_for
from config.secret import kept_secret

env = environ.Env()


def _text(name: str, default: str = "") -> str:
    """An empty variable counts as not set."""
    return os.environ.get(name, "").strip() or default


def _url(name: str, *schemes: str) -> str:
    url = _text(name)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and parts.port != 0
    except ValueError:
        valid = False
    if url and not valid:
        # The value may hold a password, so it is not repeated.
        starts = ", ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must be a URL that starts with one of {starts} (percent-encode a password)")
    return url


_ROOT = Path(__file__).resolve().parents[1]
# A wheel carries templates, static files and examples in a folder of their own; a checkout has them at its top.
ASSETS = _ROOT / "signoff_assets" if (_ROOT / "signoff_assets").is_dir() else _ROOT

SIGNOFF_DATA_DIR = Path(_text("SIGNOFF_DATA_DIR", "signoff-data")).expanduser().resolve()
try:
    SIGNOFF_DATA_DIR.mkdir(parents=True, exist_ok=True, mode=0o700)
    SECRET_KEY = _text("SECRET_KEY") or kept_secret(SIGNOFF_DATA_DIR / "secret-key")
except OSError as error:
    raise ImproperlyConfigured(f"SIGNOFF_DATA_DIR must be a folder that Signoff can write to: {error}") from None
MEDIA_ROOT = SIGNOFF_DATA_DIR / "uploads"
FILE_UPLOAD_HANDLERS = ["workflows.attachments.uploads.CappedHandler", *global_settings.FILE_UPLOAD_HANDLERS]
# A form has one input for each cell, and the largest context has about 44,000.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000

DEBUG = False
_address = settings_for(_text("SIGNOFF_URL", "http://127.0.0.1:8000"))
globals().update(_address)
SIGNOFF_WEBHOOK_ALLOWED_HOSTS = _text("SIGNOFF_WEBHOOK_ALLOWED_HOSTS").lower().replace(",", " ").split()

INSTALLED_APPS = [
    "config.server",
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
    "django_celery_beat",
    "guardian",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "config.server.health.middleware",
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
        "DIRS": [ASSETS / "templates"],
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
    own = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(SIGNOFF_DATA_DIR / "signoff.sqlite3")}
    database: dict[str, Any] = env.db_url_config(url) if url else own
    if "sqlite" in database["ENGINE"]:
        # IMMEDIATE is SQLite's form of the instance lock. FULL makes an approval survive a power cut.
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        }
    else:
        # Only the engine's own cursor prepares statements: Django's binds on the client and ignores the threshold.
        options = {"pool": {"min_size": 1, "max_size": 40, "timeout": 10}, "prepare_threshold": 2}
    return {**database, "OPTIONS": options | database.get("OPTIONS", {})}


DATABASES = {"default": _database(_url("DATABASE_URL", "postgres", "postgresql", "sqlite"))}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend", "guardian.backends.ObjectPermissionBackend"]
ANONYMOUS_USER_NAME = None
LOGIN_URL = LOGOUT_REDIRECT_URL = "signoff:login"
LOGIN_REDIRECT_URL = "signoff:inbox"

USE_TZ = True
TIME_ZONE = _text("TIME_ZONE", "UTC")

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

_email_url = _url("EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl", "smtps", "consolemail")
SIGNOFF_EMAIL_CONFIGURED = bool(_email_url)
_email = env.email_url_config(_email_url or "dummymail://")
_usual_port = 465 if _email.get("EMAIL_USE_SSL") else 587 if _email.get("EMAIL_USE_TLS") else 25
globals().update(_email, EMAIL_PORT=_email["EMAIL_PORT"] or _usual_port)
EMAIL_TIMEOUT = 30
_mail_host = _address["ALLOWED_HOSTS"][0]
DEFAULT_FROM_EMAIL = _text(
    "DEFAULT_FROM_EMAIL", f"Signoff <signoff@{_mail_host if _mail_host[-1].isalpha() else 'localhost'}>"
)

_redis_url = _url("REDIS_URL", "redis", "rediss")
if _redis_url:
    # The default Redis layer times out when idle.
    _layer = {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [_redis_url]}}
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, float] = {"socket_connect_timeout": 5}
else:
    _layer = {"BACKEND": "channels.layers.InMemoryChannelLayer"}
    # The in-memory broker is polled, so this is how late a job may start.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.01}
CHANNEL_LAYERS = {"default": _layer}

CELERY_BROKER_URL = _redis_url or "memory://localhost"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "signoff"
CELERY_RESULT_EXPIRES = None
# Threads start when needed. The lanes limit how many work, so this only has to exceed their sum.
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = 64
CELERY_WORKER_ENABLE_REMOTE_CONTROL = bool(_redis_url)
CELERY_BEAT_SCHEDULER = "workflows.jobs.beat:Scheduler"
CELERY_BEAT_SYNC_EVERY = 1

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A refused request is the caller's news, not the operator's.
    "loggers": {"django": {"level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
