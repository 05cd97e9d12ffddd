from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.core.errors import Refused
from workflows.directory import access, authority, history
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.admin.uploads import import_page
from workflows.directory.models import Membership
from workflows.directory.names import fold
from workflows.directory.people import planning
from workflows.directory.people.importing import import_people
from workflows.directory.scoping import is_superuser


class MembershipForm(forms.ModelForm):  # type: ignore[type-arg]
    other_role = forms.CharField(
        label=_("Another role"), max_length=150, required=False, help_text=_("The name of one that is not listed.")
    )

    def clean_other_role(self) -> Group | None:
        name = " ".join(self.cleaned_data["other_role"].split())
        alike = (role for role in Group.objects.order_by("pk") if fold(role.name) == fold(name))
        return next(alike, Group(name=name)) if name else None


@admin.register(Membership)
class MembershipAdmin(DirectoryAdmin):
    form = MembershipForm
    change_list_template = "signoff/directory/membership_list.html"
    fields = ("user", "company", "roles", "other_role", "manager", "approval_limit")
    people_fields = ("user", "manager")
    filter_horizontal = ("roles",)
    list_display = ("user", "company", "role_names", "manager", "approval_limit")
    list_filter = ("company", "roles")
    list_select_related = ("user", "company", "manager")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("roles")

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        model = get_user_model()
        wanted = (model.USERNAME_FIELD, model.get_email_field_name(), "first_name", "last_name")
        return [f"user__{field.name}" for field in model._meta.fields if field.name in wanted]

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        return [f"user__{get_user_model().USERNAME_FIELD}", "company"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("user", "company") if obj else ()

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        editable = obj is None or self.has_change_permission(request, obj)
        return [name for name in self.fields if editable or name != "other_role"]

    @admin.display(description=_("roles"))
    def role_names(self, membership: Membership) -> str:
        return ", ".join(sorted(role.name for role in membership.roles.all()))

    def may_cross(self, field_name: str) -> bool:
        return field_name in ("user", "roles")

    def scope_choices(self, request: HttpRequest, fields: dict[str, Any], obj: Any) -> None:
        crossing = {name for name in fields if is_superuser(request) and self.may_cross(name)}
        super().scope_choices(request, {name: fields[name] for name in fields.keys() - crossing}, obj)
        if obj and obj.manager_id and "manager" in fields:
            # A manager who has left the company stays until someone chooses another.
            fields["manager"].queryset |= get_user_model()._default_manager.filter(pk=obj.manager_id)

    def check_form(self, request: HttpRequest, form: Any) -> None:
        was, data = form.instance, form.cleaned_data
        user, company = (was.user, was.company) if was.pk else (data["user"], data["company"])
        joins = company.pk not in access.home_companies(user.pk)
        if joins and not authority.may_control(request.user, user, joining=company.pk):
            raise Refused("forbidden", gettext("To enrol someone, you must be allowed to change their account."))
        roles = [*data["roles"], *filter(None, [data["other_role"]])]
        changes = {name: (getattr(was, name), data[name]) for name in ("manager", "approval_limit")}
        changes["roles"] = (list(was.roles.all()) if was.pk else [], roles)
        authority.check_place(request.user, user, company.pk, {n: p for n, p in changes.items() if p[0] != p[1]})

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        if role := form.cleaned_data["other_role"]:
            with history.recording(role, request.user):
                role.save()
            form.cleaned_data["roles"] = [*form.cleaned_data["roles"], role]
        super().save_related(request, form, formsets, change)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        if not super().has_delete_permission(request, obj):
            return False
        try:
            if obj is not None:
                taken: dict[str, tuple[Any, Any]] = {"roles": (list(obj.roles.all()), [])}
                taken |= {"manager": (obj.manager, None)} if obj.manager_id else {}
                authority.check_place(request.user, obj.user, obj.company_id, taken)
        except Refused:
            return False
        return True

    def may_import(self, request: HttpRequest) -> bool:
        return is_superuser(request) or bool(planning.importable(request.user))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"may_import": self.may_import(request), **(extra_context or {})})

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.import_view)
        return [path("import/", view, name=self.url_name("import")), *super().get_urls()]

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not self.may_import(request):
            raise PermissionDenied
        render = partial(self.page, request, "import_people", _("Import people"))
        return import_page(request, import_people, render, self.url("changelist"))
