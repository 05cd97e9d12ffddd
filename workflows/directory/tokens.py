"""Issuing, checking and revoking API tokens."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import access, authority, history, tenancy
from workflows.directory.models import Company, Token
from workflows.directory.names import storable

# Lets a secret scanner, or a person, tell what has leaked.
MARK = "signoff_"
# A busy token would otherwise make every request a write.
LAST_USED_PRECISION = timedelta(minutes=10)


def _digest(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def check(user: Any, name: str, expires_at: datetime | None, by: Any) -> None:
    """Refuses a token that cannot be issued."""
    if by is not None and by != user and not authority.may_control(by, user):
        raise Refused("forbidden", _("A token acts as its person, so you must be allowed to change their account."))
    if not 0 < len(name.strip()) <= 200 or not storable(name):
        raise Refused("invalid", _("Give the token a name of at most 200 characters."))
    if expires_at and expires_at <= timezone.now():
        raise Refused("invalid", _("The token's expiry must be in the future."))
    if not user.is_active:
        raise Refused("forbidden", _("The account %s is not active.") % user.get_username())


def issue(
    user: Any, company: Company | None, name: str, *, expires_at: datetime | None = None, by: Any = None
) -> tuple[Token, str]:
    """A new token and its secret, which is not kept. With no company it works in all of the user's."""
    check(user, name, expires_at, by)
    secret = MARK + secrets.token_urlsafe(32)
    token = Token(
        user=user,
        company=company and tenancy.company_for(user, company),
        name=name.strip(),
        prefix=secret[: len(MARK) + 6],
        digest=_digest(secret),
        expires_at=expires_at,
    )
    with history.recording(token, by):
        token.save()
    return token, secret


def authenticate(secret: str) -> Token | None:
    """The token of this secret, with its user and company, if it is live and its user may still work there."""
    admitted = Q(company=None) | Q(user__is_superuser=True) | access.belongs(OuterRef("user"), OuterRef("company"))
    token = Token.objects.select_related("user", "company").filter(admitted, digest=_digest(secret)).first()
    if token is None or not token.is_live or not token.user.is_active:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        token.last_used_at = now
        token.save(update_fields=["last_used_at"])
    return token


@transaction.atomic
def revoke(token: Token, *, by: Any = None) -> None:
    now = timezone.now()
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=now):
        token.revoked_at = now
        history.event(token, "revoked", by, old={"revoked_at": None}, new={"revoked_at": now})
