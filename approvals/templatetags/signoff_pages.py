"""The design system's template tags."""

from datetime import datetime, timedelta
from typing import Any

from babel.dates import format_timedelta
from django import template
from django.conf import settings
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from workflows.directory import access
from workflows.runtime import display

register = template.Library()

_STATUSES = {
    "Active": ("accent", gettext_lazy("In progress")),
    # Not green: a rejected request is completed too.
    "Completed": ("", gettext_lazy("Completed")),
    "Cancelled": ("", gettext_lazy("Cancelled")),
    "Failed": ("bad", gettext_lazy("Failed")),
    "Waiting": ("", gettext_lazy("Up next")),
    "Pending": ("accent", gettext_lazy("Waiting")),
    "Approved": ("good", gettext_lazy("Approved")),
    "Rejected": ("bad", gettext_lazy("Rejected")),
    "Ignored": ("", gettext_lazy("Not needed")),
}


@register.simple_tag
def icon(name: str) -> SafeString:
    """A decorative icon, by its id in static/signoff/icons.svg."""
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"></use></svg>', static("signoff/icons.svg"), name
    )


@register.simple_tag
def status_badge(status: str) -> SafeString:
    """The status of an instance or a task."""
    tone, words = _STATUSES[status]
    return format_html('<span class="badge {}">{}</span>', tone, words)


@register.simple_tag
def avatar(name: str) -> SafeString:
    initials = "".join(word[0] for word in str(name).split()[:2]).upper()
    return format_html('<span class="avatar" aria-hidden="true">{}</span>', initials)


@register.simple_tag
def moment(at: datetime) -> SafeString:
    """A time as "3 hours ago" or "in 2 days", with the exact time on hovering."""
    distance = at - timezone.now()
    words = _("just now")
    if abs(distance) >= timedelta(minutes=1):
        words = format_timedelta(distance, threshold=1, add_direction=True, locale=display.locale())
    exact = timezone.localtime(at).strftime("%Y-%m-%d %H:%M %Z")
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), exact, words)


@register.simple_tag
def live_companies(user: Any) -> str:
    """The slugs of the companies whose live events a page subscribes to. None in a host without live events."""
    if not getattr(settings, "CHANNEL_LAYERS", None):
        return ""
    return ",".join(access.companies(user).values_list("slug", flat=True))
