from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.directory import cover
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.models import Company, Cover


def _definitions() -> QuerySet[Any]:
    """Definitions are a layer up, so they are reached through their relation to a company."""
    model: Any = Company._meta.get_field("definitions").related_model
    definitions: QuerySet[Any] = model.objects.order_by("name")
    return definitions


class CoverForm(forms.ModelForm):  # type: ignore[type-arg]
    workflows = forms.ModelMultipleChoiceField(
        _definitions(),
        label=_("Only these workflows"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Tick none to cover all, including those added later."),
    )

    def terms(self) -> dict[str, Any]:
        return self.cleaned_data | {"workflows": [each.pk for each in self.cleaned_data["workflows"]] or None}


@admin.register(Cover)
class CoverAdmin(DirectoryAdmin):
    """Cover is arranged and ended, never edited, so the trail shows each period as it was agreed."""

    form = CoverForm
    people_fields = ("user", "stand_in")
    list_display = ("user", "stand_in", "company", "starts_on", "ends_on", "all_workflows", "state")
    list_filter = ("company",)
    list_select_related = ("user", "stand_in", "company")
    ordering = ("-ends_on", "-pk")

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return [f"{person}__{get_user_model().USERNAME_FIELD}" for person in self.people_fields]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["company", "user", "stand_in", "starts_on", "ends_on", "workflow_names" if obj else "workflows"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description=_("state"))
    def state(self, obj: Cover) -> str:
        now = timezone.now()
        return gettext("Over") if obj.ends_at <= now else gettext("Now") if obj.starts_at <= now else gettext("Planned")

    @admin.display(description=_("workflows"))
    def workflow_names(self, obj: Cover) -> str:
        listed = _definitions().filter(pk__in=obj.workflows.values("definition_id"))
        return gettext("All") if obj.all_workflows else ", ".join(map(str, listed))

    def check_form(self, request: HttpRequest, form: Any) -> None:
        for field, problem in cover.problems(**form.terms(), by=request.user).items():
            form.add_error(field, problem)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.pk = cover.arrange(**form.terms(), by=request.user).pk

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        cover.end(obj, by=request.user)
