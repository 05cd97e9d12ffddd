"""The ready Auditor role."""

from typing import Any

from django.apps import apps as installed
from django.contrib.auth.management import create_permissions

NAME = "Auditor"


def create(app_config: Any, using: str, apps: Any = installed, **kwargs: Any) -> None:
    """After `migrate`. A role that has this name already is left as it is: its holders were given something else."""
    if app_config.label != "signoff_definitions":
        return
    create_permissions(app_config, verbosity=0, using=using, apps=apps)
    try:
        groups, permissions = (apps.get_model("auth", name).objects.using(using) for name in ("Group", "Permission"))
    except LookupError:
        return
    right = permissions.filter(content_type__app_label=app_config.label, codename="audit_definition").first()
    if right and not groups.filter(name__iexact=NAME).exists():
        groups.create(name=NAME).permissions.add(right)
