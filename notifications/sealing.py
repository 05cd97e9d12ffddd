"""Encrypts secrets for the database, with a key derived from SECRET_KEY."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from workflows.jobs.registry import Permanent


def _cipher() -> MultiFernet:
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    derived = (salted_hmac("signoff.notifications", "sealing", key, algorithm="sha256").digest() for key in keys)
    return MultiFernet([Fernet(urlsafe_b64encode(key)) for key in derived])


def seal(secret: str) -> str:
    return secret and _cipher().encrypt(secret.encode()).decode()


def unseal(sealed: str) -> str:
    try:
        return sealed and _cipher().decrypt(sealed).decode()
    except InvalidToken:
        raise Permanent(_("A stored secret cannot be read, because SECRET_KEY has changed. Set it again.")) from None
