"""Rights on one definition, for a person or a role of its company."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from workflows.audit import changes
from workflows.core.errors import Refused
from workflows.definitions import access
from workflows.definitions.access import Right
from workflows.definitions.models import Definition, DefinitionGroupPermission, DefinitionUserPermission
from workflows.directory import access as directory

GRANTABLE = (Right.VIEW, Right.START, Right.CHANGE, Right.PUBLISH, Right.MANAGE, Right.AUDIT)
GRANTING = (Right.MANAGE, Right.PUBLISH)


def roles_in(company_id: int) -> QuerySet[Group]:
    """The roles that somebody holds in a company."""
    people = directory.people(company_id)
    return Group.objects.filter(
        Exists(people.filter(groups=OuterRef("pk")))
        | Exists(people.filter(signoff_memberships__company=company_id, signoff_memberships__roles=OuterRef("pk")))
    )


def held(definition: Definition) -> dict[Any, set[Right]]:
    """Each role, then each person, that has a grant on the definition, with the rights."""
    rights: dict[Any, set[Right]] = defaultdict(set)
    by_codename = {right.codename: right for right in GRANTABLE}
    for grants, holder in ((definition.role_grants, "group"), (definition.user_grants, "user")):
        for grant in grants.filter(permission__codename__in=by_codename).select_related(holder, "permission"):
            rights[getattr(grant, holder)].add(by_codename[grant.permission.codename])
    return dict(rights)


@transaction.atomic
def set_rights(*, definition: Definition, holder: Any, rights: Collection[Right], user: Any) -> None:
    """Leaves `holder`, a user or a Group, with exactly these grants. Nobody gives or takes a right that they lack."""
    definition = Definition.objects.select_for_update(no_key=True).get(pk=definition.pk)
    access.require(user, definition, *GRANTING)
    before, after = held(definition).get(holder, set()), set(rights)
    if not after <= set(GRANTABLE):
        raise Refused("invalid", _("This right cannot be granted on one workflow."))
    for right in before ^ after:
        access.require(user, definition, right)
    own = (roles_in if isinstance(holder, Group) else directory.people)(definition.company_id)
    if after - before and not own.filter(pk=holder.pk).exists():
        raise Refused("invalid", _("Choose a person or a role of %(company)s.") % {"company": definition.company})
    if before != after:
        _replace(definition, holder, before, after, user)


def give_to_author(definition: Definition, author: Any) -> None:
    """Whoever adds a workflow can go on to edit it."""
    _replace(definition, author, set(), {Right.VIEW, Right.CHANGE}, author)


def _replace(definition: Definition, holder: Any, before: set[Right], after: set[Right], user: Any) -> None:
    is_role = isinstance(holder, Group)
    model: Any = DefinitionGroupPermission if is_role else DefinitionUserPermission
    grant = {"content_object": definition, "group" if is_role else "user": holder}
    for right in after - before:
        model.objects.create(permission=directory.permissions(right).get(), **grant)
    for right in before - after:
        model.objects.filter(permission__in=directory.permissions(right), **grant).delete()
    changes.record(
        "definition_rights_changed",
        definition.subject,
        company_id=definition.company_id,
        user=user,
        **({"role": holder.name} if is_role else {"person": holder.get_username()}),
        old=sorted(right.verb for right in before),
        new=sorted(right.verb for right in after),
    )
