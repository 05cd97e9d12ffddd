"""Settings of the stand-alone product, from the environment. docs/configuration.md lists the variables."""

from contextlib import suppress
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

from config.address import settings_for
from config.environment import data_folder, number, one_of, text, url
from signoff import settings as shared
from workflows.kept import kept_secret

env = environ.Env()

ASSETS = shared.ASSETS

SIGNOFF_DATA_DIR = data_folder()
try:
    SIGNOFF_DATA_DIR.mkdir(parents=True, exist_ok=True, mode=0o700)
    SECRET_KEY = text("SECRET_KEY") or kept_secret(SIGNOFF_DATA_DIR / "secret-key")
except OSError as error:
    raise ImproperlyConfigured(f"SIGNOFF_DATA_DIR must be a folder that Signoff can write to: {error}") from None
SECRET_KEY_FALLBACKS = text("SECRET_KEY_FALLBACKS").split()
SIGNOFF_AUDIT_KEY_FILE = text("SIGNOFF_AUDIT_KEY_FILE")
MEDIA_ROOT = SIGNOFF_DATA_DIR / "uploads"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
FILE_UPLOAD_HANDLERS = ["workflows.attachments.uploads.CappedHandler", *global_settings.FILE_UPLOAD_HANDLERS]
DATA_UPLOAD_MAX_NUMBER_FIELDS = shared.FORM_FIELDS

DEBUG = False
_address = settings_for(text("SIGNOFF_URL", "http://127.0.0.1:8000"))
globals().update(_address)
SIGNOFF_WEBHOOK_ALLOWED_HOSTS = text("SIGNOFF_WEBHOOK_ALLOWED_HOSTS").lower().replace(",", " ").split()

INSTALLED_APPS = ["config.server", *shared.APPS, "axes", "django_celery_beat"]

MIDDLEWARE = [
    "config.server.health.middleware",
    "config.server.traffic.middleware",
    "config.server.security.unknown_proxies",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "config.server.security.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "approvals.accounts.preferences.middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
# Browsers preload HSTS for whole domains only, which is for a domain's owner to ask.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
SPECTACULAR_SETTINGS = shared.SCHEMA_SETTINGS

ROOT_URLCONF = "config.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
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


def _database(address: str) -> dict[str, Any]:
    own = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(SIGNOFF_DATA_DIR / "signoff.sqlite3")}
    database: dict[str, Any] = env.db_url_config(address) if address else own
    if "sqlite" not in database["ENGINE"]:
        return {**database, "OPTIONS": shared.POSTGRESQL_OPTIONS | database.get("OPTIONS", {})}
    if database["NAME"] != ":memory:":
        # SQLite would let everybody read it. Its log files take this mode too.
        with suppress(OSError):
            Path(database["NAME"]).touch(0o600, exist_ok=False)
    # Views run in a fixed pool of threads, so each keeps one connection and its prepared statements.
    return {**database, "CONN_MAX_AGE": None, "OPTIONS": shared.SQLITE_OPTIONS | database.get("OPTIONS", {})}


DATABASES = {"default": _database(url("DATABASE_URL", "postgres", "postgresql", "sqlite"))}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTHENTICATION_BACKENDS = [
    "config.server.security.Throttle",
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
ANONYMOUS_USER_NAME = None
LOGIN_URL = LOGOUT_REDIRECT_URL = "signoff:login"
LOGIN_REDIRECT_URL = "signoff:inbox"
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]

# By username and address together, and never prolonged, so that nobody can lock another person out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_CLIENT_IP_CALLABLE = "config.server.security.client_address"
AXES_LOCKOUT_TEMPLATE = "signoff/accounts/locked.html"
# django-axes keeps the rest of a failed form.
AXES_SENSITIVE_PARAMETERS = ["username", "next", "old_password", "new_password1", "new_password2"]
AXES_DISABLE_ACCESS_LOG = True
# Its screens know nothing of companies.
AXES_ENABLE_ADMIN = False


