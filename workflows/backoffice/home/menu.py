"""The admin's menu, grouped by what staff do. A host's own apps follow, as Django lists them."""

from typing import Any

from django.utils.translation import gettext_lazy as _

# Each group takes whole apps and single models, in this order. A model that is named goes before its app's others.
_GROUPS: list[tuple[Any, list[str]]] = [
    (_("Requests"), ["signoff_runtime.Instance", "signoff_runtime", "signoff_backoffice.Insight"]),
    (_("Workflows"), ["signoff_definitions", "signoff_stages"]),
    (
        _("Directory"),
        [
            "auth.User",
            "signoff_directory.Membership",
            "auth.Group",
            "signoff_directory.Cover",
            "signoff_backoffice.Handover",
            "signoff_directory",
        ],
    ),
    (_("Audit"), ["signoff_audit", "signoff_backoffice"]),
    (_("Notifications"), ["signoff_notifications"]),
    (_("Background work"), ["signoff_jobs.Lane", "signoff_jobs"]),
]
_NAMED = {name for _title, names in _GROUPS for name in names}


def grouped(app_list: list[dict[str, Any]]) -> list[dict[str, Any]]:
    places: dict[str, list[dict[str, Any]]] = {}
    for app in app_list:
        for model in app["models"]:
            name = f"{app['app_label']}.{model['object_name']}"
            shown = model | {"name": _("Roles (groups)")} if name == "auth.Group" else model
            places.setdefault(name if name in _NAMED else app["app_label"], []).append(shown)
    groups = [
        {"name": title, "models": [model for name in names for model in places.pop(name, ())]}
        for title, names in _GROUPS
    ]
    groups += [{"name": app["name"], "models": places.get(app["app_label"])} for app in app_list]
    return [group for group in groups if group["models"]]
