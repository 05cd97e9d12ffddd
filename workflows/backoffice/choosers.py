"""Form fields for choosing a workflow or a person."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from workflows.definitions.models import Definition
from workflows.directory import access
from workflows.runtime.callers import display_name

_SUGGESTED = 1000


def workflow_choices(keys: Collection[int]) -> list[tuple[int, str]]:
    """With their companies, if these differ."""
    rows = Definition.objects.filter(pk__in=keys).values_list("pk", "label", "name", "company__name")
    several = len({row[3] for row in rows}) > 1
    named = [(pk, f"{label or name} ({company})" if several else label or name) for pk, label, name, company in rows]
    return sorted(named, key=lambda choice: choice[1].casefold())


class PersonInput(forms.TextInput):
    """Takes any username, and suggests those of some companies."""

    def __init__(self, companies: Collection[int], *, active: bool = True) -> None:
        super().__init__({"autocomplete": "off"})
        model = get_user_model()
        people = model._default_manager.filter(access.belongs_to_any(companies)).order_by(model.USERNAME_FIELD)
        self.people = people.filter(is_active=True) if active else people

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        names = ((person.get_username(), display_name(person)) for person in self.people[:_SUGGESTED])
        return format_html(
            '{}<datalist id="people-{}">{}</datalist>',
            super().render(name, value, {**(attrs or {}), "list": f"people-{name}"}, renderer),
            name,
            format_html_join("", '<option value="{}">{}</option>', names),
        )
