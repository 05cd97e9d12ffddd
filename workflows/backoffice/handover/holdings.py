"""What depends on one person in one company, as far as the member of staff who asks may know."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.contrib.auth.models import Group, Permission
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from workflows.backoffice.handover import naming
from workflows.core.language import document
from workflows.core.language.findings import Report
from workflows.definitions import grants
from workflows.definitions.access import OVERSEEING, READING, Right, permitted
from workflows.definitions.models import Definition, Version
from workflows.directory import access, authority, references
from workflows.directory.lookups import cells
from workflows.directory.models import ColumnType, Company, Cover, LookupColumn, LookupKey, Membership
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


class Mention(NamedTuple):
    """The rows of a lookup table that have one of a person's names in a column."""

    column: LookupColumn
    text: str
    rows: int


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
    def sees_cover(self) -> bool:
        return self.may("signoff_directory.view_cover", "signoff_directory.change_cover")

    @cached_property
    def sees_accounts(self) -> bool:
        return self.may(*map(authority.user_permission, ("view", "change")))

    @cached_property
    def sees_tables(self) -> bool:
        return self.may("signoff_directory.view_lookuptable", "signoff_directory.change_lookuptable")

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

    @cached_property
    def covers(self) -> list[Cover]:
        """Those that are not over, in which they stand in or are stood in for."""
        theirs = Q(stand_in=self.leaver) | Q(user=self.leaver)
        rows = Cover.objects.filter(theirs, company=self.company, ends_at__gt=timezone.now())
        return list(rows.select_related("user", "stand_in").order_by("starts_on", "pk")) if self.sees_cover else []

    @cached_property
    def permissions(self) -> list[Permission]:
        """Those on the account itself."""
        return list(self.leaver.user_permissions.select_related("content_type")) if self.sees_accounts else []

    @cached_property
    def rights(self) -> dict[Definition, list[Right]]:
        """Those that they were given personally on single workflows."""
        theirs = permitted(self.by, *grants.GRANTING).filter(company=self.company, user_grants__user=self.leaver)
        held = {each: grants.held(each).get(self.leaver, ()) for each in theirs.distinct().order_by("name")}
        return {each: [right for right in grants.GRANTABLE if right in rights] for each, rights in held.items()}

    @cached_property
    def mentions(self) -> list[Mention]:
        """Whole cells only. A bare key is left out, since most numbers in a table mean something else."""
        texts = [self.names[0], *(f"User:{name}" for name in self.names)]
        texts.append(getattr(self.leaver, self.leaver.get_email_field_name(), ""))
        digests = {cells.digest(cells.comparable(ColumnType.TEXT, text)): text for text in texts if text}
        own = LookupColumn.objects.filter(table__company=self.company, type=ColumnType.TEXT).select_related("table")
        columns = own.in_bulk() if self.sees_tables else {}
        keys = LookupKey.objects.filter(column__in=columns, digest__in=digests).order_by("column", "digest")
        counts = keys.values_list("column", "digest").annotate(rows=Count("row"))
        return [Mention(columns[column], digests[digest], rows) for column, digest, rows in counts]
