from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models, transaction
from django.utils.text import slugify
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.audit import changes
from workflows.directory.names import fold

time_zones = cache(available_timezones)


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError(gettext("%r is not a time zone. Use a name such as Europe/Amsterdam.") % name)


def lock_directory() -> None:
    """Makes changes to who belongs where take turns, until the transaction ends.

    There may be no company to lock yet, so this locks a row that always exists.
    """
    list(ContentType.objects.select_for_update(no_key=True).filter(app_label="signoff_directory", model="company"))


@contextmanager
def _enrolling() -> Iterator[None]:
    """Around the adding of companies: with the second, belonging to the first starts to need a membership."""
    with transaction.atomic():
        lock_directory()
        earliest = Company.objects.order_by("pk")[:2]
        before = earliest.count()
        yield
        if before < 2 and earliest.count() == 2:
            first = earliest[0]
            outside = get_user_model()._default_manager.exclude(signoff_memberships__company=first)
            if users := list(outside):
                Membership.objects.bulk_create(Membership(user=user, company=first) for user in users)
                names = sorted(user.get_username() for user in users)
                changes.record("users_enrolled", f"company:{first.pk}", company_id=first.pk, user=None, new=names)


class CompanyQuerySet(models.QuerySet["Company"]):
    def bulk_create(self, objs: Iterable[Any], *args: Any, **kwargs: Any) -> list[Any]:
        companies = list(objs)
        for company in companies:
            company.clean()
        with _enrolling():
            return super().bulk_create(companies, *args, **kwargs)


class Company(models.Model):
    name = models.CharField(_("name"), max_length=200, unique=True)
    slug = models.SlugField(_("slug"), max_length=200, unique=True, allow_unicode=True, editable=False)
    time_zone = models.CharField(
        _("time zone"),
        max_length=64,
        default="UTC",
        help_text=_("Decides what Today is, and when a date without a time begins."),
    )
    partner = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="customers",
        verbose_name=_("partner"),
        help_text=_("A company whose staff may, with permission, follow this one's live events."),
    )

    objects = CompanyQuerySet.as_manager()

    class Meta:
        verbose_name = _("company")
        verbose_name_plural = _("companies")
        permissions = [("follow_customers", "Can follow the live events of the company's customers")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if "name" in (kwargs.get("update_fields") or ()):
            kwargs["update_fields"] = {*kwargs["update_fields"], "slug"}
        with _enrolling():
            self.clean()
            moved = Company.objects.filter(pk=self.pk).exclude(time_zone=self.time_zone).exists()
            super().save(*args, **kwargs)
            if moved:
                for cover in self.covers.all():
                    cover.save()

    def clean(self) -> None:
        validate_time_zone(self.time_zone)
        self.slug = slugify(self.name, allow_unicode=True)[:200]
        if not self.slug:
            raise ValidationError(gettext("A company's name needs at least one letter or digit."))
        if Company.objects.exclude(pk=self.pk).filter(slug=self.slug).exists():
            raise ValidationError(gettext("Another company already has the slug %r. Choose another name.") % self.slug)


class NamedInCompany(models.Model):
    """Something that a workflow asks for by name, in any letter case."""

    company = models.ForeignKey(Company, models.CASCADE, related_name="%(class)ss", verbose_name=_("company"))
    name = models.CharField(_("name"), max_length=200, help_text=_("Workflows refer to it by this name."))
    key = models.TextField(editable=False)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["company", "key"], name="signoff_%(class)s_name")]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = fold(self.name)
        super().save(*args, **kwargs)

    def clean(self) -> None:
        others = type(self)._default_manager.exclude(pk=self.pk)
        if others.filter(company=self.company_id, key=fold(self.name)).exists():
            raise ValidationError({"name": gettext("The company already has one of this name.")})


class Membership(models.Model):
    """A person's place in one company."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="signoff_memberships", verbose_name=_("person")
    )
    company = models.ForeignKey(Company, models.CASCADE, related_name="memberships", verbose_name=_("company"))
    roles = models.ManyToManyField(Group, blank=True, related_name="signoff_memberships", verbose_name=_("roles"))
    manager = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="signoff_reports",
        verbose_name=_("manager"),
    )
    approval_limit = models.DecimalField(
        _("approval limit"),
        max_digits=15,
        decimal_places=2,
        null=True,
        blank=True,
        validators=[MinValueValidator(Decimal(0))],
        help_text=_("The largest amount that this person may approve as a manager. Empty covers no amount."),
    )

    class Meta:
        verbose_name = _("membership")
        verbose_name_plural = _("memberships")
        constraints = [models.UniqueConstraint(fields=["user", "company"], name="signoff_one_membership")]

    def __str__(self) -> str:
        return gettext("%(user)s in %(company)s") % {"user": self.user, "company": self.company}

    def clean(self) -> None:
        line = Membership.objects.filter(company=self.company_id).values_list("manager", flat=True)
        manager, seen = self.manager_id, set()
        while manager is not None and manager not in seen:
            if manager == self.user_id:
                raise ValidationError({"manager": gettext("This would make the person their own manager.")})
            seen.add(manager)
            manager = line.filter(user=manager).first()
