"""Takes personal data out of finished instances: all of it, or one person's. Retention and erasure share this."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _
from msgspec.structs import replace

from workflows.api.models import KeptAnswer
from workflows.attachments import cleanup
from workflows.attachments.models import Attachment, Link
from workflows.audit import erasures, journal, keys
from workflows.audit.journal import ERASED
from workflows.audit.models import Change, Entry
from workflows.audit.signals import erased
from workflows.backoffice.audit.subjects import Subject
from workflows.core import jsontext
from workflows.core.state import Audience, Person, Status
from workflows.jobs.models import Job
from workflows.runtime import formats, ids
from workflows.runtime.models import Instance, Task

# How long before its entry an idempotent call can have taken its key.
_CALL = timedelta(minutes=1)
# It does not decrypt, so a repeat of its call is refused, and not carried out again.
_NO_ANSWER = bytes(28)


@dataclass
class Wipe:
    """What is to be left of one instance. Without a subject, nothing personal."""

    instance: Instance
    subject: Subject | None

    @property
    def whole(self) -> bool:
        """Whether all its values, comments and files go. Those of a person's own request are about them."""
        return self.subject is None or self.subject.is_key(self.instance.initiator_id)

    @cached_property
    def entries(self) -> list[Entry]:
        return list(journal.entries(self.instance.pk))

    @cached_property
    def parts(self) -> list[tuple[Entry, dict[str, Any]]]:
        """The entries that change, each with its new parts. None stands for a part that goes."""
        found = []
        for entry in self.entries:
            parts = {key: part[1] for key, part in jsontext.loads(entry.personal).items() if key != erasures.MARK}
            if self.subject is None:
                new = dict.fromkeys(parts)
            else:
                new = dict.fromkeys(
                    key for key in parts if key == self.subject.part or (self.whole and key == "content")
                )
                if "content" in parts and not self.whole:
                    own = self.subject.is_key(jsontext.loads(entry.body)["actor"])
                    content = self.subject.scrub_content(parts["content"], own)
                    new |= {"content": content} if content != parts["content"] else {}
            if new:
                found.append((entry, new))
        return found

    def _person(self, person: Person | None) -> Any:
        goes = person and (self.subject is None or self.subject.is_key(person.id))
        return Person(person.id, ERASED) if person and goes else person

    @cached_property
    def columns(self) -> dict[str, str]:
        """Those of the instance's row that change. A finished instance has no visits, which hold the other names."""
        instance, subject = self.instance, None if self.whole else self.subject
        state = instance.current
        origin = replace(state.origin, initiator=self._person(state.origin.initiator))
        origin.changes = subject.scrub(origin.changes) if subject else None
        if self.whole and origin.initiator:
            origin.initiator_name = ERASED
        if origin.retry and origin.retry.by:
            origin.retry = replace(origin.retry, by=self.subject.scrub(origin.retry.by) if self.subject else ERASED)
        held = state.assignment and Audience([*map(self._person, state.assignment.people)], state.assignment.roles)
        state = replace(state, origin=origin, assignment=held, record=state.record if subject else "")
        values = subject.scrub(instance.values) if subject else {}
        new = {
            "state": formats.dump_state(state) if state != instance.current else instance.state,
            "context": jsontext.dumps(values) if values != instance.values else instance.context,
            "initiator_name": origin.initiator.username if origin.initiator else "",
        }
        return {name: value for name, value in new.items() if value != getattr(instance, name)}

    def fault(self) -> str | None:
        """An erasure signs what it leaves, so it must not start from something that has been tampered with."""
        fault = journal.chain_fault(str(self.instance.pk), self.instance.head, self.entries, keys.trusted())
        return fault and _("Its record does not verify. %s Run verify_audit.") % fault

    def obstacle(self) -> str | None:
        """Why it must be left alone for now, and what to do."""
        instance = self.instance
        if instance.status == Status.ACTIVE:
            return _("It is still active. Let it finish, or cancel it.")
        if instance.status == Status.FAILED and not instance.current.retried_as:
            return _("It has failed, and can still be resumed. Resume, retry or cancel it.")
        key = str(instance.pk)
        if Job.objects.filter(pk__range=(key, ids.part(key, 0xFFFFFF))).exists():
            return _("It has background work left. Wait for the worker, or clear its failed jobs.")
        return None


def lock(instance_ids: Collection[UUID], subject: Subject | None) -> list[Wipe]:
    rows = Instance.objects.select_for_update(no_key=True).filter(pk__in=instance_ids).order_by("pk")
    return [Wipe(instance, subject) for instance in rows]


def carry_out(wipes: Sequence[Wipe], record: Change) -> None:
    """In the transaction that locked them. They share one subject, and `record` is the change that tells of this."""
    for wipe in wipes:
        for entry, parts in wipe.parts:
            personal = erasures.rewrite(entry.hash, entry.personal, parts, record.pk)
            Entry._base_manager.filter(pk=entry.pk).update(personal=personal)
        if wipe.columns:
            Instance.objects.filter(pk=wipe.instance.pk).update(**wipe.columns)
    subject, instances = wipes[0].subject, [wipe.instance.pk for wipe in wipes]
    for key, name in (("user", "username"), ("filled_by", "filled_by_name")):
        whose = Q(**{key: subject.pk}) if subject else Q(**{f"{key}__isnull": False})
        Task.objects.filter(whose, instance__in=instances).update(**{name: ERASED})
    links = Link.objects.filter(instance_id__in=[wipe.instance.pk for wipe in wipes if wipe.whole])
    files = list(links.values_list("attachment", flat=True))
    links.delete()
    discard_files(Attachment.objects.filter(pk__in=files))
    _forget_answers(wipes)
    erased.send(Instance, instance_ids=instances, subject=None)


def discard_files(files: Any) -> None:
    """Those of the files that no instance holds. As expired uploads, the clean-up gets them even after a crash."""
    # Under the lock that attaching takes, and then looked at anew.
    locked = list(files.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
    loose = Attachment.objects.filter(~Exists(Link.objects.filter(attachment=OuterRef("pk"))), pk__in=locked)
    if loose.update(attached=False, uploader=None, name=ERASED, created_at=datetime(2000, 1, 1, tzinfo=UTC)):
        transaction.on_commit(cleanup.remove_unused, robust=True)


def _forget_answers(wipes: Sequence[Wipe]) -> None:
    """Kept answers are encrypted and name no instance, so those from the moments of its calls go."""
    if oldest := KeptAnswer.objects.order_by("created_at").values_list("created_at", flat=True).first():
        for wipe in wipes:
            for entry in wipe.entries:
                if (at := datetime.fromisoformat(jsontext.loads(entry.body)["at"])) >= oldest:
                    KeptAnswer.objects.filter(created_at__range=(at - _CALL, at)).update(sealed=_NO_ANSWER)
