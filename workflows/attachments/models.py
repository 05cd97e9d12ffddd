import uuid
from typing import Any

from django.conf import settings
from django.core.files.storage import Storage, default_storage, storages
from django.db import models
from django.utils import timezone

from workflows.directory.models import Company


def storage() -> Storage:
    """A host's default storage may be public."""
    return storages["signoff"] if "signoff" in settings.STORAGES else default_storage


class Attachment(models.Model):
    """An uploaded file. It never changes, so an approval is for these very bytes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    company = models.ForeignKey(Company, models.PROTECT, related_name="+")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=255)
    file = models.FileField(storage=storage)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)
    # Whether it has a Link. On the row itself, so that the clean-up sees it under the row's lock.
    attached = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(
                fields=["uploader", "created_at"], condition=models.Q(attached=False), name="signoff_attachment_loose"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("An attachment cannot be changed. Upload a new one.")
        super().save(**kwargs)


class Link(models.Model):
    """An instance holds or held a file. Instances are the runtime's, a layer up, so this has no foreign key to them."""

    attachment = models.ForeignKey(Attachment, models.PROTECT, related_name="links")
    instance_id = models.UUIDField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["instance_id", "attachment"], name="signoff_attachment_link")]

    def __str__(self) -> str:
        return f"{self.attachment_id} in {self.instance_id}"
