"""The record of what left Signoff, or was to."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from workflows.directory.models import Company


class Delivery(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        SENT = "sent", _("Sent")
        KEPT = "kept", _("Kept, not sent")
        SKIPPED = "skipped", _("Skipped")
        FAILED = "failed", _("Failed")

    company = models.ForeignKey(Company, models.CASCADE, null=True, related_name="+", verbose_name=_("company"))
    instance_id = models.UUIDField(_("request"), null=True, db_index=True)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    reason = models.TextField(_("reason"))
    tries = models.PositiveIntegerField(_("tries"), default=0)
    created_at = models.DateTimeField(_("queued at"), default=timezone.now, db_index=True)
    sent_at = models.DateTimeField(_("sent at"), null=True)

    class Meta:
        abstract = True
        default_permissions = ("view",)
        indexes = [models.Index(fields=["status", "created_at"], name="signoff_%(class)s_status")]


class Mail(Delivery):
    """One person's copy of a message. In `text` and `html`, secret links are masked."""

    message = models.UUIDField(_("message id"))
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+", verbose_name=_("person")
    )
    address = models.CharField(_("address"), max_length=254)
    # What the To and Cc headers show. Without either, the copy is to `address` alone.
    to = models.JSONField(default=list)
    cc = models.JSONField(default=list)
    subject = models.TextField(_("subject"))
    text = models.TextField(_("text"))
    html = models.TextField()
    # The real text and HTML, encrypted, for as long as a mail with secret links may still be sent.
    sealed = models.TextField()

    class Meta(Delivery.Meta):
        verbose_name = _("e-mail")
        verbose_name_plural = _("e-mails")
        constraints = [models.UniqueConstraint(fields=["message", "address"], name="signoff_mail_once")]

    def __str__(self) -> str:
        return self.subject


class WebhookCall(Delivery):
    """All tries of one call. Its id is the `webhook-id` header."""

    id = models.UUIDField(_("webhook id"), primary_key=True)
    source = models.TextField(_("sent for"))
    method = models.CharField(_("method"), max_length=10)
    url = models.TextField(_("URL"))
    reply_status = models.PositiveSmallIntegerField(_("HTTP status"), null=True)

    class Meta(Delivery.Meta):
        verbose_name = _("webhook call")
        verbose_name_plural = _("webhook calls")

    def __str__(self) -> str:
        return f"{self.method} {self.url}"
