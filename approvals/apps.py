from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ApprovalsConfig(AppConfig):
    name = "approvals"
    label = "signoff_approvals"
    verbose_name = _("Approvals")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from approvals.accounts import passwords, preferences, sessions  # noqa: F401 - two of them register jobs.
        from approvals.links import addresses
        from notifications import hooks

        hooks.locale_of = preferences.locale_of
        hooks.task_links = addresses.task_links
