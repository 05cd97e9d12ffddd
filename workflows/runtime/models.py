"""The runtime's tables. Only `store` writes instances and tasks; all other code reads them."""

import uuid
from functools import cached_property
from typing import Any, NoReturn

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workflows.audit.journal import Head
from workflows.core import jsontext
from workflows.core.graph import Graph
from workflows.core.state import State, Status, TaskStatus
from workflows.definitions.graphs import graph_of
from workflows.definitions.models import Definition, Version
from workflows.directory.models import Company
from workflows.runtime import formats


def _person() -> Any:
    """History outlives accounts, so a deleted user leaves their key behind and nothing is cascaded."""
    return models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )


class EngineOwned(models.Model):
    class Meta:
        abstract = True
        default_permissions = ()

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("Instances and tasks change only through workflows.engine.")

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("Instances and tasks cannot be deleted. Cancel the instance.")


class Instance(EngineOwned):
    """`state` and `context` are the truth. The other columns are copies to search by, written with them."""

    id = models.UUIDField(primary_key=True)
    # The version's constraint holds its definition and company too, and each one more would lock a row in every start.
    company = models.ForeignKey(Company, models.PROTECT, db_constraint=False, db_index=False, related_name="+")
    definition = models.ForeignKey(
        Definition, models.PROTECT, db_constraint=False, db_index=False, related_name="instances"
    )
    version = models.ForeignKey(Version, models.PROTECT, db_index=False, related_name="+")
    version_hash = models.CharField(max_length=64)
    entity_type = models.CharField(max_length=200)
    entity_id = models.CharField(max_length=200)
    # What no two Active instances of a definition may share; empty when they may.
    exclusive = models.TextField()
    initiator = _person()
    initiator_name = models.CharField(max_length=255)
    status = models.CharField(max_length=10, choices=[(status.value, status.value) for status in Status])
    flow_status = models.TextField()
    has_incident = models.BooleanField()
    sla_at = models.DateTimeField(null=True)
    # Who may not fill a task at which open visit; see `formats.bars`.
    bars = models.TextField()
    # JSON as text, which keeps decimals exact on every database.
    state = models.TextField()
    context = models.TextField()
    entry_count = models.PositiveIntegerField()
    event_count = models.PositiveIntegerField()
    last_hash = models.CharField(max_length=64)
    started_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    class Meta(EngineOwned.Meta):
        verbose_name = _("request")
        verbose_name_plural = _("requests")
        constraints = [
            models.UniqueConstraint(
                fields=["definition", "exclusive"],
                condition=Q(status="Active") & ~Q(exclusive=""),
                name="signoff_one_exclusive",
            )
        ]
        indexes = [
            models.Index(fields=["definition", "id"], name="signoff_instance_definition"),
            models.Index(fields=["initiator", "id"], name="signoff_instance_initiator"),
            models.Index(fields=["entity_id"], name="signoff_instance_entity"),
            models.Index(
                fields=["id", "company", "definition", "initiator"],
                condition=Q(ended_at=None),
                name="signoff_instance_active",
            ),
            models.Index(
                fields=["company", "ended_at", "id"], condition=Q(ended_at__isnull=False), name="signoff_instance_ended"
            ),
            models.Index(fields=["sla_at"], condition=Q(sla_at__isnull=False), name="signoff_instance_sla"),
            models.Index(fields=["id"], condition=Q(has_incident=True), name="signoff_instance_incident"),
            models.Index(
                fields=["status", "id"],
                condition=Q(status="Failed") | Q(status="Cancelled"),
                name="signoff_instance_stopped",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.graph.title} {self.entity_id or self.id}"

    @property
    def graph(self) -> Graph:
        return graph_of(self.version_id, self.version_hash)

    @cached_property
    def current(self) -> State:
        return formats.load_state(self.state)

    @cached_property
    def values(self) -> dict[str, Any]:
        return jsontext.loads(self.context)  # type: ignore[no-any-return]

    @property
    def head(self) -> Head:
        return Head(self.entry_count, self.event_count, self.last_hash)


class Task(EngineOwned):
    id = models.UUIDField(primary_key=True)
    instance = models.ForeignKey(Instance, models.PROTECT, related_name="tasks")
    company = models.ForeignKey(Company, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    node = models.CharField(max_length=200)
    visit = models.PositiveIntegerField()
    role = models.TextField()
    status = models.CharField(max_length=10, choices=[(status.value, status.value) for status in TaskStatus])
    user = _person()
    username = models.CharField(max_length=255)
    claimed = models.BooleanField()
    filled_by = _person()
    filled_by_name = models.CharField(max_length=255)
    due_at = models.DateTimeField(null=True)
    # The inbox's order: the due time or, after all that have one, the time of opening a century on.
    rank_at = models.DateTimeField()
    created_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    class Meta(EngineOwned.Meta):
        indexes = [
            models.Index(
                fields=["user", "rank_at", "id"],
                condition=Q(closed_at=None, user__isnull=False),
                name="signoff_task_user",
            ),
            models.Index(
                fields=["company", "role", "rank_at", "id"],
                condition=Q(closed_at=None, user=None),
                name="signoff_task_queue",
            ),
            models.Index(
                fields=["filled_by", "closed_at", "id"], condition=Q(filled_by__isnull=False), name="signoff_task_done"
            ),
            # These two find the instances that a person may see.
            models.Index(fields=["user", "instance"], condition=Q(user__isnull=False), name="signoff_task_held"),
            models.Index(fields=["role", "instance"], condition=~Q(role=""), name="signoff_task_role"),
            models.Index(fields=["due_at"], condition=Q(closed_at=None, due_at__isnull=False), name="signoff_task_due"),
        ]

    def __str__(self) -> str:
        return f"{self.node}: {self.username or self.role}"


class TaskAccess(EngineOwned):
    """Somebody besides its holder who sees a task: a former holder or, while `may_act`, an escalation."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="accesses")
    user = _person()
    role = models.TextField()
    may_act = models.BooleanField()

    class Meta(EngineOwned.Meta):
        indexes = [
            models.Index(fields=["role", "user"], condition=Q(may_act=True), name="signoff_task_escalated"),
            models.Index(fields=["user"], name="signoff_access_user"),
            models.Index(fields=["role"], name="signoff_access_role"),
        ]

    def __str__(self) -> str:
        return f"{self.task_id}: {self.role or self.user_id}"


class FailedStart(models.Model):
    """A start that was refused after its data had been accepted for delivery, kept so that it can be tried again."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    definition = models.ForeignKey(Definition, models.PROTECT, related_name="failed_starts")
    entity_type = models.CharField(max_length=200, blank=True)
    entity_id = models.CharField(max_length=200, blank=True)
    initiator = _person()
    submitted_by = _person()
    trigger = models.TextField(blank=True)
    context = models.TextField(help_text="JSON")
    changes = models.TextField(help_text="JSON")
    error = models.TextField()
    failed_at = models.DateTimeField(_("failed at"), auto_now_add=True)
    # Set once it has been retried. A retried event whose trigger turns out not to apply starts nothing.
    retried_at = models.DateTimeField(null=True, blank=True)
    retried_as = models.UUIDField(null=True, blank=True)

    class Meta:
        verbose_name = _("failed start")
        verbose_name_plural = _("failed starts")
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.definition}: {self.error[:80]}"


class Backtest(models.Model):
    """A run of some XML against a workflow's history, as far as it has got."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    definition = models.ForeignKey(Definition, models.CASCADE, related_name="backtests")
    # What it is compared with.
    live = models.ForeignKey(Version, models.CASCADE, related_name="+")
    xml = models.TextField()
    hash = models.CharField(max_length=64)
    total = models.PositiveIntegerField()
    done = models.PositiveIntegerField(default=0)
    # The id of the instance that was tested last.
    after = models.UUIDField(null=True, blank=True)
    tally = models.TextField(help_text="JSON")
    error = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.definition}: {self.done} of {self.total}"
