import uuid

from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Work to do after commit. A job that is done is deleted.

    The engine's store inserts rows in SQL and gives only `id`, `kind`, `payload`, `company_id` and `run_at`, so every
    other column needs a database default.
    """

    # Stable across tries: receivers use it to drop a repeated delivery.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=100)
    payload = models.TextField(help_text="JSON")
    company_id = models.BigIntegerField(null=True)
    run_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"
