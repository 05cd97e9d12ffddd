from django.apps import AppConfig


class DesignerConfig(AppConfig):
    name = "designer"
    label = "signoff_designer"
    verbose_name = "Designer"
    default_auto_field = "django.db.models.BigAutoField"
