from django.apps import AppConfig


class RuntimeConfig(AppConfig):
    name = "workflows.runtime"
    label = "signoff_runtime"
    verbose_name = "Requests"
    default_auto_field = "django.db.models.BigAutoField"
