from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "workflows.jobs"
    label = "signoff_jobs"
    verbose_name = "Background work"
    default_auto_field = "django.db.models.BigAutoField"
