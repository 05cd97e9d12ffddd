"""Accounts. Whoever can change one can sign in as it, so `authority.may_control` guards every way to do so."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as stock
from django.contrib.auth import get_user_model
from django.contrib.auth.forms import AdminUserCreationForm
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.directory import access, authority, history
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.models import Company, Membership
from workflows.directory.scoping import companies_with, is_superuser


class CreationForm(AdminUserCreationForm):  # type: ignore[type-arg]
    signoff_company = forms.ModelChoiceField(Company.objects.order_by("name"), label=_("Company"))


class UserAdmin(DirectoryAdmin, stock.UserAdmin):  # type: ignore[type-arg]
    """Stands in for Django's. A host whose user extends AbstractUser can register it, or build on it."""

    company_field = "signoff_company"
    add_form = CreationForm
    add_fieldsets = (
        (None, {"fields": ("username", "email", "signoff_company", "usable_password", "password1", "password2")}),
    )
    list_display = ("username", "email", "first_name", "last_name", "is_active", "is_staff")
    list_filter = ("is_active", "is_staff", "is_superuser", "groups")

    def within(self, objects: QuerySet[Any], companies: Collection[int]) -> QuerySet[Any]:
        return objects.filter(access.belongs_to_any(companies))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may(request, obj, "change") and (obj is None or authority.may_control(request.user, obj))

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        allowed = self.may(request, obj, "delete")
        return allowed and (obj is None or authority.may_control(request.user, obj, action="delete"))

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets = super().get_fieldsets(request, obj)
        if obj is None:
            return fieldsets
        hidden = () if self.has_change_permission(request, obj) else ("password",)
        (title, options), *rest = fieldsets
        fields = [name for name in options["fields"] if name not in hidden]
        return [(title, {**options, "fields": [*fields, "places"]}), *rest]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        fixed = ["places", "last_login", "date_joined"]
        if not is_superuser(request):
            # Workflows name approvers by username, so taking another is a way to be granted something too.
            own = (self.model.USERNAME_FIELD, "groups", "user_permissions") if obj == request.user else ()
            fixed += ["is_superuser", *own]
        return fixed

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        user = super().get_object(request, object_id, from_field)
        if user is not None:
            # A read-only field is not told who is looking.
            user.signoff_shown_companies = companies_with(
                request, "signoff_directory.view_membership", "signoff_directory.change_membership"
            )
        return user

    @admin.display(description=_("Memberships"))
    def places(self, user: Any) -> str:
        view = f"{self.admin_site.name}:signoff_directory_membership"
        own = user.signoff_memberships.filter(company__in=user.signoff_shown_companies).select_related("company")
        links = [(reverse(f"{view}_change", args=[each.pk]), each.company) for each in own]
        if len(links) < len(user.signoff_shown_companies):
            links.append((f"{reverse(f'{view}_add')}?user={user.pk}", gettext("Add a membership")))
        return format_html_join(" · ", '<a href="{}">{}</a>', links) or "-"

    def scope_choices(self, request: HttpRequest, fields: dict[str, Any], obj: Any) -> None:
        if obj is None:
            super().scope_choices(request, fields, obj)
            return
        companies = access.home_companies(obj.pk)
        if "groups" in fields:
            fields["groups"].help_text = _("These roles count in all of the person's companies, unlike a membership's.")
            if not is_superuser(request):
                fields["groups"].queryset = access.known_roles(companies).order_by("name")
        if "user_permissions" in fields:
            fields["user_permissions"].queryset = authority.grantable(request.user, companies)

    def check_form(self, request: HttpRequest, form: Any) -> None:
        if "groups" in form.changed_data:
            user = form.instance
            change = {"roles": (list(user.groups.all()), list(form.cleaned_data["groups"]))}
            for company in access.home_companies(user.pk):
                authority.check_place(request.user, user, company, change)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            membership = Membership(user=obj, company=form.cleaned_data["signoff_company"])
            with history.recording(membership, request.user):
                membership.save()

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> Any:
        if request.method != "POST":
            return super().user_change_password(request, id, form_url)
        with transaction.atomic():
            user = self.fetch(request, id, to_change=True)
            response = super().user_change_password(request, id, form_url)
            if not get_user_model()._default_manager.filter(pk=user.pk, password=user.password).exists():
                history.event(user, "password_changed", request.user)
        return response
