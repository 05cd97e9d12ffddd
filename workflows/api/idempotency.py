"""A POST that is repeated with its Idempotency-Key is done once, and answered as it was the first time."""

import hashlib
import os
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.api.models import KeptAnswer
from workflows.core.errors import Refused
from workflows.jobs.registry import service
from workflows.runtime import transactions
from workflows.runtime.store.database import Database

if TYPE_CHECKING:
    from rest_framework.request import Request

KEY_LENGTH = 255
_NONCE = 12
_TABLE = KeptAnswer._meta.db_table
# A racing repeat waits at this insert until the first call's transaction has ended.
_TAKE = (
    f"INSERT INTO {_TABLE} (id, fingerprint, sealed, created_at) VALUES (%s, %s, '', %s)"
    " ON CONFLICT DO NOTHING RETURNING id"
)
_KEEP = f"UPDATE {_TABLE} SET sealed = %s WHERE id = %s RETURNING id"


def fingerprint_of(request: "Request") -> str:
    """The same for the same data, however its JSON was spaced or ordered."""
    data = request.POST.urlencode() if request.FILES else request.data
    digest = hashlib.sha256(msgspec.json.encode([request.META.get("QUERY_STRING", ""), data], order="sorted"))
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            digest.update(f"{name!a} {upload.name!a} {upload.size}".encode())
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
    return digest.hexdigest()


def once(
    request: Any, company_id: int | None, key: str, fingerprint: str, work: Callable[[], HttpResponse]
) -> HttpResponse:
    """The key is taken in the same transaction as the work, so either both are there or neither is."""
    if not 0 < len(key) <= KEY_LENGTH:
        raise Refused("invalid", _("An Idempotency-Key has 1 to %d characters.") % KEY_LENGTH)
    scope = ascii([str(request.user.pk), company_id, request.path_info, key]).encode()
    row = hashlib.sha256(scope).hexdigest()
    cipher = AESGCM(salted_hmac("signoff.idempotency", scope, algorithm="sha256").digest())
    database = Database()
    with transactions.around_calls():
        if not database.rows(_TAKE, [row, fingerprint, database.moment(timezone.now())]):
            return _replay(KeptAnswer.objects.get(pk=row), fingerprint, cipher)
        response = work()
        if response.status_code in (400, 413):
            # Nothing was done, so the mended call may use the key.
            KeptAnswer.objects.filter(pk=row).delete()
        else:
            nonce = os.urandom(_NONCE)
            answer = msgspec.msgpack.encode([response.status_code, dict(response.headers), response.content])
            database.rows(_KEEP, [nonce + cipher.encrypt(nonce, answer, None), row])
        return response


def _replay(kept: KeptAnswer, fingerprint: str, cipher: AESGCM) -> HttpResponse:
    if kept.fingerprint != fingerprint:
        raise Refused("conflict", _("This Idempotency-Key was used with another body. Use a new key for a new call."))
    sealed = bytes(kept.sealed)
    try:
        status, headers, content = msgspec.msgpack.decode(cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], None))
    except InvalidTag:
        detail = _("This call has been answered, but the answer is no longer kept.")
        raise Refused("conflict", detail) from None
    return HttpResponse(content, status=status, headers={**headers, "Idempotent-Replayed": "true"})


def _expired() -> QuerySet[Any]:
    hours = getattr(settings, "SIGNOFF_API_IDEMPOTENCY_HOURS", 72)
    return KeptAnswer.objects.filter(created_at__lt=timezone.now() - timedelta(hours=hours))


@service("signoff.idempotency", title=gettext_lazy("Forget old idempotency keys"), every=timedelta(hours=1))
def forget_old_keys() -> None:
    # In slices, so that SQLite's one write lock is never held for long.
    while KeptAnswer.objects.filter(pk__in=_expired().values("pk")[:1000]).delete()[0]:
        pass
