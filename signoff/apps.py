from importlib import import_module

from django.apps import AppConfig


class SignoffConfig(AppConfig):
    name = "signoff"

    def ready(self) -> None:
        # Each registers checks, handlers or tasks.
        for module in ("checks", "signals", "worker"):
            import_module(f"{self.name}.{module}")
