from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.directory.models.companies import Company


class Cover(models.Model):
    """From one date to another, both included, `stand_in` acts for `user`."""

    company = models.ForeignKey(Company, models.CASCADE, related_name="covers", verbose_name=_("company"))
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="signoff_covers", verbose_name=_("person away")
    )
    stand_in = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="signoff_standing_in", verbose_name=_("stand-in")
    )
    starts_on = models.DateField(_("first day"))
    ends_on = models.DateField(_("last day"))
    # The same period as instants, the end excluded, so that a query needs no time zone.
    starts_at = models.DateTimeField(editable=False)
    ends_at = models.DateTimeField(editable=False)
    all_workflows = models.BooleanField(_("all workflows"), default=True, editable=False)

    class Meta:
        verbose_name = _("cover")
        verbose_name_plural = _("cover")

    def __str__(self) -> str:
        return gettext("%(stand_in)s for %(user)s") % {"stand_in": self.stand_in, "user": self.user}

    def save(self, *args: Any, **kwargs: Any) -> None:
        zone = ZoneInfo(self.company.time_zone)
        self.starts_at = datetime.combine(self.starts_on, time.min, zone)
        self.ends_at = datetime.combine(self.ends_on + timedelta(days=1), time.min, zone)
        super().save(*args, **kwargs)


class CoverWorkflow(models.Model):
    """One of the workflows of a cover that is not for all. Definitions are a layer up, hence a plain id."""

    cover = models.ForeignKey(Cover, models.CASCADE, related_name="workflows", db_index=False)
    definition_id = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["cover", "definition_id"], name="signoff_cover_workflow")]

    def __str__(self) -> str:
        return str(self.definition_id)
