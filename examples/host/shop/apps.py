from django.apps import AppConfig


class ShopConfig(AppConfig):
    name = "shop"

    def ready(self) -> None:
        from shop import approval  # noqa: F401 - it registers an action type and a receiver.
