from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

# Each registers actions, job handlers, listeners or services.
_MODULES = (
    "bell",
    "cleanup",
    "erasure",
    "mail.action",
    "notices.covers",
    "notices.digests",
    "notices.posting",
    "webhooks.action",
    "webhooks.subscriptions",
)


class NotificationsConfig(AppConfig):
    name = "notifications"
    label = "signoff_notifications"
    verbose_name = _("Notifications")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        for module in _MODULES:
            import_module(f"{self.name}.{module}")
