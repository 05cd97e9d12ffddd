from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin
from django.contrib.auth.models import Group

from config.sites import site
from people.models import User

site.register(Group, GroupAdmin)


@admin.register(User, site=site)
class UserAdmin(admin.ModelAdmin):
    fields = ["email", "name", "is_active", "is_staff", "groups", "user_permissions"]
    list_display = ["email", "name", "is_staff"]
