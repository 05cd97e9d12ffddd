from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"
    label = "signoff_approvals"
    verbose_name = "Approvals"
    default_auto_field = "django.db.models.BigAutoField"
