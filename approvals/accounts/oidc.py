"""OpenID Connect's code flow, with PKCE, state and nonce, by Authlib. Imported only when single sign-on is used."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from approvals.accounts.identities import provider
from workflows import conf
from workflows.core.errors import Refused

logger = logging.getLogger(__name__)


@cache
def _registered(issuer: str, client_id: str, client_secret: str) -> Any:
    """A client keeps the provider's metadata and keys."""
    return OAuth().register(
        "signoff",
        client_id=client_id,
        client_secret=client_secret or None,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "default_timeout": 10},
    )


@contextmanager
def _client() -> Iterator[Any]:
    try:
        yield _registered(provider()["issuer"], provider()["client_id"], provider().get("client_secret", ""))
    except (AuthlibBaseError, OSError, ValueError, RuntimeError) as error:
        logger.warning("Single sign-on failed: %r", str(error)[:500])
        message = _("Single sign-on did not work. Try again. If it keeps failing, the server's log has the cause.")
        raise Refused("forbidden", message) from None


def begin(request: HttpRequest) -> HttpResponse:
    with _client() as client:
        response: HttpResponse = client.authorize_redirect(request, conf.site_url() + reverse("signoff:sso_return"))
    return response


def finish(request: HttpRequest) -> Mapping[str, Any]:
    """The claims of a valid ID token."""
    with _client() as client:
        audience = {"aud": {"essential": True, "value": provider()["client_id"]}}
        token = client.authorize_access_token(request, claims_options=audience)
        # Without an ID token, whatever stands under "userinfo" has not been checked.
        if "id_token" not in token:
            raise ValueError("The provider sent no ID token.")
        claims: Mapping[str, Any] = token["userinfo"]
        if "email" not in claims and client.server_metadata.get("userinfo_endpoint"):
            claims = client.userinfo(token=token)  # Authlib checks that it is about the same subject.
    return claims
