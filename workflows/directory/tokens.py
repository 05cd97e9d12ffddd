"""Issuing, checking and revoking API tokens."""

import hashlib
import secrets
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from typing import Any

from django.contrib.auth import get_user_model
from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import access, authority, history, tenancy
from workflows.directory.models import Company, Token
from workflows.directory.names import storable
from workflows.prepared import TEXT, Query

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


@cache
def _columns() -> dict[str, tuple[Any, list[str]]]:
    models: dict[str, Any] = {"": Token, "user__": get_user_model(), "company__": Company}
    return {path: (model, [field.attname for field in model._meta.concrete_fields]) for path, model in models.items()}


@Query
def _by_digest(at: Any) -> Any:
    admitted = Q(company=None) | Q(user__is_superuser=True) | access.belongs(OuterRef("user"), OuterRef("company"))
    names = [path + name for path, (_model, names) in _columns().items() for name in names]
    return Token.objects.filter(admitted, digest=at(0, TEXT)).values_list(*names)


def authenticate(secret: str) -> Token | None:
    """The token of this secret, with its user and company, if it is live and its user may still work there."""
    if not (rows := _by_digest.fetch([_digest(secret)])):
        return None
    values = iter(rows[0])
    found, user, company = (
        model.from_db(DEFAULT_DB_ALIAS, names, list(islice(values, len(names)))) for model, names in _columns().values()
    )
    token: Token = found
    token.user, token.company = user, company if company.pk else None
    if not token.is_live or not user.is_active:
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
