"""The SendEmail action."""

import re
from collections import Counter
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from notifications import audiences
from notifications.mail import outbox, plaintext
from notifications.models import Mail
from workflows.core.actions import SEND_EMAIL
from workflows.core.templates import Escape
from workflows.runtime.actions import ActionCall, Skipped, register

# Judged on the template, so that nothing a requester writes turns a text into HTML.
MARKUP = re.compile(r"</?[a-z][a-z0-9]*(?:\s[^<>]*)?/?>|\{\{[{&]", re.IGNORECASE)
# Past this many people, each copy names only its own reader, and the step's record only the first.
_NAMED = 50


@register(SEND_EMAIL, lane=outbox.LANE, tries=outbox.TRIES)
def send_email(call: ActionCall) -> dict[str, Any]:
    copies = outbox.copies(call.id)
    call.input["subject"] = call.render(call.payload.get("Subject"), Escape.HEADER)[:1000]
    # The first try fixes who gets it, so that a later one cannot take anybody for a newcomer.
    if not copies.exists():
        _write(call)
    reachable = copies.exclude(status=Mail.Status.SKIPPED)
    call.input["to"] = list(reachable.values_list("address", flat=True)[:_NAMED])
    if not call.input["to"]:
        reason = audiences.nobody(", ".join(filter(None, [call.payload.get("To"), call.payload.get("CC")])))
        if names := [mail.user.get_username() for mail in copies.select_related("user")[:_NAMED] if mail.user]:
            raise Skipped(f"{reason} " + _("Without an e-mail address: %s.") % ", ".join(names))
        raise reason
    outbox.deliver(call.id, call.attempt)
    if copies.filter(status=Mail.Status.KEPT).exists():
        raise Skipped(_("Not sent: no mail server is set up (EMAIL_URL). The mail can be read in the admin."))
    return {
        "message_id": outbox.message_id(call.id),
        **Counter(copies.values_list("status", flat=True)),
        "refused": dict(copies.filter(status=Mail.Status.FAILED).values_list("address", "reason")[:_NAMED]),
    }


def _readers(call: ActionCall, tag: str) -> dict[str, tuple[str, Any]]:
    """Each address with its user, if any, under a key that ignores letter case."""
    audience, _bad = call.audience(call.payload.get(tag))
    found: dict[str, tuple[str, Any]] = {each.casefold(): (each, None) for each in audience.addresses}
    for user in audiences.users(audience, call.origin.company_id):
        address = outbox.address_of(user)
        found[address.casefold()] = address, user
    return found


def _write(call: ActionCall) -> None:
    source = call.payload.get("MailBody")
    html = call.render(source, Escape.HTML) if MARKUP.search(source) else ""
    text = plaintext.from_html(html) if html else call.render(source)
    to = _readers(call, "To")
    cc = {key: reader for key, reader in _readers(call, "CC").items() if key not in to}
    shared: dict[str, Any] = {"message": call.id, "company_id": call.origin.company_id, "instance_id": call.origin.id}
    if len(to) + len(cc) <= _NAMED:
        for name, readers in (("to", to), ("cc", cc)):
            shared[name] = [address for address, _user in readers.values() if outbox.is_deliverable(address)]
    with transaction.atomic():
        for address, user in (to | cc).values():
            outbox.draft(address, call.input["subject"], text, html, user=user, **shared).save()
