from typing import Any

from django import template

from notifications import bell

register = template.Library()


@register.inclusion_tag("signoff/notifications/bell.html", takes_context=True)
def notification_bell(context: template.Context) -> dict[str, Any]:
    """A link to the notifications with the number of unread ones, kept up to date by live events."""
    user = getattr(context.get("request"), "user", None)
    return {"unread": bell.count(user)} if user and user.is_authenticated else {"unread": None}
