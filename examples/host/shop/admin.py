from django.contrib import admin
from django.http import HttpRequest
from signoff.admin import ApprovalMixin

from config.sites import site
from shop.models import PurchaseOrder


@admin.register(PurchaseOrder, site=site)
class PurchaseOrderAdmin(ApprovalMixin, admin.ModelAdmin):
    signoff_workflow = "OrderApproval"
    list_display = ["supplier", "total", "number", "signoff_status"]
    readonly_fields = ["number", "closed_at"]

    def has_change_permission(self, request: HttpRequest, obj: PurchaseOrder | None = None) -> bool:
        """Signoff guards an order while its request is under way. After that it is the shop's job."""
        return super().has_change_permission(request, obj) and not (obj and obj.status == "Approved")
