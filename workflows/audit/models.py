import os
from hashlib import sha256
from typing import Any, ClassVar, NoReturn

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workflows.core import jsontext


class AppendOnlyQuerySet(models.QuerySet[Any]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise TypeError("The audit trail cannot be changed.")

    def delete(self) -> NoReturn:
        raise TypeError("The audit trail cannot be deleted.")


class AppendOnly(models.Model):
    """Has no foreign keys, so that it outlives what it speaks of."""

    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True
        default_permissions: ClassVar[tuple[str, ...]] = ("view",)

    def save(self, **kwargs: Any) -> None:
        kwargs["force_insert"] = True
        super().save(**kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("The audit trail cannot be deleted.")


class Entry(AppendOnly):
    """One call's events on one instance. `journal.py` describes the format."""

    instance_id = models.UUIDField()
    number = models.PositiveIntegerField()
    # Text, not jsonb, which would rewrite the bytes that were hashed.
    body = models.TextField()
    personal = models.TextField()
    hash = models.CharField(max_length=64)

    class Meta(AppendOnly.Meta):
        verbose_name_plural = "entries"
        constraints = [models.UniqueConstraint(fields=["instance_id", "number"], name="signoff_entry_number")]

    def __str__(self) -> str:
        return f"{self.instance_id} #{self.number}"


class Change(AppendOnly):
    """A change to what workflows run on: a version published, a lookup table edited, a role given."""

    company_id = models.BigIntegerField(null=True)
    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200, blank=True, help_text="A username; empty for a command or host code.")
    type = models.CharField(max_length=50)
    subject = models.CharField(max_length=300, help_text="The kind of thing and its key, such as lookup_table:7.")
    detail = models.TextField(help_text="JSON")
    actor_key = models.CharField(max_length=255, blank=True)
    # Checkpoints cover `actor` and `detail` only through this salted digest, so that a name in them can be erased.
    salt = models.CharField(max_length=32, blank=True)
    digest = models.CharField(max_length=64, blank=True)
    erasure = models.CharField(max_length=88, blank=True, help_text="The signature on what an erasure left.")

    class Meta(AppendOnly.Meta):
        indexes = [models.Index(fields=["subject", "-id"], name="signoff_change_subject")]

    def __str__(self) -> str:
        return f"{self.type} {self.subject}"

    def save(self, **kwargs: Any) -> None:
        self.salt = os.urandom(16).hex()
        self.digest = self.personal_digest()
        super().save(**kwargs)

    def personal_digest(self) -> str:
        return sha256(jsontext.encode((self.salt, self.actor, self.detail))).hexdigest()

    def fingerprint(self) -> bytes:
        """What a checkpoint holds of it."""
        lasting = self.company_id, self.at, self.actor_key, self.type, self.subject, self.digest
        return sha256(jsontext.encode(lasting)).digest()


class Checkpoint(AppendOnly):
    """Signs the entries and changes that are new since the one before. `checkpoints.py` describes the format."""

    number = models.BigIntegerField(primary_key=True)
    statement = models.TextField()
    signature = models.CharField(max_length=88)
    leaves = models.BinaryField()
    # A copy from the statement, to find an entry's checkpoint by.
    last_entry = models.BigIntegerField()

    class Meta(AppendOnly.Meta):
        default_permissions = ()
        verbose_name = verbose_name_plural = _("verification")
        indexes = [models.Index(fields=["last_entry", "number"], name="signoff_checkpoint_entry")]

    def __str__(self) -> str:
        return f"#{self.number}"


_ONCE = Q(echo=False)
_PERSONAL = Q(person__isnull=False)


class TrailRow(models.Model):
    """Where to find an event or a change. It holds no text: what a search shows is read from the journal."""

    # Names the entry or change, and the event in it.
    id = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField()
    company_id = models.BigIntegerField(null=True)
    definition_id = models.BigIntegerField(null=True)
    type = models.CharField(max_length=50)
    person = models.CharField(max_length=255, null=True)  # noqa: DJ001 - NULL keeps it out of two indexes.
    # A further row for the same event, under which a second person finds it.
    echo = models.BooleanField()

    class Meta:
        default_permissions = ()
        verbose_name = verbose_name_plural = _("audit trail")
        indexes = [
            models.Index(fields=["at", "id"], condition=_ONCE, name="signoff_trail_all"),
            models.Index(fields=["company_id", "at", "id"], condition=_ONCE, name="signoff_trail_company"),
            models.Index(fields=["definition_id", "at", "id"], condition=_ONCE, name="signoff_trail_workflow"),
            models.Index(fields=["type", "at", "id"], condition=_ONCE, name="signoff_trail_type"),
            models.Index(fields=["person", "company_id", "at", "id"], condition=_PERSONAL, name="signoff_trail_person"),
            models.Index(
                fields=["person", "company_id", "type", "at", "id"], condition=_PERSONAL, name="signoff_trail_deed"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.at}"


class Retention(models.Model):
    """How long a workflow's finished requests keep their personal data. Without a row, for ever."""

    definition_id = models.BigIntegerField(primary_key=True)
    days = models.PositiveIntegerField()

    class Meta:
        default_permissions = ("change",)
        verbose_name = verbose_name_plural = _("retention")

    def __str__(self) -> str:
        return f"{self.definition_id}: {self.days}"


class Expired(models.Model):
    """An instance whose first `entries` entries retention has emptied."""

    instance_id = models.UUIDField(primary_key=True)
    entries = models.PositiveIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.instance_id)


class Operation(models.Model):
    """Long work that was asked for in the admin, with its progress and outcome."""

    class Kind(models.TextChoices):
        VERIFY = "verify"
        PREVIEW = "preview"
        ERASE = "erase"

    kind = models.CharField(max_length=10, choices=Kind)
    asked_by = models.CharField(max_length=255, help_text="A user's key.")
    person = models.CharField(max_length=255, blank=True, help_text="The key of the user to erase.")
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    percent = models.PositiveSmallIntegerField(default=0)
    outcome = models.JSONField(default=dict)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ()
        # The admin lists no others under this name.
        verbose_name = verbose_name_plural = _("erasure")

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"
