"""Signing a call, and keeping the record of its tries."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.utils import timezone
from django.utils.translation import gettext as _
from standardwebhooks import Webhook

from notifications.models import WebhookCall
from notifications.webhooks import addresses, client
from notifications.webhooks.client import Reply
from workflows.jobs.registry import Passing, Permanent
from workflows.runtime.steps import describe


def target_of(url: str) -> addresses.Target:
    try:
        return addresses.parse(url)
    except ValueError as error:
        raise Permanent(str(error)) from None


def send(call: WebhookCall, headers: Mapping[str, str], body: str, key: str) -> Reply:
    """`headers` have names in lower case."""
    now = timezone.now()
    signed = {
        "idempotency-key": str(call.pk),
        **headers,
        "webhook-id": str(call.pk),
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(key).sign(str(call.pk), now, body),
    }
    reply = client.request(call.method, target_of(call.url), signed, body.encode())
    call.reply_status = reply.status
    return reply


def answered(reply: Reply) -> str:
    message = _("The server answered %d.") % reply.status
    return f"{message} {_('Redirects are not followed.')}" if 300 <= reply.status < 400 else message


@contextmanager
def recording(call: WebhookCall, *, last_try: bool) -> Iterator[None]:
    """Around one try, which has failed if it raises."""
    before = WebhookCall.objects.filter(pk=call.pk).values_list("created_at", "tries").first()
    call.created_at, call.tries = before or (call.created_at, 0)
    call.tries += 1
    try:
        yield
        call.status, call.sent_at = WebhookCall.Status.SENT, timezone.now()
    except Exception as error:
        call.reason = describe(error)
        if last_try or not isinstance(error, Passing):
            call.status = WebhookCall.Status.FAILED
        raise
    finally:
        call.save()
