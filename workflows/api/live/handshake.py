"""Which pages may open a socket, and whose it is."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, parse_cookie

from workflows import conf
from workflows.api.login import bearer
from workflows.directory import tokens


class Handshake:
    def __init__(self, scope: Mapping[str, Any]) -> None:
        self._headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self._secure = scope.get("scheme") == "wss" or settings.SESSION_COOKIE_SECURE

    @property
    def origin_is_trusted(self) -> bool:
        """A browser sends its cookies along from any site's page, but always names that site. Programs name none."""
        if (origin := self._headers.get("origin")) is None:
            return True
        own = [f"{scheme}://{self._headers.get('host')}" for scheme in ("https", "http")[: 1 if self._secure else 2]]
        site = "/".join(conf.site_url().split("/")[:3])
        return bool(origin) and origin in (*own, site, *settings.CSRF_TRUSTED_ORIGINS)

    def login(self) -> tuple[Any, int | None]:
        """The user as they are now, or None, and the company to which their token is confined."""
        if (secret := bearer(self._headers.get("authorization", ""))) is not None:
            token = tokens.authenticate(secret)
            return (token.user, token.company_id) if token else (None, None)
        key = parse_cookie(self._headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
        user = auth.get_user(request)
        return user if user.is_authenticated and user.is_active else None, None
