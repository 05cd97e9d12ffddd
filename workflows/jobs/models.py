import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Job(models.Model):
    """Work to do after commit. A job that is done is deleted.

    The engine's store inserts rows in SQL and gives only `id`, `kind`, `payload`, `company_id` and `run_at`, so every
    other column needs a database default.
    """

    # Stable across tries: receivers use it to drop a repeated delivery.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(_("kind"), max_length=100)
    payload = models.TextField(_("payload"), help_text="JSON")
    company_id = models.BigIntegerField(_("company id"), null=True)
    run_at = models.DateTimeField(_("run at"), default=timezone.now)
    attempts = models.IntegerField(_("tries"), default=0, db_default=0)
    lease = models.UUIDField(null=True, editable=False)
    leased_until = models.DateTimeField(null=True, editable=False)
    error = models.TextField(_("last error"), default="", db_default="")
    died_at = models.DateTimeField(_("died at"), null=True)

    class Meta:
        # The admin lists no others.
        verbose_name = _("failed job")
        verbose_name_plural = _("failed jobs")
        default_permissions = ()
        # An insert touches one of the two.
        indexes = [
            models.Index(fields=["kind", "run_at"], condition=Q(died_at=None), name="signoff_job_waiting"),
            models.Index(fields=["died_at"], condition=Q(died_at__isnull=False), name="signoff_job_dead"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


class Lane(models.Model):
    """How a lane of jobs last ran, and whether it is paused. Each service has a lane of its own name."""

    name = models.CharField(primary_key=True, max_length=100)
    paused = models.BooleanField(default=False)
    last_run_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    error = models.TextField(default="")

    class Meta:
        verbose_name = _("service")
        verbose_name_plural = _("services")
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
