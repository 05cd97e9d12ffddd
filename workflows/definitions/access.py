"""Who may do what with a definition: by a company-wide permission, or by a grant on the definition itself."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

from django.contrib.auth.models import Permission
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.definitions.models import Definition, DefinitionGroupPermission, DefinitionUserPermission, StarterRole
from workflows.directory import access
from workflows.directory.models import Company
from workflows.prepared import NUMBER, Query, Someone, user_field


class Right(StrEnum):
    VIEW = "signoff_definitions.view_definition"
    ADD = "signoff_definitions.add_definition"
    START = "signoff_definitions.start_definition"
    CHANGE = "signoff_definitions.change_definition"
    PUBLISH = "signoff_definitions.publish_definition"
    MANAGE = "signoff_definitions.manage_definition"
    AUDIT = "signoff_definitions.audit_definition"
    PUBLISH_SQL = "signoff_definitions.publish_sql"

    @property
    def verb(self) -> str:
        return self.name.lower()

    @property
    def codename(self) -> str:
        return self.partition(".")[2]


# Any of these lets a person read a definition's XML and history.
READING = (Right.VIEW, Right.CHANGE, Right.PUBLISH, Right.MANAGE, Right.AUDIT)
# Any of these shows all of a workflow's instances.
OVERSEEING = (Right.VIEW, Right.MANAGE, Right.AUDIT)


def permitted(user: Any, *rights: Right) -> QuerySet[Definition]:
    """The definitions on which a user has any of these rights. A grant counts only in a company of the user's."""
    return _within_reach(user, lambda: _holds(user, *rights))


def startable(user: Any) -> QuerySet[Definition]:
    """What a user may start now: the active, published definitions whose StartableBy or start permission allows it."""
    return _within_reach(user, lambda: _starts(user)).filter(is_active=True, live__isnull=False)


def visible(user: Any) -> QuerySet[Definition]:
    """The definitions that a user may know of, by any right or by StartableBy."""
    return _within_reach(user, lambda: _starts(user, *READING))


@Query
def _permitted(at: Any, superuser: bool, one: bool, *rights: Right) -> Any:
    found = permitted(Someone(at(0, user_field()), superuser), *rights)
    return (found.filter(pk=at(1, NUMBER)) if one else found).order_by().values_list("pk")


def permitted_ids(user: Any, *rights: Right, only: int | None = None) -> list[int]:
    """The ids of `permitted`, far quicker."""
    rows = _permitted.fetch([user.pk, only], user.is_superuser, only is not None, *rights) if user.is_active else []
    return [key for (key,) in rows]


def may(user: Any, right: Right, definition_id: int) -> bool:
    return bool(permitted_ids(user, right, only=definition_id))


def may_add(user: Any, company: Company) -> bool:
    return user is None or access.companies_with(user, Right.ADD).filter(pk=company.pk).exists()


def require_author(user: Any, company: Company) -> None:
    """Refuses unless the user writes workflows in the company, and so can learn all that a workflow can ask."""
    if not (may_add(user, company) or permitted(user, Right.CHANGE, Right.PUBLISH).filter(company=company).exists()):
        raise Refused("forbidden", _("You need the permission to add, change or publish a workflow."))


def held(user: Any, definition: Definition) -> set[Right]:
    """The rights for which `may` is true, at the cost of asking for one."""
    rights = {right.codename: right for right in Right if right is not Right.ADD}
    if not access.companies(user).filter(pk=definition.company_id).exists():
        return set()
    if user.is_superuser:
        return set(rights.values())
    roles = access.roles(user.pk, definition.company_id)
    permissions = Permission.objects.filter(content_type__app_label=Definition._meta.app_label).filter(
        Q(pk__in=user.user_permissions.values("pk"))
        | Q(pk__in=roles.values("permissions"))
        | Q(pk__in=definition.user_grants.filter(user=user).values("permission"))
        | Q(pk__in=definition.role_grants.filter(group__in=roles).values("permission"))
    )
    return {rights[name] for name in permissions.values_list("codename", flat=True) if name in rights}


def require(user: Any, definition: Definition, *rights: Right) -> None:
    """Refuses unless the user has any of the rights. None, for a command or host code, has them all."""
    if user is None or permitted_ids(user, *rights, only=definition.pk):
        return
    if not visible(user).filter(pk=definition.pk).exists():
        raise Refused("not_found", _("There is no such workflow."))
    message = _("You need the %(right)s permission on %(name)s.")
    raise Refused("forbidden", message % {"right": rights[0].verb, "name": definition})


def _within_reach(user: Any, rule: Callable[[], Q]) -> QuerySet[Definition]:
    if not user.is_active:
        return Definition.objects.none()
    definitions = Definition.objects.filter(company__in=access.companies(user))
    return definitions if user.is_superuser else definitions.filter(rule())


def _roles(user: Any) -> QuerySet[Any]:
    """The user's roles in the definition's company, for use inside one subquery."""
    return access.roles(user.pk, OuterRef(OuterRef("company")))


def _holds(user: Any, *rights: Right) -> Q:
    granted = {"content_object": OuterRef("pk"), "permission__in": access.permissions(*rights)}
    return (
        Q(company__in=access.companies_with(user, *rights))
        | Exists(DefinitionUserPermission.objects.filter(user=user.pk, **granted))
        | Exists(DefinitionGroupPermission.objects.filter(group__in=_roles(user), **granted))
    )


def _starts(user: Any, *other_rights: Right) -> Q:
    named = StarterRole.objects.filter(definition=OuterRef("pk"), name__in=_roles(user).values("name"))
    return Q(startable_by_everyone=True) | Exists(named) | _holds(user, Right.START, *other_rights)
