from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workflows.directory.models.companies import NamedInCompany


class ColumnType(models.TextChoices):
    TEXT = "Text", _("Text")
    NUMBER = "Number", _("Number")
    DATE = "Date", _("Date")
    BOOLEAN = "Boolean", _("Yes or no")


class LookupTable(NamedInCompany):
    """Reference data that a company keeps for its workflows. `lookups.writing` keeps its rows and their keys."""

    description = models.TextField(_("description"), blank=True)

    class Meta(NamedInCompany.Meta):
        verbose_name = _("lookup table")
        verbose_name_plural = _("lookup tables")


class LookupColumn(models.Model):
    table = models.ForeignKey(LookupTable, models.CASCADE, related_name="columns", db_index=False)
    name = models.CharField(_("name"), max_length=100)
    type = models.CharField(_("type"), max_length=10, choices=ColumnType, default=ColumnType.TEXT)

    class Meta:
        verbose_name = _("column")
        verbose_name_plural = _("columns")
        ordering = ["pk"]
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["table", "name"], name="signoff_lookup_column_name")]

    def __str__(self) -> str:
        return self.name


class LookupRow(models.Model):
    table = models.ForeignKey(LookupTable, models.CASCADE, related_name="rows", verbose_name=_("lookup table"))
    data = models.TextField(editable=False, help_text="JSON: a column's id to its value as text, unless empty.")
    search = models.TextField(editable=False)

    class Meta:
        verbose_name = _("row")
        verbose_name_plural = _("rows")
        default_permissions = ()

    def __str__(self) -> str:
        return gettext("Row %(number)s of %(table)s") % {"number": self.pk, "table": self.table}


class LookupKey(models.Model):
    """The index of all tables: which rows may hold a value in a column. A hash, so that any value fits.

    The database does not check its references: that would take most of a large import's time.
    """

    pk = models.CompositePrimaryKey("column", "digest", "row")
    column = models.ForeignKey(LookupColumn, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    digest = models.BigIntegerField()
    row = models.ForeignKey(LookupRow, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.pk)
