from typing import Any, NoReturn

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from workflows.directory.models import Company


class State(models.TextChoices):
    DRAFT = "draft", _("Draft")
    LIVE = "live", _("Live")
    INACTIVE = "inactive", _("Inactive")


class Definition(models.Model):
    company = models.ForeignKey(Company, models.PROTECT, related_name="definitions", verbose_name=_("company"))
    name = models.CharField(max_length=200)
    slug = models.SlugField(max_length=200, allow_unicode=True)
    label = models.CharField(max_length=200, blank=True)
    entity_type = models.CharField(max_length=200, blank=True)
    category = models.CharField(_("category"), max_length=200, blank=True)
    is_active = models.BooleanField(
        _("active"), default=True, help_text=_("An inactive workflow cannot be started. Running requests go on.")
    )
    draft = models.ForeignKey("Version", models.PROTECT, null=True, blank=True, related_name="+")
    live = models.ForeignKey("Version", models.PROTECT, null=True, blank=True, related_name="+")
    # With `starter_roles`, the live version's StartableBy.
    startable_by_everyone = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("workflow")
        verbose_name_plural = _("workflows")
        constraints = [
            models.UniqueConstraint(fields=["name", "company"], name="signoff_definition_name"),
            models.UniqueConstraint(fields=["slug", "company"], name="signoff_definition_slug"),
        ]
        permissions = [
            ("start_definition", "Can start workflow"),
            ("publish_definition", "Can publish workflow"),
            ("manage_definition", "Can manage the requests of workflow"),
            ("audit_definition", "Can audit the requests of workflow"),
            ("publish_sql", "Can publish new or changed SQL and bindings"),
        ]

    def __str__(self) -> str:
        return self.label or self.name

    @property
    def head(self) -> "Version | None":
        """The version that an editor works on."""
        return self.draft or self.live

    @property
    def state(self) -> State:
        return State.INACTIVE if not self.is_active else State.LIVE if self.live_id else State.DRAFT

    @property
    def subject(self) -> str:
        """How the record of changes names it."""
        return f"definition:{self.pk}"


class VersionQuerySet(models.QuerySet["Version"]):
    def named(self, key: str) -> "VersionQuerySet":
        """Those of this number or hash, newest first. Restoring saves a hash again, so there may be several."""
        if key.isascii() and key.isdigit() and len(key) < 10:
            return self.filter(number=int(key))
        return self.filter(hash=key.lower()).order_by("-number") if key.isalnum() else self.none()

    def update(self, **values: Any) -> int:
        if values.keys() - {"published_at", "author", "author_name"}:
            raise TypeError("A version cannot be changed. Save a new one.")
        return super().update(**values)

    def delete(self) -> NoReturn:
        raise TypeError("A version cannot be deleted.")


class Version(models.Model):
    """Immutable XML, named by its SHA-256."""

    definition = models.ForeignKey(Definition, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)
    xml = models.TextField()
    notes = models.TextField(blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    author_name = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, blank=True)

    objects = VersionQuerySet.as_manager()

    class Meta:
        # The rights on a definition cover its versions.
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["definition", "number"], name="signoff_version_number")]
        indexes = [models.Index(fields=["hash"], name="signoff_version_hash")]

    def __str__(self) -> str:
        return f"{self.definition.name} v{self.number}"

    def save(self, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A version cannot be changed. Save a new one.")
        super().save(**kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A version cannot be deleted.")


class StarterRole(models.Model):
    """A role in the live version's StartableBy. It is kept by name, since the role may be made later."""

    definition = models.ForeignKey(Definition, models.CASCADE, related_name="starter_roles")
    name = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class Trigger(models.Model):
    """An event or a schedule that starts an active definition's live version. Each has one row, however often named."""

    definition = models.ForeignKey(Definition, models.CASCADE, related_name="triggers")
    event = models.TextField(blank=True, help_text="Casefolded.")
    cron = models.TextField(blank=True)
    next_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["event"], name="signoff_trigger_event"),
            models.Index(fields=["next_at"], name="signoff_trigger_due"),
        ]

    def __str__(self) -> str:
        return self.event or self.cron


class DefinitionUserPermission(UserObjectPermissionBase):
    content_object = models.ForeignKey(Definition, models.CASCADE, related_name="user_grants")


class DefinitionGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Definition, models.CASCADE, related_name="role_grants")
