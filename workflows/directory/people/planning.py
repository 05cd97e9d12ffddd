"""What a people file would change. Nothing here writes: new companies, roles and users are unsaved objects."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.text import slugify
from django.utils.translation import gettext as _

from workflows.core.errors import Refused
from workflows.directory import access, authority, spellings, tenancy
from workflows.directory.models import Company, Membership
from workflows.directory.names import fold
from workflows.directory.people.file import Person

T = TypeVar("T")
SHOWN_PROBLEMS = 20
PERMISSIONS = ("signoff_directory.add_membership", "signoff_directory.change_membership")


@dataclass
class Step:
    """What happens to one person in one company. `account` and `place` map a field to its old and new value."""

    row: int
    user: Any
    company: Company
    membership: Membership | None
    is_new: bool
    account: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    place: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    @property
    def changes_something(self) -> bool:
        return bool(self.membership is None or self.account or self.place)


@dataclass
class Plan:
    companies: list[Company]
    roles: list[Group]
    steps: list[Step]


class _Names(Generic[T]):
    """Things by name in any letter case. The exact spelling decides between two that differ only in case."""

    def __init__(self, things: Iterable[T], name: Callable[[T], str]) -> None:
        self.name = name
        self.things: dict[str, list[T]] = defaultdict(list)
        for thing in things:
            self.add(thing)

    def add(self, thing: T) -> T:
        self.things[fold(self.name(thing))].append(thing)
        return thing

    def find(self, name: str) -> T | None:
        alike = self.things.get(fold(name), [])
        found = [thing for thing in alike if self.name(thing) == name] or alike
        if len(found) > 1:
            raise ValidationError(_("“%s” fits several names that differ only in letter case.") % name)
        return found[0] if found else None


def _clean(model: type[Model], name: str, value: Any) -> None:
    try:
        model._meta.get_field(name).clean(value, None)  # type: ignore[union-attr]
    except ValidationError as error:
        raise ValidationError(f"{name} “{str(value)[:60]}”: {' '.join(error.messages)}") from error


def importable(by: Any) -> set[int]:
    """The companies into which someone may import people."""
    return set.intersection(*({*access.companies_with(by, each).values_list("pk", flat=True)} for each in PERMISSIONS))


class Planner:
    """Plans for `by`: a user, whose limits apply, or None for the command. Unsaved objects go by username and slug."""

    def __init__(self, by: Any) -> None:
        self.staff = None if by is None or by.is_superuser else by
        self.plan = Plan([], [], [])
        self.problems: dict[int, str] = {}
        self.companies = {company.slug: company for company in Company.objects.all()}
        self.first = not self.companies
        self.sole = next(iter(self.companies.values())) if len(self.companies) == 1 else None
        if self.staff:
            theirs = importable(self.staff)
            self.companies = {slug: company for slug, company in self.companies.items() if company.pk in theirs}
        self.accounts: dict[Any, Any] = {user.pk: user for user in get_user_model()._default_manager.all()}
        self.users = _Names(self.accounts.values(), lambda user: user.get_username())
        self.roles = _Names(Group.objects.all(), lambda role: role.name)
        slugs = {company.pk: slug for slug, company in self.companies.items()}
        self.memberships = {
            (slugs[each.company_id], self.accounts[each.user_id].get_username()): each
            for each in Membership.objects.filter(company__in=slugs).prefetch_related("roles")
        }
        self.homes: dict[str, list[str]] = defaultdict(list)
        for user, slug in Membership.objects.values_list("user", "company__slug"):
            self.homes[self.accounts[user].get_username()].append(slug)
        self.steps: dict[tuple[str, str], tuple[Person, Step]] = {}
        self.details: dict[tuple[str, str], str] = {}
        self.may = cache(lambda name, company: access.companies_with(by, name).filter(pk=company).exists())
        self.may_grant = cache(authority.may_grant)

    def make(self, people: list[Person]) -> Plan:
        for person in people:
            with self._row(person.row):
                self._meet_company(person.company)
        if people and not self.companies and not self.staff:
            self._meet_company(tenancy.FIRST_NAME)
        for person in people:
            with self._row(person.row):
                self._meet(person)
        for person, step in self.steps.values():
            with self._row(person.row):
                self._place(person, step)
                if self.staff and step.changes_something:
                    self._authorize(step)
                self._check_identity(person, step)
        self._find_cycles()
        if self.problems:
            lines = [_("Row %(row)d: %(problem)s") % {"row": r, "problem": p} for r, p in sorted(self.problems.items())]
            if len(lines) > SHOWN_PROBLEMS:
                lines[SHOWN_PROBLEMS:] = [_("And %d more.") % (len(lines) - SHOWN_PROBLEMS)]
            raise Refused("invalid", "\n".join(lines))
        self.plan.steps = [step for _person, step in self.steps.values()]
        return self.plan

    @contextmanager
    def _row(self, row: int) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            self.problems.setdefault(row, " ".join(error.messages))
        except Refused as error:
            self.problems.setdefault(row, error.detail)

    def _meet_company(self, name: str) -> None:
        if not name or slugify(name, allow_unicode=True) in self.companies:
            return
        if self.staff:
            raise ValidationError(_("“%s” is not a company into which you may import people.") % name)
        _clean(Company, "name", name)
        company = Company(name=name, time_zone=settings.TIME_ZONE or "UTC")
        company.clean()
        self.companies[company.slug] = company
        self.plan.companies.append(company)

    def _company(self, name: str) -> Company:
        if name:
            self._meet_company(name)
            return self.companies[slugify(name, allow_unicode=True)]
        if len(self.companies) != 1:
            raise ValidationError(_("The company is empty, and there are several. Name one."))
        return next(iter(self.companies.values()))

    def _meet(self, person: Person) -> None:
        model = get_user_model()
        if not person.username:
            raise ValidationError(_("The username is empty."))
        user = self.users.find(person.username)
        is_new = user is None
        if user is None:
            _clean(model, model.USERNAME_FIELD, person.username)
            user = self.users.add(model(**{model.USERNAME_FIELD: person.username}))
        company = self._company(person.company)
        key = company.slug, user.get_username()
        step = Step(person.row, user, company, self.memberships.get(key), is_new)
        earlier, _step = self.steps.setdefault(key, (person, step))
        if (earlier.account, earlier.place) != (person.account, person.place):
            raise ValidationError(_("The same person is in row %d, with other values.") % earlier.row)
        for name, value in person.account.items():
            if value:
                _clean(model, name, value)
            if (key[1], name) in self.details:
                if self.details[key[1], name] != value:
                    raise ValidationError(_("An earlier row gives the same person another name or address."))
            elif not self._has(user, person, name):
                step.account[name] = getattr(user, name), value
            self.details[key[1], name] = value

    @staticmethod
    def _has(user: Any, person: Person, name: str) -> bool:
        if name in ("first_name", "last_name"):
            # Someone may have put the split of "Mary Ann Lee" right by hand.
            whole = [person.account.get(part, "") for part in ("first_name", "last_name")]
            return (
                " ".join(whole).split() == " ".join(getattr(user, n, "") for n in ("first_name", "last_name")).split()
            )
        return bool(getattr(user, name) == person.account[name])

    def _was_in(self, user: Any, company: Company) -> bool:
        enrolled = (company.slug, user.get_username()) in self.memberships
        return enrolled or (company == self.sole and not user._state.adding)

    def _role(self, name: str) -> Group:
        role = self.roles.find(name)
        if role is None:
            _clean(Group, "name", name)
            role = self.roles.add(Group(name=name))
            self.plan.roles.append(role)
        return role

    def _manager(self, name: str, company: Company) -> Any:
        manager = self.users.find(name)
        if manager and (self._was_in(manager, company) or (company.slug, manager.get_username()) in self.steps):
            return manager
        message = _("The manager “%(name)s” is not a username of %(company)s, in this file or already.")
        raise ValidationError(message % {"name": name[:150], "company": company})

    def _place(self, person: Person, step: Step) -> None:
        was = step.membership or Membership()
        old = {
            "roles": sorted(was.roles.all(), key=str) if was.pk else [],
            "manager": self.accounts.get(was.manager_id),
            "approval_limit": was.approval_limit,
        }
        new = dict(person.place)
        if "roles" in new:
            new["roles"] = sorted(map(self._role, new["roles"]), key=str)
        if "manager" in new:
            new["manager"] = self._manager(new["manager"], step.company) if new["manager"] else None
        if new.get("approval_limit") is not None:
            new["approval_limit"] = Decimal(spellings.plain(new["approval_limit"]))
            _clean(Membership, "approval_limit", new["approval_limit"])
        step.place = {name: (old[name], value) for name, value in new.items() if old[name] != value}

    def _authorize(self, step: Step) -> None:
        user, company = step.user, step.company.pk
        if user._state.adding:
            if not self.may(authority.user_permission("add"), company):
                raise ValidationError(_("There is no account %s, and you may not add accounts.") % user.get_username())
        elif not self._was_in(user, step.company) and not authority.may_control(self.staff, user, joining=company):
            raise ValidationError(_("The username %s is taken. Choose another.") % user.get_username())
        elif step.account and not authority.may_control(self.staff, user):
            raise ValidationError(_("You may not change the account %s. Ask a superuser.") % user.get_username())
        authority.check_place(self.staff, user, company, step.place, self.may_grant)

    def _check_identity(self, person: Person, step: Step) -> None:
        """Two companies can each have a jsmith. Enrolling the wrong one would let them approve here."""
        user, username = step.user, step.user.get_username()
        if user._state.adding or self._was_in(user, step.company):
            return
        homes = [self.sole.slug] if self.sole else self.homes[username]
        email = user.get_email_field_name()
        address = fold(getattr(user, email, "") or "")
        same_address = address and address in (fold(person.account.get(email, "")), fold(username))
        rows = (self.steps[slug, username][0] for slug in homes if (slug, username) in self.steps)
        if homes:
            same = any(person.account.items() <= row.account.items() for row in rows)
        else:  # Somebody who has left every company, or has not been given one yet.
            pairs = ((fold(str(getattr(user, name) or "")), fold(value)) for name, value in person.account.items())
            agree = [had == given for had, given in pairs if had and given]
            # Enrolling gives nothing to a superuser, or to an account that nobody has been able to sign in to.
            harmless = user.is_superuser or not (user.last_login or user.has_usable_password()) or self.first
            same = all(agree) and bool(agree or harmless)
        if not (same or same_address):
            message = _(
                "The username %s belongs to somebody outside this company. For a different person, choose another. For "
                "the same person, give the e-mail address that their account has, or add their row for that company."
            )
            raise ValidationError(message % username)

    def _find_cycles(self) -> None:
        managers = {key: self.accounts.get(each.manager_id) for key, each in self.memberships.items()}
        moved = {key: step for key, (_person, step) in self.steps.items() if "manager" in step.place}
        managers |= {key: step.place["manager"][1] for key, step in moved.items()}
        done: set[tuple[str, str]] = set()
        for key in moved:
            line: dict[tuple[str, str], int] = {}
            while key not in done and key not in line and (manager := managers.get(key)):
                line[key] = len(line)
                key = key[0], manager.get_username()
            cycle = list(line)[line[key] :] if key in line else []
            if rows := [moved[each].row for each in cycle if each in moved]:
                names = " → ".join(username for _slug, username in (*cycle, key))
                self.problems.setdefault(min(rows), _("The managers form a cycle: %s.") % names[:500])
            done.update(line)
