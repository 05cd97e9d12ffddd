from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from workflows.directory.models.companies import NamedInCompany, validate_time_zone


def _hours(weekday: Any, default: str) -> "models.CharField[str, str]":
    return models.CharField(weekday, max_length=100, blank=True, default=default)


class Calendar(NamedInCompany):
    """When a company works, for SLAs and delays. The fields hold what was typed; `calendars.py` reads them."""

    WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

    time_zone = models.CharField(
        _("time zone"), max_length=64, blank=True, validators=[validate_time_zone], help_text=_("Empty: the company's.")
    )
    monday = _hours(_("Monday"), "09:00-17:00")
    tuesday = _hours(_("Tuesday"), "09:00-17:00")
    wednesday = _hours(_("Wednesday"), "09:00-17:00")
    thursday = _hours(_("Thursday"), "09:00-17:00")
    friday = _hours(_("Friday"), "09:00-17:00")
    saturday = _hours(_("Saturday"), "")
    sunday = _hours(_("Sunday"), "")
    country = models.CharField(_("public holidays of"), max_length=3, blank=True)
    subdivision = models.CharField(
        _("state or region"), max_length=50, blank=True, help_text=_("Its code, such as CA for California.")
    )
    days_off = models.TextField(
        _("other days off"),
        blank=True,
        help_text=_("One a line: 2027-12-24, or 2027-12-27 to 2027-12-31. A note may follow."),
    )

    class Meta(NamedInCompany.Meta):
        verbose_name = _("calendar")
        verbose_name_plural = _("calendars")
