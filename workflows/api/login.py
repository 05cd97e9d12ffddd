"""Who is calling, and how often they may."""

import time
from collections import Counter
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from workflows.directory import tokens


def bearer(header: str) -> str | None:
    """The secret in an Authorization header. Another scheme is a proxy's business, and gives None."""
    scheme, _space, secret = header.strip().partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        if (secret := bearer(request.META.get("HTTP_AUTHORIZATION", ""))) is None:
            return None
        if (token := tokens.authenticate(secret)) is None:
            raise AuthenticationFailed(_("The token is unknown, revoked or expired. Make a new one."))
        return token.user, token


class CookieAuthentication(SessionAuthentication):
    def enforce_csrf(self, request: Request) -> None:
        try:
            super().enforce_csrf(request)
        except PermissionDenied as error:
            advice = _("With a login cookie, send the CSRF cookie's value in the X-CSRFToken header.")
            raise PermissionDenied(f"{error.detail} {advice}") from None


@lru_cache(maxsize=1)
def _calls_in(minute: int) -> Counter[Any]:
    return Counter()


class RateLimit(BaseThrottle):
    """Stops a runaway script. Each process counts for itself, so that a call pays for no trip to a cache."""

    def allow_request(self, request: Request, view: Any) -> bool:
        most = getattr(settings, "SIGNOFF_API_CALLS_PER_MINUTE", 60_000)
        calls = _calls_in(int(time.time() // 60))
        calls[request.user.pk] += 1
        return not most or calls[request.user.pk] <= most

    def wait(self) -> float:
        return 60 - time.time() % 60
