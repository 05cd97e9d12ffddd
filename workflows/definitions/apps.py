from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DefinitionsConfig(AppConfig):
    name = "workflows.definitions"
    label = "signoff_definitions"
    verbose_name = _("Workflows")
    default_auto_field = "django.db.models.BigAutoField"
