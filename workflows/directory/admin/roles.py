from collections.abc import Collection
from typing import Any

from django.contrib.auth import admin as stock
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from workflows.directory import access, authority
from workflows.directory.admin.base import DirectoryAdmin
from workflows.directory.models import Company
from workflows.directory.scoping import is_superuser


class RoleAdmin(DirectoryAdmin, stock.GroupAdmin):
    """A role means the same in every company, so changing one takes the permission in all of them."""

    def within(self, objects: QuerySet[Any], companies: Collection[int]) -> QuerySet[Any]:
        return objects.filter(pk__in=access.known_roles(companies)) if companies else objects.none()

    def _controls(self, request: HttpRequest, role: Any, action: str) -> bool:
        if is_superuser(request):
            return True
        companies = self.companies(request, action)
        return self.everywhere(request, action) and (
            role is None or all(authority.may_grant(request.user, role, company) for company in companies)
        )

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self._controls(request, obj, "change")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self._controls(request, obj, "delete")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["name", "permissions"] if obj or self.everywhere(request, "add") else ["name"]

    def scope_choices(self, request: HttpRequest, fields: dict[str, Any], obj: Any) -> None:
        if "permissions" in fields:
            companies = list(Company.objects.values_list("pk", flat=True))
            fields["permissions"].queryset = authority.grantable(request.user, companies)

    def check_form(self, request: HttpRequest, form: Any) -> None:
        """Workflows name roles, so renaming one's own role to Finance would be a way to join Finance."""
        user: Any = request.user
        if is_superuser(request) or form.instance.pk is None or "name" not in form.changed_data:
            return
        if any(form.instance in access.roles(user.pk, company) for company in access.home_companies(user.pk)):
            form.add_error("name", _("You cannot rename a role that you hold. Ask another administrator."))
