"""What Signoff keeps about an account, beside the host's user."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _


class Profile(models.Model):
    """Made when first needed. An empty preference follows the browser or the company."""

    class Theme(models.TextChoices):
        SYSTEM = "", _("As my device")
        LIGHT = "light", _("Light")
        DARK = "dark", _("Dark")

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="signoff_profile"
    )
    language = models.CharField(max_length=20, blank=True)
    time_zone = models.CharField(max_length=64, blank=True)
    theme = models.CharField(max_length=5, blank=True, choices=Theme)
    # The stand-in for a password that the account had when it was invited. While it still has that one, its owner may
    # ask for a new link. Nobody else who has no password may.
    invited_with = models.CharField(max_length=128, blank=True)
    reset_sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.user)


class Identity(models.Model):
    """Who an account is at a single sign-on provider."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="signoff_identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    # The account's address when it was matched. Correcting that address must shut out whoever had the old one.
    address = models.CharField(max_length=254)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="signoff_identity_subject"),
            models.UniqueConstraint(fields=["issuer", "user"], name="signoff_identity_user"),
        ]

    def __str__(self) -> str:
        return f"{self.subject} ({self.issuer})"
