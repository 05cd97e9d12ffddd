"""The directory in Django's admin. Importing the modules registers their screens."""

from django.contrib import admin
from django.contrib.auth import admin as stock
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group

from workflows.directory.admin import calendars, companies, cover, lookups, memberships, tokens  # noqa: F401
from workflows.directory.admin.roles import RoleAdmin
from workflows.directory.admin.users import UserAdmin

__all__ = ["RoleAdmin", "UserAdmin", "replace_stock"]


def replace_stock(site: admin.AdminSite) -> None:
    """Django's own screens for users and groups know nothing of companies. A host's own are left alone."""
    for model, theirs, ours in ((get_user_model(), stock.UserAdmin, UserAdmin), (Group, stock.GroupAdmin, RoleAdmin)):
        if site.is_registered(model) and type(site.get_model_admin(model)) is theirs:
            site.unregister(model)
            site.register(model, ours)


replace_stock(admin.site)
