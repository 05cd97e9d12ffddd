from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models


class Company(models.Model):
    name = models.CharField(max_length=200, unique=True)
    slug = models.SlugField(max_length=200, unique=True, allow_unicode=True)
    time_zone = models.CharField(
        max_length=64, default="UTC", help_text="Decides what Today is, and when a date without a time begins."
    )
    partner = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="customers",
        help_text="A company whose staff may, with permission, follow this one's live events.",
    )

    class Meta:
        verbose_name_plural = "companies"
        permissions = [("follow_customers", "Can follow the live events of the company's customers")]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    """A person's place in one company."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="signoff_memberships")
    company = models.ForeignKey(Company, models.CASCADE, related_name="memberships")
    roles = models.ManyToManyField(Group, blank=True, related_name="signoff_memberships")
    manager = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="signoff_reports"
    )
    approval_limit = models.DecimalField(
        max_digits=15,
        decimal_places=2,
        null=True,
        blank=True,
        help_text="The largest amount that this person may approve as a manager. Empty covers no amount.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "company"], name="signoff_one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.company}"
