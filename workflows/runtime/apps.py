from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.utils.translation import gettext, override
from django.utils.translation import gettext_lazy as _

from workflows.core import i18n

# Each registers handlers, services, actions or checks.
_REGISTERING = "announcements", "backtests", "built_in_actions", "checks", "compensation", "sla", "staffing", "triggers"


class RuntimeConfig(AppConfig):
    name = "workflows.runtime"
    label = "signoff_runtime"
    verbose_name = _("Requests")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        i18n.use(gettext, lambda: override(settings.LANGUAGE_CODE))
        for module in _REGISTERING:
            import_module(f"{self.name}.{module}")
