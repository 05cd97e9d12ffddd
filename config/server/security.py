"""What guards the stand-alone product's pages: the Content-Security-Policy, and the sign-in throttle's parts."""

import ipaddress
import logging
import secrets
from collections.abc import Callable
from typing import Any

from axes.backends import AxesStandaloneBackend
from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponse]

# Style sheets hold small icons as data: addresses. style-src is last, for a nonce to join it.
_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'; style-src 'self'"
)
_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), microphone=(), geolocation=(), payment=(), usb=()",
}


def middleware(get_response: View) -> View:
    """A view's own policy is kept. A page that reads `request.csp_nonce` may use it on style elements."""

    def answer(request: HttpRequest) -> HttpResponse:
        nonces: list[str] = []

        def nonce() -> str:
            nonces.append(secrets.token_urlsafe(16))
            return nonces[-1]

        request.csp_nonce = SimpleLazyObject(nonce)  # type: ignore[attr-defined]
        response = get_response(request)
        if "json" not in response.get("Content-Type", "").partition(";")[0]:
            policy = _POLICY + "".join(f" 'nonce-{each}'" for each in nonces)
            for name, value in {"Content-Security-Policy": policy, **_HEADERS}.items():
                response.headers.setdefault(name, value)
        return response

    return answer


def unknown_proxies(get_response: View) -> View:
    """A request that came over HTTPS through a proxy that is not believed would be redirected to itself for ever."""
    if not settings.SECURE_SSL_REDIRECT:
        raise MiddlewareNotUsed

    def answer(request: HttpRequest) -> HttpResponse:
        if request.META.get("HTTP_X_FORWARDED_PROTO") != "https" or request.is_secure():
            return get_response(request)
        logger.warning("If %s is your proxy, add it to FORWARDED_ALLOW_IPS.", request.META.get("REMOTE_ADDR"))
        advice = "The proxy that passed this request on is not in FORWARDED_ALLOW_IPS. Signoff's log has its address.\n"
        return HttpResponse(advice, "text/plain", 400)

    return answer


def client_address(request: HttpRequest) -> str:
    """The server has already put a trusted proxy's X-Forwarded-For here, so no header is read."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "0.0.0.0"
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    # One subscriber has a whole /64 to try from.
    return str(address.ipv4_mapped or ipaddress.IPv6Address(int(address) >> 64 << 64))


class Throttle(AxesStandaloneBackend):
    """Lets code check a password without a request, which django-axes would make an error."""

    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> None:
        if request is not None:
            super().authenticate(request, **credentials)
