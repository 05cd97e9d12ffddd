from django.db import models
from django.utils import timezone


class KeptAnswer(models.Model):
    """The answer to a POST that carried an Idempotency-Key."""

    # A digest of the user, company, route and key.
    id = models.CharField(primary_key=True, max_length=64)
    fingerprint = models.CharField(max_length=64)
    # Encrypted, because an answer may hold a secret that is stored nowhere else, such as a new token.
    sealed = models.BinaryField(default=b"")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.id
