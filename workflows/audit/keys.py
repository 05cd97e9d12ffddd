"""The Ed25519 key that signs checkpoints, erasures and evidence. It is never in the database."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings
from django.utils.translation import gettext as _

from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.kept import kept

_PEM = serialization.Encoding.PEM
Keys = Iterable[Ed25519PublicKey]


def folder() -> Path:
    if not (data := getattr(settings, "SIGNOFF_DATA_DIR", None)):
        raise Refused("unavailable", _("Set SIGNOFF_DATA_DIR to a folder in which Signoff can keep its audit key."))
    return Path(data) / "audit"


def _generate() -> bytes:
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return Ed25519PrivateKey.generate().private_bytes(_PEM, *plain)


def private() -> Ed25519PrivateKey:
    """The key in SIGNOFF_AUDIT_KEY_FILE, else the data folder's, which is made on first use."""
    if named := getattr(settings, "SIGNOFF_AUDIT_KEY_FILE", None):
        return _private(Path(named))
    return _private(kept(folder() / "signing-key.pem", _generate))


@lru_cache(maxsize=4)
def _private(path: Path) -> Ed25519PrivateKey:
    with suppress(OSError, ValueError, TypeError, UnsupportedAlgorithm):
        if isinstance(key := serialization.load_pem_private_key(path.read_bytes(), None), Ed25519PrivateKey):
            return key
    raise Refused("unavailable", _("%s is not a readable Ed25519 private key in PEM, without a password.") % path)


def read_public(path: Path) -> Ed25519PublicKey:
    with suppress(OSError, ValueError, UnsupportedAlgorithm):
        if isinstance(key := serialization.load_pem_public_key(path.read_bytes()), Ed25519PublicKey):
            return key
    raise Refused("invalid", _("%s is not a readable Ed25519 public key in PEM.") % path)


def trusted() -> list[Ed25519PublicKey]:
    """The key in use, and the earlier ones that an operator has put in the folder `trusted`."""
    return [private().public_key(), *map(read_public, sorted(folder().glob("trusted/*.pem")))]


def pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def name(key: Ed25519PublicKey) -> str:
    """The middle line of its PEM file."""
    return pem(key).decode().splitlines()[1]


def statement(kind: str, **facts: Any) -> bytes:
    """What gets signed says what it is, so that a signature for one purpose cannot serve another."""
    return jsontext.encode({"kind": f"signoff.{kind}", **facts})


def sign(message: bytes) -> str:
    return b64encode(private().sign(message)).decode()


def signed(message: bytes, signature: str, keys: Keys) -> bool:
    for key in keys:
        with suppress(InvalidSignature, ValueError):
            key.verify(b64decode(signature), message)
            return True
    return False
