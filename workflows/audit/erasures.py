"""Telling an erasure from tampering.

An erasure takes personal parts out of an entry, or rewrites them without a name, and signs what it leaves. The chain
never covered those parts' text, so it stays whole. A part that is gone or differs without that signature is tampering.
"""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec
from django.utils.translation import gettext as _

from workflows.audit import keys
from workflows.audit.models import Change
from workflows.core import jsontext

# The key of the part that holds `[signature, id of the Change that records the erasure]`.
MARK = "erasure"

_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_mark = msgspec.json.Decoder(tuple[str, int]).decode


class _Digests(msgspec.Struct):
    digests: dict[str, str]


_body = msgspec.json.Decoder(_Digests).decode


def _digests(parts: Mapping[str, msgspec.Raw]) -> dict[str, str]:
    return {key: sha256(part).hexdigest() for key, part in parts.items() if key != MARK}


def _about_entry(hash: str, parts: Mapping[str, msgspec.Raw], record: int) -> bytes:
    return keys.statement("entry-erasure", entry=hash, left=_digests(parts), record=record)


def record_of(personal: str) -> int | None:
    """The id of the change that records an entry's last erasure."""
    try:
        return _mark(_split(personal)[MARK])[1]
    except (KeyError, msgspec.DecodeError, RecursionError):
        return None


def rewrite(hash: str, personal: str, replaced: Mapping[str, Any], record: int) -> str:
    """The personal parts with some replaced or, for None, taken out. Salts go too, so no guess can be tested."""
    parts = {key: part for key, part in _split(personal).items() if key not in replaced}
    parts |= {key: msgspec.Raw(jsontext.encode(("", value))) for key, value in replaced.items() if value is not None}
    return jsontext.dumps(parts | {MARK: (keys.sign(_about_entry(hash, parts, record)), record)})


def entry_fault(number: int, hash: str, body: str, personal: str, trusted: keys.Keys) -> str | None:
    try:
        parts, sealed = _split(personal), _body(body).digests
        mark = _mark(parts[MARK]) if MARK in parts else None
    except (msgspec.DecodeError, RecursionError):
        return _("Entry %d cannot be read.") % number
    found = _digests(parts)
    if mark:
        sound = keys.signed(_about_entry(hash, parts, mark[1]), mark[0], trusted)
        return None if sound else _("Entry %d is not as a signed erasure left it.") % number
    if found == sealed:
        return None
    part = min(key for key in found | sealed if found.get(key) != sealed.get(key))
    altered = _("The part %(part)s of entry %(number)d has been altered.")
    gone = _("The part %(part)s of entry %(number)d is gone, and no erasure was signed.")
    return (altered if part in found else gone) % {"part": part, "number": number}


def _about_change(change: Change) -> bytes:
    return keys.statement("change-erasure", change=change.pk, was=change.digest, left=change.personal_digest())


def rewrite_change(change: Change, actor: str, detail: str) -> None:
    change.actor, change.detail, change.salt = actor, detail, ""
    signature = keys.sign(_about_change(change))
    Change._base_manager.filter(pk=change.pk).update(actor=actor, detail=detail, salt="", erasure=signature)


def change_fault(change: Change, trusted: keys.Keys) -> str | None:
    if change.personal_digest() == change.digest or keys.signed(_about_change(change), change.erasure, trusted):
        return None
    return _("The actor or the details of change %d have been altered.") % change.pk
