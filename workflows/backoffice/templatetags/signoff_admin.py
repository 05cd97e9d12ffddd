from datetime import datetime
from typing import Any

from django import template
from django.contrib.admin import AdminSite
from django.template.defaultfilters import floatformat
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.backoffice.home import figures, menu
from workflows.runtime import display

register = template.Library()
register.filter("grouped", menu.grouped)
register.filter("heading", display.title)
register.filter("status_name", display.status_name)
register.filter("tone", display.tone)


@register.filter
def branded(name: Any) -> Any:
    """A host's own name for its admin stays."""
    return "Signoff" if not name or name in (AdminSite.site_header, AdminSite.site_title) else name


@register.simple_tag(takes_context=True)
def home_figures(context: template.Context) -> list[figures.Figure]:
    """None on a host's second admin site, which does not have the lists."""
    listed = {app["app_label"] for app in context["available_apps"]}
    return list(figures.figures(context["request"])) if "signoff_runtime" in listed else []


@register.filter
def percent(value: float | None) -> str:
    """Never 100% or 0% by rounding."""
    if value is None:
        return "\N{EN DASH}"
    return f"{floatformat(value if value in (0, 100) else min(max(round(value, 1), 0.1), 99.9), -1)}%"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "\N{EN DASH}"
    for size, least, words in ((86400, 2, _("%s d")), (3600, 1, _("%s h")), (60, 1, _("%s min"))):
        if seconds >= size * least:
            return words % floatformat(round(seconds / size, 1), -1)
    return _("%s s") % round(seconds)


@register.filter
def age(moment: datetime) -> str:
    return duration((timezone.now() - moment).total_seconds())
