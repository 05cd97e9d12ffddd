"""Who may do what with a definition: by a company-wide permission, or by a grant on the definition itself."""

from enum import StrEnum
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from workflows.definitions.models import Definition, DefinitionGroupPermission, DefinitionUserPermission
from workflows.directory import access


class Right(StrEnum):
    VIEW = "signoff_definitions.view_definition"
    ADD = "signoff_definitions.add_definition"
    START = "signoff_definitions.start_definition"
    CHANGE = "signoff_definitions.change_definition"
    PUBLISH = "signoff_definitions.publish_definition"
    MANAGE = "signoff_definitions.manage_definition"
    AUDIT = "signoff_definitions.audit_definition"
    PUBLISH_SQL = "signoff_definitions.publish_sql"


def permitted(user: Any, *rights: Right) -> QuerySet[Definition]:
    """The definitions on which a user has any of these rights. A grant counts only in a company of the user's."""
    definitions = Definition.objects.filter(company__in=access.companies(user))
    if user.is_superuser:
        return definitions
    granted = {"content_object": OuterRef("pk"), "permission__in": access.permissions(*rights)}
    roles = access.roles(user.pk, OuterRef(OuterRef("company")))
    return definitions.filter(
        Q(company__in=access.companies_with(user, *rights))
        | Exists(DefinitionUserPermission.objects.filter(user=user, **granted))
        | Exists(DefinitionGroupPermission.objects.filter(group__in=roles, **granted))
    )


def may(user: Any, right: Right, definition_id: int) -> bool:
    return permitted(user, right).filter(pk=definition_id).exists()
