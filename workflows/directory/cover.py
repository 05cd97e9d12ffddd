"""Arranging and ending cover, and finding who stands in for whom."""

from collections.abc import Collection
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import access, history, tenancy
from workflows.directory.models import Company, Cover, CoverWorkflow


def running(now: Any) -> QuerySet[Cover]:
    """The covers in force at an instant, which may be an expression."""
    return Cover.objects.filter(starts_at__lte=now, ends_at__gt=now)


def standing_in(stand_in: Any, company: Any, definition: Any, now: Any) -> QuerySet[Cover]:
    """The covers by which someone acts for others in a workflow at an instant. Each argument may be an expression.

    It does not check that the stand-in still belongs to the company: whoever lets them act has done that.
    """
    listed = CoverWorkflow.objects.filter(cover=OuterRef("pk"), definition_id=access.inner(definition))
    return running(now).filter(Q(all_workflows=True) | Exists(listed), stand_in=stand_in, company=company)


def problems(
    company: Company,
    user: Any,
    stand_in: Any,
    starts_on: date,
    ends_on: date,
    workflows: Collection[int] | None,
    by: Any = None,
) -> dict[str, str]:
    """What is wrong with a cover, by field."""
    found = {}
    for field, person in (("user", user), ("stand_in", stand_in)):
        if person is None or tenancy.find_user(person, company) is None:
            found[field] = _("Choose an active person of %s.") % company
    if not found and user.pk == stand_in.pk:
        found["stand_in"] = _("Nobody can stand in for themself.")
    elif not found and by == stand_in and not by.is_superuser:
        found["stand_in"] = _("You cannot make yourself someone's stand-in. Ask them, or another administrator.")
    for field, day in (("starts_on", starts_on), ("ends_on", ends_on)):
        if not 2000 <= day.year < 3000:
            found[field] = _("Choose a date between the years 2000 and 2999.")
    if ends_on < starts_on:
        found["ends_on"] = _("The last day comes before the first.")
    elif ends_on < timezone.localdate(timezone=ZoneInfo(company.time_zone)):
        found["ends_on"] = _("The last day has passed.")
    if workflows is not None and not (
        workflows and {*workflows} <= {*company.definitions.values_list("pk", flat=True)}
    ):
        found["workflows"] = _("Choose one or more workflows of %s, or all.") % company
    return found


def _authorize(by: Any, user: Any, company: Company, permission: str) -> None:
    if by is None or (by.is_active and by.pk == getattr(user, "pk", None)):
        return
    if not access.companies_with(by, f"signoff_directory.{permission}").filter(pk=company.pk).exists():
        raise Refused("forbidden", _("Only the person themself or an administrator can change their cover."))


def arrange(
    *,
    company: Company,
    user: Any,
    stand_in: Any,
    starts_on: date,
    ends_on: date,
    workflows: Collection[int] | None = None,
    by: Any,
) -> Cover:
    """`workflows` holds definition ids; None is all. `by` is the person, an administrator, or None for host code."""
    _authorize(by, user, company, "add_cover")
    if errors := problems(company, user, stand_in, starts_on, ends_on, workflows, by):
        raise Refused("invalid", " ".join(errors.values()), errors=errors)
    cover = Cover(
        company=company,
        user=user,
        stand_in=stand_in,
        starts_on=starts_on,
        ends_on=ends_on,
        all_workflows=workflows is None,
    )
    with history.recording(cover, by):
        cover.save()
        CoverWorkflow.objects.bulk_create(CoverWorkflow(cover=cover, definition_id=pk) for pk in {*(workflows or ())})
    return cover


def end(cover: Cover, *, by: Any) -> None:
    """Ends a cover now, or calls it off. The audit trail keeps what it was."""
    _authorize(by, cover.user, cover.company, "delete_cover")
    history.delete(cover, by)
