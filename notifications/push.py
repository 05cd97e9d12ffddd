"""Web push: what comes under a person's bell also goes to their devices. It needs the `push` extra."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Sequence
from email.utils import parseaddr
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from notifications import hooks, wording
from notifications.models import Device, Notification
from notifications.notices import letters, summary
from notifications.webhooks import calls, client
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.core.fields.problems import refusal
from workflows.jobs.queue import enqueue_many, new_job
from workflows.jobs.registry import Passing, Permanent, Run, handler
from workflows.kept import kept

_JOB = "signoff.push"
_INSTALLED = find_spec("pywebpush") is not None
_DEVICES_EACH = 10
_LIFE_SECONDS = 24 * 3600


def available() -> bool:
    return _INSTALLED and hasattr(settings, "SIGNOFF_DATA_DIR")


def _identity() -> Any:
    """The key by which push services know this installation, made on first use."""
    from py_vapid import Vapid

    def generate() -> Any:
        fresh = Vapid()
        fresh.generate_keys()
        return fresh.private_pem()

    return Vapid.from_pem(kept(Path(settings.SIGNOFF_DATA_DIR) / "push-key.pem", generate).read_bytes())


def public_key() -> str:
    """What a browser subscribes with. Empty if push is not available."""
    if not available():
        return ""
    point = _identity().public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return urlsafe_b64encode(point).decode().rstrip("=")


def add_device(user: Any, endpoint: str, p256dh: str, auth: str) -> None:
    """A browser has one endpoint, so whoever used it before stops getting pushes there."""
    if not available():
        raise Refused("unavailable", _("Web push is not installed. It needs the extra signoff[push]."))
    try:
        client.check_url(endpoint)
    except ValueError as error:
        raise refusal({("endpoint",): str(error)}) from None
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point := urlsafe_b64decode(p256dh + "=="))
        valid = (len(point), len(urlsafe_b64decode(auth + "=="))) == (65, 16)
    except ValueError:
        valid = False
    if not valid:
        raise refusal({("keys",): _("Give the keys of the browser's push subscription as they are.")})
    with transaction.atomic():
        Device.objects.update_or_create(endpoint=endpoint, defaults={"user": user, "p256dh": p256dh, "auth": auth})
        own = Device.objects.filter(user=user)
        own.exclude(pk__in=own.order_by("-pk").values("pk")[:_DEVICES_EACH]).delete()


def queue(notifications: Sequence[Notification]) -> None:
    if not available():
        return
    devices = defaultdict(list)
    for key, user in Device.objects.filter(user__in={n.user_id for n in notifications}).values_list("pk", "user"):
        devices[str(user)].append(key)
    enqueue_many(
        [new_job(_JOB, [n.pk, key], company_id=n.company_id) for n in notifications for key in devices[str(n.user_id)]]
    )


# A push that cannot be delivered is dropped: the same news is under the bell.
@handler(_JOB, lane="push", tries=5, on_dead=lambda job, error: True)
def send(job: Run) -> None:
    from pywebpush import WebPusher

    news = Notification.objects.select_related("user").filter(pk=job.payload[0], read_at=None).first()
    device = news and Device.objects.filter(pk=job.payload[1], user=news.user_id).first()
    if not (news and device and letters.applies(news)):
        return
    with hooks.as_read_by(news.user):
        words = {"title": summary.brief(wording.headline(news), 150), "body": summary.brief(wording.detail(news), 300)}
    message = jsontext.encode(words | {"url": wording.url(news), "tag": str(news.pk)})
    subscription = {"endpoint": device.endpoint, "keys": {"p256dh": device.p256dh, "auth": device.auth}}
    target = calls.target_of(device.endpoint)
    claims = {"aud": target.origin, "sub": f"mailto:{parseaddr(settings.DEFAULT_FROM_EMAIL)[1]}"}
    headers = {**_identity().sign(claims), "content-encoding": "aes128gcm", "ttl": str(_LIFE_SECONDS)}
    reply = client.request("POST", target, headers, WebPusher(subscription).encode(message)["body"])
    if reply.status in (404, 410):
        device.delete()
    elif not reply.ok:
        raise Passing(calls.answered(reply), reply.retry_after) if reply.may_pass else Permanent(calls.answered(reply))
