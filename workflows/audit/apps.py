from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "workflows.audit"
    label = "signoff_audit"
    verbose_name = "Audit"
    default_auto_field = "django.db.models.BigAutoField"
