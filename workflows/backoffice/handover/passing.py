"""The handover itself. Each item moves by the rules of its own screen, and one that cannot leaves the others moved."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from workflows import conf, engine
from workflows.audit import changes
from workflows.backoffice.definitions.permissions import MEANINGS
from workflows.backoffice.handover import naming
from workflows.backoffice.handover.holdings import CHANGE_MEMBERSHIP, Holdings, named_in, names_of
from workflows.backoffice.stages import versions
from workflows.core.errors import Refused
from workflows.core.stages import writing
from workflows.definitions import publishing
from workflows.definitions.access import held as rights_held
from workflows.definitions.models import Definition
from workflows.directory import access, authority, cover, history, tenancy
from workflows.directory.models import Cover, Membership
from workflows.directory.models.companies import lock_directory
from workflows.runtime import display, ids, locks, timeline
from workflows.runtime.callers import display_name
from workflows.runtime.models import Task

# In one go. Tasks that cannot move do not count.
MOST_TASKS = 1000


@dataclass(frozen=True, slots=True)
class Result:
    kind: str
    name: str
    text: str
    # Whether nothing is left to do for it.
    moved: bool
    subject: Any


@dataclass(frozen=True, slots=True)
class Grants:
    """A result's subject: who may do what with a workflow, as against its XML."""

    definition: Definition


class _Unfinished(Exception):
    """Part of the work is saved, and somebody has to do the rest."""


