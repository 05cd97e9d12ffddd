from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class BackofficeConfig(AppConfig):
    name = "workflows.backoffice"
    label = "signoff_backoffice"
    verbose_name = _("Back office")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        # It registers a listener, which a worker needs whether or not the admin is in use.
        import_module(f"{self.name}.insight.counting")
