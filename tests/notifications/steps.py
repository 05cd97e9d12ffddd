"""Workflows of one action, and what their step recorded."""

from xml.sax.saxutils import escape

from django.urls import reverse

from tests.support import xml
from workflows import engine
from workflows.directory import access
from workflows.jobs.runner import drain


def action(type, *more, save_as=None, **parts):
    payload = xml.element("Payload", *(xml.element(tag, escape(text)) for tag, text in parts.items()), *more)
    return xml.node("step", "Action", payload, ActionType=type, **({"SaveAs": save_as} if save_as else {}))


def run(office, step, context=None):
    started = office.start(xml.chain(step), context)
    drain()
    return now(started)


def now(instance):
    return engine.get(instance.id, user=engine.SYSTEM)


def recorded(instance, type):
    return [event.data for event in engine.audit(instance.id, user=engine.SYSTEM) if event.type == type]


def addressed(mailbox):
    return sorted(
        address.removesuffix("@example.com") for envelope in mailbox.envelopes for address in envelope.rcpt_tos
    )


def part(message, subtype="plain"):
    return message.get_body([subtype]).get_content()


def permit(user, *codenames):
    """Makes somebody staff, with these permissions of the notifications app."""
    user.is_staff = True
    user.save()
    user.user_permissions.add(*access.permissions(*(f"signoff_notifications.{name}" for name in codenames)))
    return user


def api(client, method, name, data=None, *args, **options):
    url = reverse(f"signoff:api:{name}", args=args)
    return getattr(client, method)(url, data, content_type="application/json", **options)
