from django.conf import settings
from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from workflows.directory.models import Company


class Definition(models.Model):
    company = models.ForeignKey(Company, models.PROTECT, related_name="definitions")
    name = models.CharField(max_length=200)
    slug = models.SlugField(max_length=200, allow_unicode=True)
    label = models.CharField(max_length=200, blank=True)
    entity_type = models.CharField(max_length=200, blank=True)
    category = models.CharField(max_length=200, blank=True)
    is_active = models.BooleanField(
        "active", default=True, help_text="An inactive workflow cannot be started. Running requests go on."
    )
    draft = models.ForeignKey("Version", models.PROTECT, null=True, blank=True, related_name="+")
    live = models.ForeignKey("Version", models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        verbose_name = "workflow"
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

    class Meta:
        constraints = [models.UniqueConstraint(fields=["definition", "number"], name="signoff_version_number")]
        indexes = [models.Index(fields=["hash"], name="signoff_version_hash")]

    def __str__(self) -> str:
        return f"{self.definition} v{self.number}"


class DefinitionUserPermission(UserObjectPermissionBase):
    content_object = models.ForeignKey(Definition, models.CASCADE, related_name="user_grants")


class DefinitionGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Definition, models.CASCADE, related_name="role_grants")
