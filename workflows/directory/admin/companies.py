from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.http import HttpRequest
from django.utils.translation import gettext as _

from workflows.directory.admin.base import DirectoryAdmin, time_zone_choices
from workflows.directory.models import Company
from workflows.directory.scoping import is_superuser


@admin.register(Company)
class CompanyAdmin(DirectoryAdmin):
    """Only a superuser adds or deletes a company, or opens it to a partner."""

    company_field = "pk"
    list_display = ("name", "slug", "time_zone", "partner")
    list_select_related = ("partner",)
    search_fields = ("name",)
    ordering = ("name",)
    actions = None

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return (["slug"] if obj else []) + ([] if is_superuser(request) else ["partner"])

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "time_zone":
            kwargs["widget"] = forms.Select(choices=time_zone_choices())
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def scope_choices(self, request: HttpRequest, fields: dict[str, Any], obj: Any) -> None:
        if "partner" in fields:
            fields["partner"].queryset = Company.objects.exclude(pk=obj and obj.pk).order_by("name")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_superuser(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_superuser(request)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        *found, protected = super().get_deleted_objects(objs, request)
        left = Company.objects.exclude(pk__in=[company.pk for company in objs])
        if left.count() == 1:
            # Everybody belongs to a sole company, so these would walk into it with their permissions.
            active = get_user_model()._default_manager.filter(is_active=True, is_superuser=False)
            message = _("The account %(user)s, which would become part of %(company)s. Deactivate it first.")
            sole = left.get()
            strangers = active.exclude(signoff_memberships__company=sole)[:20]
            protected += [message % {"user": user.get_username(), "company": sole} for user in strangers]
        return *found, protected
