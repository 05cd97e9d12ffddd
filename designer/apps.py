from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DesignerConfig(AppConfig):
    name = "designer"
    label = "signoff_designer"
    verbose_name = _("Designer")
    default_auto_field = "django.db.models.BigAutoField"
