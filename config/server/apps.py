from importlib import import_module

from django.apps import AppConfig


class ServerConfig(AppConfig):
    name = "config.server"
    label = "signoff_server"

    def ready(self) -> None:
        import_module("config.celery")
        import_module("config.server.checks")
