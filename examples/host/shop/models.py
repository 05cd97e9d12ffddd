from django.db import models
from django.urls import reverse


class PurchaseOrder(models.Model):
    supplier = models.CharField(max_length=200)
    total = models.DecimalField(max_digits=12, decimal_places=2)
    # The workflow's binding writes this.
    status = models.CharField(max_length=20, default="Draft")
    number = models.CharField(max_length=20, blank=True, editable=False)
    closed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Order from {self.supplier}"

    def get_absolute_url(self) -> str:
        return reverse("order", args=[self.pk])
