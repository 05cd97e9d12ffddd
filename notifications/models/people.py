"""What each person has been told, and how they want to be told."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workflows.directory.models import Company


class Kind(models.TextChoices):
    TASK = "task"
    REMINDER = "reminder"
    BREACH = "breach"
    QUESTION = "question"
    ANSWER = "answer"
    RETURNED = "returned"
    COMPLETED = "completed"
    CANCELLED = "cancelled"
    FAILED = "failed"
    INCIDENT = "incident"
    FAILURE = "failure"
    # From an AppNotification step. It has no topic, so it cannot be turned off.
    MESSAGE = "message"


class Topic(models.TextChoices):
    TASKS = "tasks", _("A task reaches me")
    REMINDERS = "reminders", _("A task of mine is still waiting, or overdue")
    QUESTIONS = "questions", _("I am asked a question, or mine is answered")
    REQUESTS = "requests", _("My request is returned or ends")
    INCIDENTS = "incidents", _("A workflow that I manage has an incident or fails")


TOPICS: dict[str, Topic] = {
    Kind.TASK: Topic.TASKS,
    **dict.fromkeys((Kind.REMINDER, Kind.BREACH), Topic.REMINDERS),
    **dict.fromkeys((Kind.QUESTION, Kind.ANSWER), Topic.QUESTIONS),
    **dict.fromkeys((Kind.RETURNED, Kind.COMPLETED, Kind.CANCELLED, Kind.FAILED), Topic.REQUESTS),
    **dict.fromkeys((Kind.INCIDENT, Kind.FAILURE), Topic.INCIDENTS),
}


class Notification(models.Model):
    """Holds facts and no sentences, so that it is read in the reader's language."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, related_name="+")
    company = models.ForeignKey(Company, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    instance_id = models.UUIDField(null=True)
    # For one that asks the person to act. Once they no longer can at that visit, it is not sent.
    task_id = models.UUIDField(null=True)
    visit = models.PositiveIntegerField(null=True)
    # The AppNotification step that made it, which may run twice.
    step = models.UUIDField(null=True)
    facts = models.JSONField()
    in_bell = models.BooleanField(default=True)
    awaits_digest = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    read_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["step", "user"], condition=Q(step__isnull=False), name="signoff_notification_once"
            )
        ]
        indexes = [
            models.Index(fields=["user", "id"], name="signoff_notification_user"),
            models.Index(fields=["user"], condition=Q(read_at=None), name="signoff_notification_unread"),
            models.Index(fields=["user"], condition=Q(awaits_digest=True), name="signoff_notification_digest"),
            models.Index(fields=["instance_id"], condition=Q(visit__isnull=False), name="signoff_notification_task"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} for {self.user_id}"


class Preferences(models.Model):
    """A person without a row has the defaults."""

    class Email(models.TextChoices):
        EACH = "each", _("As things happen")
        DIGEST = "digest", _("One digest a day")
        OFF = "off", _("No e-mail")

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    email = models.CharField(_("e-mail"), max_length=10, choices=Email, default=Email.EACH)
    digest_hour = models.PositiveSmallIntegerField(
        _("time of the digest"), choices=[(hour, f"{hour:02}:00") for hour in range(24)], default=8
    )
    bell = models.BooleanField(_("show them under the bell"), default=True)
    # The topics that are off, so that one added later starts on.
    muted = models.JSONField(default=list)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.user_id}: {self.email}"

    @classmethod
    def of(cls, user_id: Any) -> "Preferences":
        return cls.objects.filter(pk=user_id).first() or cls(user_id=user_id)

    @property
    def topics(self) -> list[str]:
        return [topic for topic in Topic.values if topic not in self.muted]

    @topics.setter
    def topics(self, wanted: list[str]) -> None:
        self.muted = [topic for topic in Topic.values if topic not in wanted]

    def wants(self, kind: str) -> bool:
        return TOPICS.get(kind) not in self.muted


class Device(models.Model):
    """A browser's subscription to web push."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    endpoint = models.CharField(max_length=2000, unique=True)
    p256dh = models.CharField(max_length=100)
    auth = models.CharField(max_length=30)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.user_id}: {self.pk}"
