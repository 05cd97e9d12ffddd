from django.apps import AppConfig


class DefinitionsConfig(AppConfig):
    name = "workflows.definitions"
    label = "signoff_definitions"
    verbose_name = "Workflows"
    default_auto_field = "django.db.models.BigAutoField"
