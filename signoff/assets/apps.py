from django.apps import AppConfig

from signoff.settings import ASSETS


class AssetsConfig(AppConfig):
    name = "signoff.assets"
    label = "signoff_assets"
    path = str(ASSETS)