def _oidc() -> dict[str, Any]:
    if not (issuer := url("SIGNOFF_OIDC_ISSUER", "https", "http")):
        return {}
    if urlsplit(issuer).scheme == "http" and urlsplit(issuer).hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ImproperlyConfigured("SIGNOFF_OIDC_ISSUER must start with https://, unless it is on this machine")
    if not text("SIGNOFF_OIDC_CLIENT_ID"):
        raise ImproperlyConfigured("SIGNOFF_OIDC_CLIENT_ID must be set along with SIGNOFF_OIDC_ISSUER")
    if not find_spec("authlib"):
        raise ImproperlyConfigured("SIGNOFF_OIDC_ISSUER needs an extra: pip install 'signoff[oidc]'")
    names = ("client_id", "client_secret", "name", "new_accounts_in")
    trusted = one_of("SIGNOFF_OIDC_TRUST_EMAIL", "false", "true") == "true"
    return {"issuer": issuer, "trust_email": trusted} | {name: text(f"SIGNOFF_OIDC_{name.upper()}") for name in names}


SIGNOFF_OIDC = _oidc()

SIGNOFF_ASSISTANT_URL = url("SIGNOFF_ASSISTANT_URL", "https", "http")
SIGNOFF_ASSISTANT_MODEL = text("SIGNOFF_ASSISTANT_MODEL")
SIGNOFF_ASSISTANT_KEY = text("SIGNOFF_ASSISTANT_KEY")
SIGNOFF_ASSISTANT_SECONDS = number("SIGNOFF_ASSISTANT_SECONDS", 120, range(1, 3601))

SIGNOFF_SIGNED_LINK_HOURS = number("SIGNOFF_SIGNED_LINK_HOURS", 0, range(721))

LANGUAGES = [("en", "English"), ("nl", "Dutch")]
LANGUAGE_CODE = one_of("LANGUAGE_CODE", *dict(LANGUAGES))

USE_TZ = True
TIME_ZONE = text("TIME_ZONE", "UTC")

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

_email_url = url("EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl", "smtps", "consolemail")
SIGNOFF_EMAIL_CONFIGURED = bool(_email_url)
_email = env.email_url_config(_email_url or "dummymail://")
_usual_port = 465 if _email.get("EMAIL_USE_SSL") else 587 if _email.get("EMAIL_USE_TLS") else 25
globals().update(_email, EMAIL_PORT=_email["EMAIL_PORT"] or _usual_port)
EMAIL_TIMEOUT = 30
_mail_host = _address["ALLOWED_HOSTS"][0]
DEFAULT_FROM_EMAIL = text(
    "DEFAULT_FROM_EMAIL", f"Signoff <signoff@{_mail_host if _mail_host[-1].isalpha() else 'localhost'}>"
)

SIGNOFF_REDIS_URL = _redis_url = url("REDIS_URL", "redis", "rediss")
if _redis_url:
    # The default Redis layer times out when idle.
    _layer = {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [_redis_url]}}
    # A message is only a wake-up. Putting back those that were held when Redis went can end the worker (kombu 5.7).
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, float] = {"socket_connect_timeout": 5, "ack_emulation": False}
else:
    _layer = {"BACKEND": "channels.layers.InMemoryChannelLayer"}
    # The in-memory broker is polled, so this is how late a job may start.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.02}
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

SIGNOFF_METRICS_TOKEN = text("SIGNOFF_METRICS_TOKEN")
if 0 < len(SIGNOFF_METRICS_TOKEN) < 16:
    raise ImproperlyConfigured("SIGNOFF_METRICS_TOKEN must have at least 16 characters")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "config.server.logs.Plain"}, "json": {"()": "config.server.logs.Json"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": one_of("SIGNOFF_LOG_FORMAT", "plain", "json")}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        # A refused request is the caller's news, not the operator's.
        "django.request": {"level": "ERROR"},
        "signoff.requests": {
            "level": "INFO" if one_of("SIGNOFF_LOG_REQUESTS", "false", "true") == "true" else "WARNING"
        },
        # When uvicorn is run by itself, these would print query strings, and so the secrets of signed links.
        "uvicorn.access": {"level": "WARNING"},
        "uvicorn.error": {"level": "WARNING"},
    },
}
