"""The one path by which mail leaves: a row for each person, then one try at a time in the `mail` lane."""

import json
import smtplib
from collections.abc import Collection, Sequence
from contextlib import suppress
from email.utils import format_datetime, parseaddr
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.core.mail import EmailMultiAlternatives, get_connection
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.html import escape, linebreaks
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from notifications.models import Mail
from notifications.sealing import seal, unseal
from workflows.core import recipients
from workflows.jobs.queue import enqueue
from workflows.jobs.registry import Passing, Permanent, Run, handler
from workflows.runtime.steps import describe

LANE = "mail"
# With the back-off of jobs, this outlasts a mail server that is down for some hours.
TRIES = 16
MASK = "[secret-link]"

_SEND = "signoff.mail"
_SUBJECT_LENGTH = 300
_LOGIN_NEEDED = 530
_NO_SERVER = gettext_lazy("No mail server is set up (EMAIL_URL).")

Status = Mail.Status


def configured() -> bool:
    return getattr(settings, "SIGNOFF_EMAIL_CONFIGURED", True)


def is_deliverable(address: str) -> bool:
    """Django cannot send to a mailbox whose own name is not ASCII."""
    return recipients.is_address(address) and address.partition("@")[0].isascii()


def address_of(user: Any) -> str:
    return str(getattr(user, user.get_email_field_name(), "") or "").strip()


def draft(address: str, subject: str, text: str, html: str, secrets: Collection[str] = (), **fields: Any) -> Mail:
    """An unsaved copy for one address. Without `html`, the text serves for both parts."""
    mail = Mail(address=address[:254], subject=" ".join(subject.split())[:_SUBJECT_LENGTH], **fields)
    mail.text, mail.html = str(text), str(html) or linebreaks(text, autoescape=True)
    if not is_deliverable(address):
        mail.status, mail.reason = Status.SKIPPED, _("This person has no valid e-mail address.")
    elif not configured():
        mail.status, mail.reason = Status.KEPT, str(_NO_SERVER)
    elif secrets:
        mail.sealed = seal(json.dumps([mail.text, mail.html]))
    # The longest first, since one link may begin with another.
    for secret in sorted({form for each in secrets if each for form in (each, escape(each))}, key=len, reverse=True):
        mail.text, mail.html = mail.text.replace(secret, MASK), mail.html.replace(secret, MASK)
    return mail


def send_to(
    user: Any,
    subject: str,
    text: str,
    html: str = "",
    *,
    secrets: Collection[str] = (),
    company_id: int | None = None,
    instance_id: UUID | str | None = None,
) -> Mail:
    """Queues a mail to a user, with the caller's transaction and whatever their preferences.

    `secrets` are the links in it that nobody else may read. Without a company, only superusers find it in the admin.
    The returned row's status is `queued`, `kept` (no mail server) or `skipped` (no address).
    """
    about = {"user": user, "company_id": company_id, "instance_id": instance_id}
    mail = draft(address_of(user), subject, text, html, secrets, message=uuid4(), **about)
    with transaction.atomic():
        mail.save()
        if mail.status == Status.QUEUED:
            enqueue(_SEND, None, company_id=company_id, id=mail.message)
    return mail


@handler(_SEND, lane=LANE, tries=TRIES)
def _send(job: Run) -> None:
    deliver(job.id, job.attempt)


def copies(message: UUID | str) -> QuerySet[Mail]:
    return Mail.objects.filter(message=message).order_by("pk")


def message_id(message: UUID | str) -> str:
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2] or "localhost"
    return f"<{message}@{domain.encode('idna').decode()}>"


def call_off(mails: QuerySet[Mail], reason: str) -> None:
    mails.filter(status=Status.QUEUED).update(status=Status.SKIPPED, reason=reason, sealed="")


def deliver(message: UUID | str, attempt: int) -> None:
    """Sends the copies that have not gone yet. Raises Passing if some may still go, Permanent if none ever did."""
    mails = copies(message)
    if attempt == 1:  # A dead job that an administrator retries starts counting again.
        mails.filter(status=Status.FAILED).update(status=Status.QUEUED)
    waiting = mails.filter(status=Status.QUEUED)
    if not configured():
        waiting.update(status=Status.KEPT, reason=_NO_SERVER, sealed="")
    elif keys := list(waiting.values_list("pk", flat=True)):
        _converse(keys, waiting)
    if (reason := waiting.values_list("reason", flat=True).first()) is not None:
        if attempt >= TRIES:
            waiting.update(status=Status.FAILED)
        raise Passing(reason)
    if not mails.filter(status=Status.SENT).exists() and (failed := mails.filter(status=Status.FAILED).first()):
        raise Permanent(failed.reason)


def _converse(keys: Sequence[int], waiting: QuerySet[Mail]) -> None:
    server = get_connection()
    try:
        server.open()
        for key in keys:
            _try(server, Mail.objects.get(pk=key))
    except OSError as error:
        # The server is at fault, not a recipient, so the other copies would fare no better.
        waiting.update(reason=_("The mail server cannot be used: %s") % describe(error))
    finally:
        with suppress(OSError):
            server.close()


def _try(server: Any, mail: Mail) -> None:
    mail.tries += 1
    try:
        if server.send_messages([_Envelope(mail)]):
            mail.status, mail.sent_at, mail.reason, mail.sealed = Status.SENT, timezone.now(), "", ""
        else:
            mail.reason = _("The mail backend did not take it.")
    except smtplib.SMTPRecipientsRefused as refusal:
        _refused(mail, *next(iter(refusal.recipients.values())))
    except smtplib.SMTPResponseException as refusal:
        _refused(mail, refusal.smtp_code, refusal.smtp_error)
    except (ValueError, Permanent) as error:
        mail.status, mail.reason = Status.FAILED, describe(error)
    finally:
        mail.save(update_fields=["status", "sent_at", "reason", "sealed", "tries"])


def _refused(mail: Mail, code: int, reply: bytes | str) -> None:
    words = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    mail.reason = describe(_("The mail server answered %(code)d %(words)s") % {"code": code, "words": words})
    if code >= 500 and code != _LOGIN_NEEDED:
        mail.status = Status.FAILED


class _Envelope(EmailMultiAlternatives):
    """Goes to one address, whoever else its headers name."""

    def __init__(self, mail: Mail) -> None:
        text, html = json.loads(unseal(mail.sealed)) if mail.sealed else (mail.text, mail.html)
        headers = {
            "Message-ID": message_id(mail.message),
            "Date": format_datetime(mail.created_at),
            "Auto-Submitted": "auto-generated",
        }
        to = mail.to if mail.to or mail.cc else [mail.address]
        super().__init__(mail.subject, text, to=to, cc=mail.cc, headers=headers, alternatives=[(html, "text/html")])
        self.address = mail.address

    def recipients(self) -> list[str]:
        return [self.address]
