from datetime import time, timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html_join
from django.utils.safestring import mark_safe
from django.utils.text import camel_case_to_spaces
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.directory import calendars
from workflows.directory.admin.base import DirectoryAdmin, time_zone_choices
from workflows.directory.models import Calendar
from workflows.directory.names import fold


def _countries() -> list[tuple[str, Any]]:
    from holidays.registry import COUNTRIES

    named = [(code, camel_case_to_spaces(name).title()) for name, code, *_aliases in COUNTRIES.values()]
    return [("", _("No public holidays")), *named]


def _region(country: str, typed: str) -> str:
    """The code of a state or region, from its code or name in any letter case."""
    import holidays

    if not country:
        raise ValueError(gettext("Choose the country first."))
    rules = holidays.country_holidays(country)
    codes = {fold(name): code for name, code in rules.subdivisions_aliases.items()}
    codes |= {fold(name): code for code in rules.subdivisions for name in (code, f"{country}-{code}")}
    if not codes:
        raise ValueError(gettext("This country's holidays are the same in every region. Leave this empty."))
    if fold(typed) not in codes:
        raise ValueError(gettext("Choose one of: %s.") % ", ".join(rules.subdivisions))
    return codes[fold(typed)]


def _tidy(typed: str) -> str:
    """Hours as they were understood, so that whoever typed them can check."""
    return ", ".join(
        f"{opens:%H:%M}-{'24:00' if closes == time.min else f'{closes:%H:%M}'}"
        for opens, closes in calendars.hours(typed)
    )


class CalendarForm(forms.ModelForm):  # type: ignore[type-arg]
    time_zone = forms.ChoiceField(
        label=_("Time zone"), required=False, choices=lambda: [("", _("The company's")), *time_zone_choices()]
    )
    country = forms.ChoiceField(label=_("Public holidays of"), required=False, choices=_countries)
    days_off = Calendar._meta.get_field("days_off").formfield(max_length=20_000, widget=forms.Textarea({"rows": 6}))

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        for name in (*Calendar.WEEKDAYS, "subdivision", "days_off"):
            try:
                if name == "days_off":
                    calendars.days_off(data.get(name, ""))
                elif typed := data.get(name):
                    data[name] = _region(data.get("country", ""), typed) if name == "subdivision" else _tidy(typed)
            except ValueError as error:
                self.add_error(name, str(error))
        if all(data.get(day) == "" for day in Calendar.WEEKDAYS):
            self.add_error(None, gettext("Give at least one day working hours."))
        return data


@admin.register(Calendar)
class CalendarAdmin(DirectoryAdmin):
    form = CalendarForm
    list_display = ("name", "company", "time_zone", "country", "subdivision")
    list_filter = ("company",)
    list_select_related = ("company",)
    search_fields = ("name",)
    ordering = ("key",)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("company", "coming_holidays") if obj else ()

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        example = _("Such as 09:00-17:00, or 9am-12pm, 1pm-5:30pm. Leave a free day empty.")
        return [
            (None, {"fields": ["company", "name", "time_zone"]}),
            (_("Working hours"), {"fields": Calendar.WEEKDAYS, "description": example}),
            (_("Days off"), {"fields": ["country", "subdivision", *(["coming_holidays"] if obj else []), "days_off"]}),
        ]

    @admin.display(description=_("Public holidays in the coming year"))
    def coming_holidays(self, calendar: Calendar) -> str:
        # The object may hold what a refused form gave it.
        place = Calendar.objects.values_list("country", "subdivision").get(pk=calendar.pk)
        today = timezone.localdate()
        days = calendars.public_holidays(*place, today.year) | calendars.public_holidays(*place, today.year + 1)
        coming = [(date_format(day), days[day]) for day in sorted(days) if today <= day < today + timedelta(365)]
        return format_html_join(mark_safe("<br>"), "{}: {}", coming) or "-"
