"""The two signed parts of a mailed link: whom it is for, and the proof that its bearer got their mail."""

from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.core import signing

from notifications.mail.outbox import address_of


def _namer(purpose: str) -> signing.Signer:
    return signing.Signer(salt=f"signoff.addressee:{purpose}", sep=".")


def addressee(user: Any, purpose: str) -> str:
    """No secret, and it opens nothing. It is signed so that nobody can read names by counting."""
    return _namer(purpose).sign_object(str(user.pk))


def addressed(text: str, purpose: str) -> Any | None:
    try:
        return get_user_model()._default_manager.filter(pk=_namer(purpose).unsign_object(text)).first()
    except signing.BadSignature:
        return None


def _prover(user: Any, purpose: str) -> signing.TimestampSigner:
    # A new password or address ends every link that was sent before.
    state = ascii([purpose, str(user.pk), user.password, address_of(user)])
    return signing.TimestampSigner(salt=f"signoff.proof:{state}", sep=".")


def make(user: Any, purpose: str, value: str = "") -> str:
    return _prover(user, purpose).sign(value)


def read(text: str, user: Any, purpose: str, life: timedelta) -> str | None:
    """The value in a proof that still holds."""
    try:
        return _prover(user, purpose).unsign(text, max_age=life) if user.is_active else None
    except signing.BadSignature:
        return None
