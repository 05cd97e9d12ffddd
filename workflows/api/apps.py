from importlib import import_module

from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "workflows.api"
    label = "signoff_api"
    verbose_name = "API"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        import_module("workflows.api.idempotency")
        import_module("workflows.api.live.news")
