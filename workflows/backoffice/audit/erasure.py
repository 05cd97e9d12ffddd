"""Erases one person's data, in every company, and tells beforehand what that would do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.contrib.admin.models import LogEntry
from django.contrib.auth import get_user_model
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import CASCADE, ForeignObjectRel, Q, QuerySet
from django.utils.translation import gettext as _

from workflows.attachments.models import Attachment
from workflows.audit import changes, erasures, keys
from workflows.audit.journal import ERASED
from workflows.audit.models import Change, Entry
from workflows.audit.signals import erased
from workflows.backoffice.audit import wiping
from workflows.backoffice.audit.subjects import ACCOUNT_FIELDS, Subject
from workflows.backoffice.audit.verification import Progress, batches
from workflows.backoffice.audit.wiping import Wipe
from workflows.core import jsontext
from workflows.core.errors import Refused
from workflows.definitions.models import Version
from workflows.directory import access
from workflows.directory.models import Membership
from workflows.runtime.models import FailedStart, Instance

_LISTED = 50


@dataclass
class Tally:
    own: int = 0
    others: int = 0
    files: int = 0
    changes: int = 0
    failed_starts: int = 0
    blocked: int = 0
    # The first of the requests that cannot be touched now: each one's id, and what to do about it.
    obstacles: list[tuple[str, str]] = field(default_factory=list)

    def admit(self, wipe: Wipe) -> bool:
        """Counts an instance, and tells whether there is something to erase in it now."""
        fault = wipe.fault()
        if not (fault or wipe.parts or wipe.columns):
            return False
        if reason := fault or wipe.obstacle():
            self.blocked += 1
            self.obstacles = [*self.obstacles, (str(wipe.instance.pk), reason)][:_LISTED]
            return False
        if wipe.whole:
            self.own += 1
            self.files += Attachment.objects.filter(links__instance_id=wipe.instance.pk).count()
        else:
            self.others += 1
        return True


def _candidates(subject: Subject, progress: Progress) -> Iterator[list[UUID]]:
    """The instances that may name the person. Any value or comment can, so this reads the whole journal."""
    naming = subject.named_in("personal") | Q(personal__contains=jsontext.dumps(subject.part))
    naming |= Q(body__contains=jsontext.dumps(subject.part))
    total, done = Instance.objects.count(), 0
    for batch in batches(Instance.objects.values_list("pk"), 5000):
        span = batch[0][0], batch[-1][0]
        found = set(Entry.objects.filter(naming, instance_id__range=span).values_list("instance_id", flat=True))
        rows = Instance.objects.filter(subject.named_in("state", "context"), pk__range=span)
        ordered = sorted(found.union(rows.values_list("pk", flat=True)))
        for start in range(0, len(ordered), 50):
            yield ordered[start : start + 50]
            progress((done + len(batch) * start / len(ordered)) / max(total, done + len(batch)))
        done += len(batch)
        progress(done / max(total, done))


def _changes(subject: Subject) -> Iterator[tuple[Change, str, str]]:
    """Each change that names the person, with its actor and details as they are to be."""
    theirs = Q(actor_key=subject.key) | Q(subject=subject.part) | subject.named_in("actor", "detail")
    for batch in batches(Change.objects.filter(theirs), 100):
        for change in batch:
            # Erasing would sign the alteration, and verification is to go on finding it.
            if erasures.change_fault(change, keys.trusted()):
                continue
            was = jsontext.loads(change.detail)
            detail = subject.scrub(was)
            if change.subject == subject.part:
                detail |= {"name": ERASED} if "name" in detail else {}
                for side in filter(None, (detail.get("old"), detail.get("new"))):
                    side |= {
                        name: ERASED for name in (get_user_model().USERNAME_FIELD, *ACCOUNT_FIELDS) if side.get(name)
                    }
            actor = ERASED if change.actor_key == subject.key else change.actor
            if (actor, detail) != (change.actor, was):
                yield change, actor, jsontext.dumps(detail)


def _failed_starts(subject: Subject) -> QuerySet[FailedStart]:
    """They are deleted and not rewritten, since a retry would run on the rewritten values."""
    rows = FailedStart.objects.filter(subject.named_in("context", "changes", "error"))
    texts = rows.values_list("pk", "context", "changes", "error").iterator(chunk_size=100)
    parsed = ((key, [jsontext.loads(context), jsontext.loads(old), error]) for key, context, old, error in texts)
    naming = [key for key, data in parsed if subject.scrub(data) != data]
    return FailedStart.objects.filter(Q(initiator=subject.pk) | Q(submitted_by=subject.pk) | Q(pk__in=naming))


def preview(subject: Subject, progress: Progress) -> Tally:
    tally = Tally(changes=sum(1 for _each in _changes(subject)), failed_starts=_failed_starts(subject).count())
    for batch in _candidates(subject, progress):
        for instance in Instance.objects.filter(pk__in=batch).order_by("pk"):
            tally.admit(Wipe(instance, subject))
    return tally


def check(key: str, user: Any) -> None:
    if user is not None and not (user.is_active and user.is_superuser):
        raise Refused("forbidden", _("Only a superuser can erase a person."))
    if user is not None and key == str(user.pk):
        raise Refused("forbidden", _("You cannot erase yourself. Ask another superuser."))


def erase(subject: Subject, user: Any, reason: str, progress: Progress, *, partly: bool = False) -> Tally:
    """Refuses if a request is in the way, unless `partly`: then only the other requests are done.

    The names stay on the account until the last step, so running it again finishes what was left or cut short.
    """
    check(subject.key, user)
    if not partly and (seen := preview(subject, lambda done: progress(done / 3))).blocked:
        detail = _("Nothing was erased, because %d of the requests that name this person cannot be touched yet.")
        raise Refused("conflict", detail % seen.blocked, obstacles=seen.obstacles)
    tally = Tally()

    def record(type: str, company: int | None, **detail: Any) -> Change:
        return changes.record(type, subject.part, company_id=company, user=user, reason=subject.scrub(reason), **detail)

    for batch in _candidates(subject, progress if partly else lambda done: progress((1 + 2 * done) / 3)):
        with transaction.atomic():
            ready = [wipe for wipe in wiping.lock(batch, subject) if tally.admit(wipe)]
            for company in sorted({wipe.instance.company_id for wipe in ready}):
                wipes = [wipe for wipe in ready if wipe.instance.company_id == company]
                wiping.carry_out(wipes, record("requests_erased", company, requests=[w.instance.pk for w in wipes]))
    if not tally.blocked:
        with transaction.atomic():
            homes: list[int | None] = [*sorted(access.home_companies(subject.pk))]
            for change, actor, detail in _changes(subject):
                erasures.rewrite_change(change, actor, detail)
                tally.changes += 1
            tally.failed_starts = _failed_starts(subject).delete()[0]
            erased.send(get_user_model(), instance_ids=[], subject=subject)
            _close_account(subject)
            for home in homes or [None]:
                record("person_erased", home)
    return tally


def _close_account(subject: Subject) -> None:
    """It stays, without a name, since the host's own tables may point to it."""
    model, key = get_user_model(), subject.pk
    wiping.discard_files(Attachment.objects.filter(uploader=key, attached=False))
    Attachment.objects.filter(uploader=key).update(uploader=None)
    Version.objects.filter(Q(author=key) | Q(author=None, author_name__in=subject.usernames)).update(author_name=ERASED)
    about = Q(content_type=ContentType.objects.get_for_model(model), object_id=subject.key)
    for entry in LogEntry.objects.filter(subject.named_in("object_repr", "change_message") | about):
        texts = {
            "object_repr": subject.scrub(entry.object_repr)[:200],
            "change_message": subject.scrub(entry.change_message),
        }
        LogEntry.objects.filter(pk=entry.pk).update(**texts)
    # All that Signoff would delete along with the account. The membership stays, so that its company still sees it.
    for link in model._meta.get_fields(include_hidden=True):
        owned: Any = link.related_model
        cascades = isinstance(link, ForeignObjectRel) and link.on_delete is CASCADE
        if cascades and owned._meta.app_label.startswith("signoff") and owned is not Membership:
            owned._base_manager.filter(**{link.remote_field.name: key}).delete()  # type: ignore[union-attr]
    Membership.roles.through.objects.filter(membership__user=key).delete()
    Membership.objects.filter(user=key).update(manager=None, approval_limit=None)
    if account := subject.account:
        blank = dict.fromkeys(ACCOUNT_FIELDS, "") | dict.fromkeys(("is_active", "is_staff", "is_superuser"), False)
        for name, value in (blank | {"last_login": None, model.USERNAME_FIELD: subject.anonymous}).items():
            if any(each.name == name for each in model._meta.fields):
                setattr(account, name, value)
        account.set_unusable_password()
        account.save()
        account.groups.clear()
        account.user_permissions.clear()
