"""Importing a people file, all or nothing."""

import hashlib
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import history
from workflows.directory.models import Company, Membership
from workflows.directory.models.companies import lock_directory
from workflows.directory.people import file
from workflows.directory.people.planning import Plan, Planner, Step


@dataclass(frozen=True)
class Line:
    """A row that changes something. `changes` holds a field, its old value and its new one, as text."""

    row: int
    username: str
    company: str
    added: bool
    changes: list[tuple[str, str, str]]


@dataclass(frozen=True)
class Report:
    companies: list[str]
    roles: list[str]
    lines: list[Line]
    unchanged: int
    ignored_columns: list[str]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    @property
    def changes_something(self) -> bool:
        return bool(self.lines)

    @property
    def summary(self) -> str:
        added = sum(line.added for line in self.lines)
        counts = {"added": added, "changed": len(self.lines) - added, "unchanged": self.unchanged}
        return _("People: %(added)d added, %(changed)d changed, %(unchanged)d unchanged.") % counts


def import_people(content: bytes, *, by: Any = None, preview: bool = False, fingerprint: str | None = None) -> Report:
    """Imports a CSV or XLSX file within the limits of `by`, or with `preview` only says what that would change.

    Given a preview's `fingerprint`, it refuses to do anything but what that preview showed.
    """
    people, ignored = file.read(content)
    if preview:
        return _report(Planner(by).make(people), ignored)
    with transaction.atomic():
        lock_directory()
        plan = Planner(by).make(people)
        report = _report(plan, ignored)
        if fingerprint not in (None, report.fingerprint):
            raise Refused("stale", _("People have changed since the preview. Check it again."))
        _apply(plan, by)
    return report


def _report(plan: Plan, ignored: list[str]) -> Report:
    lines = [
        Line(
            step.row,
            step.user.get_username(),
            step.company.name,
            step.membership is None,
            [
                (name, history.shown(old), history.shown(new))
                for name, (old, new) in (step.account | step.place).items()
            ],
        )
        for step in plan.steps
        if step.changes_something
    ]
    return Report([*map(str, plan.companies)], [*map(str, plan.roles)], lines, len(plan.steps) - len(lines), ignored)


def _apply(plan: Plan, by: Any) -> None:
    _add_companies(plan, by)
    for role in plan.roles:
        with history.recording(role, by):
            role.save()
    # Only now the users: a second company enrols those that exist in the first.
    for step in plan.steps:
        _save_account(step)
    enrolled = {(each.company_id, each.user_id): each for each in Membership.objects.all()} if plan.companies else {}
    for step in plan.steps:
        if step.membership is None or step.place:
            _save_membership(step, step.membership or enrolled.get((step.company.pk, step.user.pk)), by)
    # Last, because a change to an account is recorded in the companies that it belongs to.
    for step in plan.steps:
        if step.is_new or step.account:
            old, new = _sides(step.account)
            history.record(step.user, None if step.is_new else old, new, by)


def _add_companies(plan: Plan, by: Any) -> None:
    had_none = not Company.objects.exists()
    for company in plan.companies:
        with history.recording(company, by):
            company.save()
    if had_none and len(plan.companies) > 1:
        # The first company is as new as the others, so it has no claim on accounts that the file puts elsewhere.
        named = {step.user.pk for step in plan.steps if not step.user._state.adding}
        here = {step.user.pk for step in plan.steps if step.company is plan.companies[0]}
        for membership in Membership.objects.filter(user__in=named - here):
            history.delete(membership, by)


def _save_account(step: Step) -> None:
    user = step.user
    for name, (_old, new) in step.account.items():
        setattr(user, name, new)
    if step.is_new:
        user.set_unusable_password()
        user.save()
    elif step.account:
        user.save(update_fields=step.account)


def _save_membership(step: Step, existing: Membership | None, by: Any) -> None:
    membership = existing or Membership(user=step.user, company=step.company)
    for name, (_old, value) in step.place.items():
        if name != "roles":
            setattr(membership, name, value)
    membership.save()
    if "roles" in step.place:
        membership.roles.set(step.place["roles"][1])
    old, new = _sides(step.place)
    history.record(membership, old if existing else None, new, by)


def _sides(changes: dict[str, tuple[Any, Any]]) -> list[dict[str, Any]]:
    return [{name: history.name(pair[side]) for name, pair in changes.items()} for side in (0, 1)]
