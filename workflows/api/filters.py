"""What a list can be narrowed by. A misspelt or empty filter is refused: ignoring it would answer with too much."""

from collections.abc import Iterable, Mapping
from datetime import UTC
from typing import Any

import django_filters
from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from workflows.api.paging import PAGE_PARAMETERS
from workflows.core.fields.problems import refusal
from workflows.core.state import Status
from workflows.definitions import keys
from workflows.definitions.models import Definition

_MOMENT = "An ISO 8601 date or time."


class _YesNoField(forms.TypedChoiceField):
    def __init__(self, **options: Any) -> None:
        choices = [("true", "true"), ("false", "false")]
        super().__init__(choices=choices, coerce="true".__eq__, empty_value=None, **options)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value).lower()


class _StatusField(forms.MultipleChoiceField):
    def to_python(self, value: Any) -> Any:
        return [part.strip().capitalize() for text in super().to_python(value) for part in text.split(",") if part]


class _MomentField(forms.DateTimeField):
    def to_python(self, value: Any) -> Any:
        moment = super().to_python(value)
        # Nearer to the ends of time, a change of zone overflows.
        if moment and not 1 < moment.year < 9999:
            raise forms.ValidationError(self.error_messages["invalid"])
        # PostgreSQL takes no offset of 16 hours or more.
        return moment and moment.astimezone(UTC)


def _filter(field: type[forms.Field], help_text: str, **options: Any) -> Any:
    found = django_filters.Filter(help_text=help_text, **options)
    found.field_class = field
    return found


def check_query(request: Request, filters: Iterable[str], problems: Mapping[str, str]) -> None:
    """Refuses unknown and empty filters, along with the problems already found."""
    known, found = [*filters, *(parameter.name for parameter in PAGE_PARAMETERS)], dict(problems)
    for key, value in request.query_params.dict().items():
        if key not in known:
            found[key] = _("Unknown filter. The filters are: %s.") % ", ".join(known)
        elif not str(value).strip(" ,"):
            found[key] = _("Give a value, or leave the filter out.")
    if found:
        raise refusal({(key,): message for key, message in found.items()})


class Filters(django_filters.FilterSet):  # type: ignore[misc]
    workflow = django_filters.CharFilter(method="of_workflow", help_text="A workflow's id, name or slug.")
    entity_type = django_filters.CharFilter(lookup_expr="iexact", max_length=200)
    entity_id = django_filters.CharFilter()

    def of_workflow(self, rows: QuerySet[Any], name: str, key: str) -> QuerySet[Any]:
        return rows.filter(definition__in=Definition.objects.filter(keys.named(key)))

    @classmethod
    def narrow(cls, request: Request, rows: QuerySet[Any]) -> Any:
        filters = cls(request.query_params, rows)
        check_query(request, cls.base_filters, {key: " ".join(words) for key, words in filters.errors.items()})
        return filters.qs

    @classmethod
    def parameters(cls) -> list[OpenApiParameter]:
        """For OpenAPI. drf-spectacular's own reading of filters needs a generic view and a host's settings."""
        schemas: dict[Any, Any] = {
            _YesNoField: bool,
            _MomentField: {"type": "string", "format": "date-time"},
            _StatusField: {"type": "array", "items": {"type": "string", "enum": [status.value for status in Status]}},
        }
        return PAGE_PARAMETERS + [
            OpenApiParameter(name, schemas.get(each.field_class, str), description=each.extra.get("help_text", ""))
            for name, each in cls.base_filters.items()
        ]


class InstanceFilters(Filters):
    status = _filter(_StatusField, "One or more.", lookup_expr="in", choices=[(s.value, s.value) for s in Status])
    flow_status = django_filters.CharFilter(lookup_expr="iexact", max_length=1000)
    initiator = django_filters.CharFilter("initiator_name", help_text="A username.")
    has_incident = _filter(_YesNoField, "Whether an administrator is needed.")
    started_after = _filter(_MomentField, f"{_MOMENT} Inclusive.", field_name="started_at", lookup_expr="gte")
    started_before = _filter(_MomentField, f"{_MOMENT} Exclusive.", field_name="started_at", lookup_expr="lt")
    ended_after = _filter(_MomentField, f"{_MOMENT} Inclusive.", field_name="ended_at", lookup_expr="gte")
    ended_before = _filter(_MomentField, f"{_MOMENT} Exclusive.", field_name="ended_at", lookup_expr="lt")


class FailedStartFilters(Filters):
    retried = _filter(_YesNoField, "Whether it has been retried.", field_name="retried_at", method="was_retried")

    def was_retried(self, rows: QuerySet[Any], name: str, value: bool) -> QuerySet[Any]:
        return rows.filter(retried_at__isnull=not value)
