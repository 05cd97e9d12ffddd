from importlib import import_module

from django.apps import AppConfig


class AttachmentsConfig(AppConfig):
    name = "workflows.attachments"
    label = "signoff_attachments"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        import_module("workflows.attachments.cleanup")
