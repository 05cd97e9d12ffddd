"""What depends on one person in one company, as far as the member of staff who asks may know."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.contrib.auth.models import Group
from django.db.models import QuerySet

from workflows.backoffice.handover import naming
from workflows.backoffice.screens import OVERSEEING
from workflows.core.language import document
from workflows.core.language.findings import Report
from workflows.definitions.access import READING, permitted
from workflows.definitions.models import Definition, Version
from workflows.directory import access, references
from workflows.directory.models import Company, Membership
from workflows.runtime.models import Task

CHANGE_MEMBERSHIP = "signoff_directory.change_membership"


def names_of(user: Any) -> list[str]:
    """The texts by which XML can mean this user: the key only if it is nobody else's username."""
    username, key = user.get_username(), str(user.pk)
    taken = type(user)._default_manager.filter(references.candidates([key])).exclude(pk=user.pk).exists()
    return [username] if taken else [username, key]


def named_in(version: Version | None, names: list[str]) -> bool:
    """A draft that is not well-formed names nobody."""
    return bool(version and document.parse(version.xml, Report()) is not None and naming.mentions(version.xml, names))


@dataclass
class Holdings:
    leaver: Any
    company: Company
    by: Any

    def may(self, *permissions: str) -> bool:
        return access.companies_with(self.by, *permissions).filter(pk=self.company.pk).exists()

    @cached_property
    def sees_people(self) -> bool:
        return self.may(CHANGE_MEMBERSHIP, "signoff_directory.view_membership")

    @cached_property
    def sees_workflows(self) -> bool:
        return self.may(*OVERSEEING)

    @cached_property
    def names(self) -> list[str]:
        return names_of(self.leaver)

    @property
    def tasks(self) -> QuerySet[Task]:
        seen = list(permitted(self.by, *OVERSEEING).values_list("pk", flat=True))
        held = Task.objects.filter(closed_at=None, user=self.leaver, company=self.company)
        return held.filter(instance__definition__in=seen).select_related("instance").order_by("rank_at", "pk")

    @cached_property
    def definitions(self) -> list[Definition]:
        readable = permitted(self.by, *READING).filter(company=self.company).select_related("live", "draft")
        return [d for d in readable.order_by("name") if named_in(d.live, self.names) or named_in(d.draft, self.names)]

    @cached_property
    def reports(self) -> list[Membership]:
        below = Membership.objects.filter(company=self.company, manager=self.leaver, user__is_active=True)
        return list(below.select_related("user", "company").order_by("pk")) if self.sees_people else []

    @cached_property
    def roles(self) -> list[Group]:
        """Those that nobody else holds."""
        held = access.roles(self.leaver.pk, self.company.pk).order_by("name") if self.sees_people else ()
        return [r for r in held if not access.holders(r.name, self.company.pk).exclude(pk=self.leaver.pk).exists()]
