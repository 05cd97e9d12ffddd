"""The settings that follow from the address at which people reach Signoff."""

from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def settings_for(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url.strip().rstrip("/").lower())
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or parts.path or parts.query or parts.fragment:
        raise ImproperlyConfigured(f"SIGNOFF_URL must look like https://signoff.example.com, with no path: not {url!r}")
    secure = parts.scheme == "https"
    # As a browser writes it in the Origin header.
    origin = f"{parts.scheme}://{bracketed(host)}" + ("" if port in (None, 443 if secure else 80) else f":{port}")
    return {
        "SIGNOFF_URL": origin,
        "ALLOWED_HOSTS": [bracketed(host), "localhost", "127.0.0.1", "[::1]"],
        "CSRF_TRUSTED_ORIGINS": [origin],
        "SESSION_COOKIE_SECURE": secure,
        "CSRF_COOKIE_SECURE": secure,
        "SECURE_SSL_REDIRECT": secure,
        "SECURE_SSL_HOST": origin.partition("//")[2],
        "SECURE_HSTS_SECONDS": 365 * 24 * 3600 if secure else 0,
        "SECURE_HSTS_INCLUDE_SUBDOMAINS": secure,
    }
