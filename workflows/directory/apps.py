from django.apps import AppConfig


class DirectoryConfig(AppConfig):
    name = "workflows.directory"
    label = "signoff_directory"
    verbose_name = "Directory"
    default_auto_field = "django.db.models.BigAutoField"
