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

from workflows.directory import access
from workflows.runtime import display

register = template.Library()


@register.simple_tag
def icon(name: str) -> SafeString:
    """A decorative icon, by its id in static/signoff/icons.svg."""
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"></use></svg>', static("signoff/icons.svg"), name
    )


@register.simple_tag
def status_badge(status: str) -> SafeString:
    """The status of an instance or a task."""
    return format_html('<span class="badge {}">{}</span>', display.tone(status), display.status_name(status))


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
    return ",".join(access.company_slugs(user))
