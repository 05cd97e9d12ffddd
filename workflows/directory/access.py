"""Who belongs to a company, holds a role there, and has a permission there. Every other check builds on these.

Each argument that names a user or company is a primary key or an expression, so that a rule can be a subquery of
another and the store can compile it once.
"""

from collections.abc import Collection
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission
from django.db.models import Exists, OuterRef, Q, QuerySet

from workflows.directory.models import Company, Membership
from workflows.prepared import Query, Someone, user_field


def inner(reference: Any) -> Any:
    """The same reference, as seen from one subquery further in."""
    return OuterRef(reference) if isinstance(reference, OuterRef) else reference


def belongs(user: Any, company: Any) -> Q:
    """While there is one company everybody belongs to it. From the second on, it takes a membership."""
    member = Membership.objects.filter(user=user, company=company)
    return Q(Exists(member)) | ~Q(Exists(Company.objects.exclude(pk=company)))


def belongs_to_any(companies: Collection[int]) -> Q:
    """A filter for the users, active or not, who belong to one or more of these companies."""
    if len(companies) == 1:
        return belongs(OuterRef("pk"), next(iter(companies)))
    return Q(Exists(Membership.objects.filter(user=OuterRef("pk"), company__in=companies)))


def people(company: Any) -> QuerySet[Any]:
    """The active users of a company: those who can hold a task in it."""
    return get_user_model()._default_manager.filter(belongs(OuterRef("pk"), inner(company)), is_active=True)


def _grants() -> tuple[QuerySet[Any], QuerySet[Any], str]:
    """The rows that give roles in one company, those that give them in all, and the latter's name for the user."""
    groups: Any = get_user_model()._meta.get_field("groups")
    return Membership.roles.through.objects.all(), groups.remote_field.through.objects.all(), groups.m2m_field_name()


def roles(user: Any, company: Any) -> QuerySet[Group]:
    """The roles that a user holds in a company, given that they belong to it."""
    local, everywhere, column = _grants()
    user, company = inner(user), inner(company)
    return Group.objects.filter(
        Q(pk__in=local.filter(membership__user=user, membership__company=company).values("group"))
        | Q(pk__in=everywhere.filter(**{column: user}).values("group"))
    )


def holders(role: Any, company: Any) -> QuerySet[Any]:
    """The active users who hold the role of this name in a company."""
    local, everywhere, column = _grants()
    role = inner(role)
    here = local.filter(group__name=role, membership__company=inner(company)).values("membership__user")
    return people(company).filter(pk__in=here.union(everywhere.filter(group__name=role).values(column), all=True))


def known_roles(companies: Collection[int]) -> QuerySet[Group]:
    """The roles that these companies may know of: all but those that are held only elsewhere."""
    local, everywhere, column = _grants()
    local, everywhere = local.filter(group=OuterRef("pk")), everywhere.filter(group=OuterRef("pk"))
    own = get_user_model()._default_manager.filter(belongs_to_any(companies))
    return Group.objects.filter(
        Exists(local.filter(membership__company__in=companies))
        | Exists(everywhere.filter(**{f"{column}__in": own}))
        | (~Exists(local) & ~Exists(everywhere))
    )


def home_companies(user: Any) -> set[int]:
    """The ids of the companies to which an account belongs, whether or not it is active or a superuser."""
    return set(Company.objects.filter(belongs(user, OuterRef("pk"))).values_list("pk", flat=True))


def companies(user: Any) -> QuerySet[Company]:
    """The companies in which a user (an object, not a key) may work. A superuser may work in all."""
    if not user.is_active:
        return Company.objects.none()
    if user.is_superuser:
        return Company.objects.all()
    return Company.objects.filter(belongs(user.pk, OuterRef("pk")))


@Query
def _slugs(at: Any, superuser: bool) -> Any:
    return companies(Someone(at(0, user_field()), superuser)).order_by("pk").values_list("slug")


def company_slugs(user: Any) -> list[str]:
    """Those of `companies`, far quicker."""
    return [slug for (slug,) in _slugs.fetch([user.pk], user.is_superuser)] if user.is_active else []


def permissions(*names: str) -> QuerySet[Permission]:
    """Permissions by their `app_label.codename`."""
    match = Q(pk__in=[])
    for name in names:
        app_label, codename = name.split(".")
        match |= Q(content_type__app_label=app_label, codename=codename)
    return Permission.objects.filter(match).order_by()


def companies_with(user: Any, *names: str) -> QuerySet[Company]:
    """The companies in which a user (an object) has any of these permissions, personally or by a role held there."""
    if user.is_superuser or not user.is_active:
        return companies(user)
    wanted = permissions(*names)
    personal: Any = get_user_model()._meta.get_field("user_permissions")
    own = personal.remote_field.through.objects.filter(**{personal.m2m_field_name(): user.pk})
    return companies(user).filter(
        Exists(own.filter(permission__in=wanted))
        | Exists(roles(user.pk, OuterRef("pk")).filter(permissions__in=wanted))
    )


def permissions_by_company(user: Any) -> dict[int, set[str]]:
    """All that `companies_with` could say of a user who is no superuser, for a page that asks about many."""
    name = ("content_type__app_label", "codename")
    granted = Permission.objects.order_by()
    personal = user.user_permissions.order_by().values_list(*name)
    by_group = granted.filter(group__in=user.groups.all()).values_list(*name)
    everywhere = {".".join(each) for each in personal.union(by_group)}
    held = {company: set(everywhere) for company in companies(user).values_list("pk", flat=True)}
    local = granted.filter(group__signoff_memberships__user=user.pk)
    for company, *each in local.values_list("group__signoff_memberships__company", *name):
        held.get(company, set()).add(".".join(each))
    return held
