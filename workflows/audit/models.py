from typing import Any, NoReturn

from django.db import models
from django.utils import timezone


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
        default_permissions = ("view",)

    def save(self, **kwargs: Any) -> None:  # type: ignore[override]
        super().save(**kwargs | {"force_insert": True})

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

    class Meta(AppendOnly.Meta):
        indexes = [models.Index(fields=["subject", "-id"], name="signoff_change_subject")]

    def __str__(self) -> str:
        return f"{self.type} {self.subject}"
