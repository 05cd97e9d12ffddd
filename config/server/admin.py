"""Takes out django-celery-beat's pages, which run any task for whoever holds a permission."""

from importlib import import_module

from django.apps import apps
from django.contrib import admin

import_module("django_celery_beat.admin")
for model in apps.get_app_config("django_celery_beat").get_models():
    if admin.site.is_registered(model):
        admin.site.unregister(model)
