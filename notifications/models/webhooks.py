"""Credentials and subscriptions. Every field named `sealed_…` holds an encrypted secret, and is in no form."""

import os
from base64 import b64encode

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from notifications.sealing import seal
from workflows.definitions.models import Definition
from workflows.directory.models import Company
from workflows.directory.models.companies import NamedInCompany


class Signer(models.Model):
    sealed_key = models.TextField(editable=False)

    class Meta:
        abstract = True

    def renew_key(self) -> str:
        """Sets a new Standard Webhooks secret, without saving. This is the only time that it can be seen."""
        key = "whsec_" + b64encode(os.urandom(32)).decode()
        self.sealed_key = seal(key)
        return key


class SigningKey(Signer):
    """Signs a company's Webhook steps, unless their Connection has a key of its own."""

    company = models.OneToOneField(Company, models.CASCADE, related_name="+", verbose_name=_("company"))

    class Meta:
        verbose_name = _("signing key")
        verbose_name_plural = _("signing keys")
        default_permissions = ("add", "change", "view")

    def __str__(self) -> str:
        return str(self.company)


class Connection(NamedInCompany, Signer):  # noqa: DJ008 - NamedInCompany has it.
    class Login(models.TextChoices):
        BEARER = "bearer", _("Bearer token")
        BASIC = "basic", _("Username and password")
        HEADER = "header", _("Key in a header")
        NONE = "none", _("None: only a signature")

    origin = models.CharField(
        _("host"),
        max_length=300,
        help_text=_("Such as https://api.example.com. The credentials go to this scheme, host and port alone."),
    )
    login = models.CharField(_("kind of credentials"), max_length=10, choices=Login, default=Login.BEARER)
    username = models.CharField(_("username"), max_length=200, blank=True)
    header = models.CharField(_("header"), max_length=100, blank=True, help_text=_("Such as X-Api-Key."))
    sealed_secret = models.TextField(editable=False)

    class Meta(NamedInCompany.Meta):
        verbose_name = _("connection")
        verbose_name_plural = _("connections")


class Subscription(Signer):
    company = models.ForeignKey(Company, models.CASCADE, related_name="+", verbose_name=_("company"))
    # Whoever last chose the URL. It is told only of what this person may see.
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, editable=False, related_name="+", verbose_name=_("subscriber")
    )
    url = models.CharField(_("URL"), max_length=2000)
    definition = models.ForeignKey(
        Definition,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("workflow"),
        help_text=_("Leave empty for all."),
    )
    events = models.JSONField(_("events"), default=list, blank=True)
    is_active = models.BooleanField(_("active"), default=True)

    class Meta:
        verbose_name = _("subscription")
        verbose_name_plural = _("subscriptions")

    def __str__(self) -> str:
        return self.url
