from django.db import models
from django.utils.translation import gettext_lazy as _

from workflows.definitions.models import Definition
from workflows.directory.models import Company


class Tally(models.Model):
    """How often something happened in a workflow on a day. `insight.measures` says what the measures and keys are."""

    definition = models.ForeignKey(Definition, models.CASCADE, db_index=False, related_name="+")
    measure = models.CharField(max_length=20)
    day = models.DateField()
    key = models.TextField()
    count = models.BigIntegerField()
    seconds = models.FloatField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["definition", "measure", "day", "key"], name="signoff_tally")]

    def __str__(self) -> str:
        return f"{self.day} {self.measure} {self.key}: {self.count}"


class Bookmark(models.Model):
    """How much of an instance's journal is in the tallies, so that no entry counts twice."""

    instance_id = models.UUIDField(primary_key=True)
    definition_id = models.BigIntegerField()
    entries = models.PositiveIntegerField()
    memory = models.TextField(help_text="JSON")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.instance_id} #{self.entries}"


# The admin's menu lists models, so a screen without a table of its own has a proxy.


class Insight(Definition):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("insight")


class Handover(Company):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = _("handover")
