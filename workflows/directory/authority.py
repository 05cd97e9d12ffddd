"""What staff may hand out and whose accounts they may change: never more than they hold themselves."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from django.contrib.auth import get_permission_codename, get_user_model
from django.contrib.auth.models import Group, Permission
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from workflows.core.errors import Refused
from workflows.directory import access
from workflows.directory.models import Membership

# A permission's id, and the key of the object that it is for, or None if it is for all.
Grant = tuple[int, str | None]


def user_permission(action: str) -> str:
    options = get_user_model()._meta
    return f"{options.app_label}.{get_permission_codename(action, options)}"


def _on_objects(base: type, holder: Any, company: int, **held_by: Any) -> set[Grant]:
    """Grants through django-guardian, but for those on another company's objects, which give nothing here."""
    found: set[Grant] = set()
    for relation in holder._meta.related_objects:
        model = relation.related_model
        if issubclass(model, base):
            rows = model._base_manager.filter(**held_by)
            target = model._meta.get_field("content_object").related_model
            if hasattr(target, "company"):
                rows = rows.filter(content_object__company=company)
            pairs = rows.values_list("permission", "content_object" if target else "object_pk")
            found |= {(permission, str(key)) for permission, key in pairs}
    return found


def _of_roles(roles: QuerySet[Group] | Collection[Group], company: int) -> set[Grant]:
    general = Permission.objects.filter(group__in=roles).values_list("pk", flat=True)
    return {(pk, None) for pk in general} | _on_objects(GroupObjectPermissionBase, Group, company, group__in=roles)


def _of_user(user: Any, company: int) -> set[Grant]:
    personal: set[Grant] = {(pk, None) for pk in user.user_permissions.values_list("pk", flat=True)}
    personal |= _on_objects(UserObjectPermissionBase, get_user_model(), company, user=user)
    return personal | _of_roles(access.roles(user.pk, company), company)


def _holds(user: Any, company: int, grants: set[Grant]) -> bool:
    held = _of_user(user, company) if grants else set()
    return all(grant in held or (grant[0], None) in held for grant in grants)


def may_grant(by: Any, role: Group, company: int) -> bool:
    """Whether someone may give a role, or take it away. Taking it away would open its holder's account to them."""
    return bool(by.is_superuser) or _holds(by, company, _of_roles([role], company))


def may_control(by: Any, user: Any, *, action: str = "change", joining: int | None = None) -> bool:
    """Whether someone may change an account, and so sign in as it, or have it join a company.

    They must administer accounts in every company that it is in, and hold there all that it holds.
    """
    if by.is_superuser or user.is_superuser:
        return bool(by.is_superuser)
    theirs = access.home_companies(user.pk)
    administered = set(access.companies_with(by, user_permission(action)).values_list("pk", flat=True))
    if not theirs or not theirs <= administered:
        return False
    return all(_holds(by, company, _of_user(user, company)) for company in theirs | ({joining} if joining else set()))


def grantable(by: Any, companies: Collection[int]) -> QuerySet[Permission]:
    """The permissions that someone may hand out where they count in all of these companies."""
    found = Permission.objects.select_related("content_type")
    if by.is_superuser:
        return found
    held = [{pk for pk, target in _of_user(by, company) if target is None} for company in companies]
    return found.filter(pk__in=set.intersection(*held) if held else ())


def check_place(
    by: Any,
    user: Any,
    company: int,
    changes: Mapping[str, tuple[Any, Any]],
    may_grant: Callable[[Any, Group, int], bool] = may_grant,
) -> None:
    """Refuses changes to someone's `roles`, `manager` or `approval_limit`, each (old, new), that `by` may not make."""
    if by.is_superuser:
        return
    if user.is_superuser:
        raise Refused("forbidden", _("Only a superuser can change a superuser's place in a company."))
    old, new = changes.get("roles", ((), ()))
    was, limit = changes.get("approval_limit", (None, None))
    raised = limit is not None and (was is None or limit > was)
    # A role without any permission still lets its holder approve.
    if by == user and (raised or "manager" in changes or any(role not in old for role in new)):
        message = _("You cannot give yourself a role, a higher limit or another manager. Ask another administrator.")
        raise Refused("forbidden", message)
    above, manager = changes.get("manager", (None, None))
    # Someone who is next in line already may take over the reports of a manager who leaves.
    if manager == by and not Membership.objects.filter(company=company, user=above, manager=by).exists():
        raise Refused("forbidden", _("You cannot make yourself someone's manager. Ask another administrator."))
    for role in (*old, *new):
        if role.pk is None:
            if not access.companies_with(by, "auth.add_group").filter(pk=company).exists():
                raise Refused("forbidden", _("There is no role %s, and you may not add roles.") % role)
        elif (role in old) != (role in new) and not may_grant(by, role, company):
            message = _("The role %s carries a permission that you lack, so you cannot give it or take it away.")
            raise Refused("forbidden", message % role)
