from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class NotificationsConfig(AppConfig):
    name = "notifications"
    label = "signoff_notifications"
    verbose_name = _("Notifications")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        # Each registers actions, job handlers, listeners or services.
        for module in ("bell", "mail.action", "webhooks.action"):
            import_module(f"{self.name}.{module}")