@dataclass
class Passing:
    holdings: Holdings
    successor: Any
    reason: str

    def run(self) -> list[Result]:
        """Roles go first, since a claimed task goes only to somebody who holds its role."""
        held = self.holdings
        results = [_attempt(_("Role"), role.name, role, self._role) for role in held.roles]
        # If the successor is one of the reports, they move up before the others come under them.
        for place in sorted(held.reports, key=lambda place: place.user_id != self.successor.pk):
            results.append(_attempt(_("Report"), display_name(place.user), place, self._report))
        results += [_attempt(_("Workflow"), str(each), each, self._definition) for each in held.definitions]
        standing_in = (each for each in held.covers if each.stand_in_id == held.leaver.pk)
        results += [_attempt(_("Cover"), display_name(each.user), each, self._cover) for each in standing_in]
        results += self._tasks()
        results += self._left_to_people()
        moved = sum(result.moved for result in results)
        changes.record(
            "user_handed_over",
            history.subject(held.leaver),
            company_id=held.company.pk,
            user=held.by,
            name=str(held.leaver),
            new={"successor": str(self.successor), "reason": self.reason, "moved": moved, "left": len(results) - moved},
        )
        return results

    def _place(self, user: Any) -> Membership:
        """With one company, a person may have no membership yet."""
        place = {"user": user, "company": self.holdings.company}
        return Membership.objects.filter(**place).first() or Membership(**place)

    @contextmanager
    def _changing(self, user: Any) -> Iterator[Membership]:
        with transaction.atomic():
            lock_directory()
            place = self._place(user)
            if not self.holdings.may(CHANGE_MEMBERSHIP if place.pk else "signoff_directory.add_membership"):
                raise Refused("forbidden", _("You may not change this person's membership."))
            with history.recording(place, self.holdings.by):
                yield place

    def _role(self, role: Group) -> str:
        with self._changing(self.successor) as place:
            place.save()
            old = list(place.roles.all())
            authority.check_place(self.holdings.by, self.successor, place.company_id, {"roles": (old, [*old, role])})
            place.roles.add(role)
        return _("%s now holds it too.") % display_name(self.successor)

    def _report(self, report: Membership) -> str:
        with self._changing(report.user) as place:
            manager = self._place(self.holdings.leaver).manager if place.user == self.successor else self.successor
            change = {"manager": (place.manager, manager)}
            authority.check_place(self.holdings.by, place.user, place.company_id, change)
            place.manager = manager
            place.clean()
            place.save()
        return _("Now reports to %s.") % (display_name(manager) if manager else _("nobody"))

    @transaction.atomic
    def _cover(self, old: Cover) -> str:
        company, by = self.holdings.company, self.holdings.by
        lock_directory()
        if not Cover.objects.filter(pk=old.pk).exists():
            return _("It was ended meanwhile.")
        cover.arrange(
            company=company,
            user=old.user,
            stand_in=self.successor,
            starts_on=max(old.starts_on, timezone.localdate(timezone=ZoneInfo(company.time_zone))),
            ends_on=old.ends_on,
            workflows=None if old.all_workflows else list(old.workflows.values_list("definition_id", flat=True)),
            by=by,
        )
        # Deleting clears the key of the object, which a refusal's link needs.
        cover.end(Cover.objects.get(pk=old.pk), by=by)
        return _("%s now stands in.") % display_name(self.successor)

    def _left_to_people(self) -> Iterator[Result]:
        """A permission is given on purpose, and only a person can tell whether `finance` in a table is a username."""
        held, lacks = self.holdings, _("The successor lacks: %s. Give what they should have.")
        has = access.permissions_by_company(self.successor).get(held.company.pk, set())
        missing = [str(each.name) for each in held.permissions if history.name(each) not in has]
        if missing and not self.successor.is_superuser:
            yield Result(_("Permissions"), _("Their account"), lacks % ", ".join(missing), False, self.successor)
        for definition, rights in held.rights.items():
            theirs = rights_held(self.successor, definition)
            if missing := [str(MEANINGS[right][0]) for right in rights if right not in theirs]:
                yield Result(_("Permissions"), str(definition), lacks % ", ".join(missing), False, Grants(definition))
        for mention in held.mentions:
            name, text = f"{mention.column.table}: {mention.column}", _("Edit the rows in which “%s” means them.")
            yield Result(_("Lookup table"), name, text % mention.text, False, mention)

    def _definition(self, definition: Definition) -> str:
        held, head, had_draft = self.holdings, definition.head, definition.draft is not None
        if head is None or not named_in(head, held.names):
            raise _Unfinished(_("The live version names them, and somebody has a draft. Finish and publish that."))
        if (stages := versions.current(definition)) and not stages.edited:
            xml = writing.write(
                stages.table.with_person(held.names, self._reference), definition.name, conf.limits()
            ).xml
        else:
            xml = naming.renamed(head.xml, held.names, self._reference, scenarios=True)
        people = {"leaver": held.leaver.get_username(), "successor": self.successor.get_username()}
        notes = _("Handover from %(leaver)s to %(successor)s.") % people
        version = publishing.save(
            definition=definition, xml=xml, user=held.by, notes=notes, base_hash=head.hash
        ).version
        saved = _("Saved as a draft, and not published: %s")
        if had_draft:
            raise _Unfinished(saved % _("it builds on another draft, which needs a review."))
        # Two rules that name one person make one task, which would take a pair of eyes off a gate.
        if naming.mentions(head.xml, names_of(self.successor)):
            raise _Unfinished(saved % _("it names the successor already, so one person might do for two."))
        try:
            publishing.publish(definition=definition, user=held.by, base_hash=version.hash)
        except Refused as refusal:
            raise _Unfinished(saved % refusal.detail) from None
        return _("Published as version %d. Requests under way keep their version until migrated.") % version.number

    @cached_property
    def _reference(self) -> str:
        """The username, unless a recipient token cannot hold it or it is also somebody's key."""
        username = self.successor.get_username()
        plain = not {*username} & {*",;{]"} and tenancy.find_user(username, self.holdings.company) == self.successor
        return str(username if plain else self.successor.pk)

    def _tasks(self) -> Iterator[Result]:
        company, moved = self.holdings.company, 0
        roles = set(access.roles(self.successor.pk, company.pk).values_list("name", flat=True))
        move = partial(self._task, roles=roles, limit=self._place(self.successor).approval_limit)
        rest = rows = self.holdings.tasks.order_by("pk")
        while moved < MOST_TASKS and (tasks := list(rest[: min(100, MOST_TASKS - moved)])):
            for task in tasks:
                name = f"{display.title(task.instance)}: {timeline.step_title(task.instance.graph, task.node)}"
                yield (result := _attempt(_("Task"), name, task, move))
                moved += result.moved
            rest = rows.filter(pk__gt=tasks[-1].pk)
        if rest.exists():
            more = _("One handover moves %d tasks. Hand over again for the rest.") % MOST_TASKS
            yield Result(_("Task"), _("Further tasks"), more, False, None)

    @transaction.atomic
    def _task(self, task: Task, *, roles: set[str], limit: Any) -> str:
        (instance,) = locks.hold([task.instance_id])
        number, by = ids.split(str(task.pk))[1], self.holdings.by
        now = next((t for visit in instance.current.visits for t in visit.open_tasks if t.number == number), None)
        if not (now and now.user and str(now.user.id) == str(self.holdings.leaver.pk)):
            return _("It was done or passed on meanwhile.")
        if now.claimed and now.role not in roles:
            engine.release(task.pk, user=by)
            return _("Back in the queue of %s.") % now.role
        # The engine lets a manager waive the limit. That should be a choice about one request, not a side effect.
        if now.covers is not None and (limit is None or limit < now.covers):
            raise Refused("forbidden", _("The successor's approval limit does not cover this amount."))
        engine.reassign(task.pk, self._reference, user=by, reason=self.reason)
        return _("Reassigned to %s.") % display_name(self.successor)


def _attempt(kind: str, name: str, subject: Any, move: Callable[[Any], str]) -> Result:
    try:
        return Result(kind, name, move(subject), True, subject)
    except (Refused, _Unfinished) as cause:
        return Result(kind, name, str(cause), False, subject)
    except ValidationError as cause:
        return Result(kind, name, " ".join(cause.messages), False, subject)
