"""The `signoff` command: Django's `manage.py`, installed. It exits with 0, 1 (wrong input) or 2 (wrong usage)."""

import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, get_commands
from django.core.management.base import BaseCommand
from django.db import OperationalError


class _Utility(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        try:
            return super().fetch_command(subcommand)
        except SystemExit:
            if subcommand in get_commands():
                raise
            sys.exit(2)


def main() -> None:
    module = os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    try:
        if module == "config.settings":
            import_module(module)  # Django would hide an error here behind "Unknown command".
        _Utility(sys.argv).execute()
    except ImproperlyConfigured as error:
        sys.exit(f"signoff: {error}")
    except OperationalError as error:
        sys.exit(f"signoff: the database cannot be used: {error}\nCheck DATABASE_URL, and run `signoff migrate`.")
