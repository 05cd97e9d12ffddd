"""The `signoff` command: Django's `manage.py`, installed. It exits with 0, 1 (wrong input) or 2 (wrong usage)."""

import gc
import os
import sys
from contextlib import ExitStack
from importlib import import_module
from tempfile import TemporaryDirectory

from django.core.exceptions import ImproperlyConfigured
from django.core.management import ManagementUtility, get_commands
from django.core.management.base import BaseCommand
from django.db import Error, OperationalError, ProgrammingError, connection

from config import environment
from config.server import checks
from workflows.jobs.readiness import migrated

_SETTINGS = "config.settings"
_WITHOUT_DATA = {"lint", "verify_evidence", "help", "version", "--help", "-h", "--version"}
# These may set up an installation, or are asked whether one can be.
_INSTALLING = {"serve", "web", "migrate", "restore", "shell", "dbshell", "runserver", "check"}
_ADVICE = "Run `signoff migrate`, or set SIGNOFF_DATA_DIR or DATABASE_URL to those of your installation."


class _Unmigrated(Exception):
    pass


def _require_migrations() -> None:
    connection.ensure_connection()
    if not migrated():
        raise _Unmigrated


class _Utility(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        try:
            command = super().fetch_command(subcommand)
        except SystemExit:
            if subcommand in get_commands():
                raise
            sys.exit(2)
        finally:
            gc.freeze()
            gc.enable()
        # Django only warns, and then fails at the first query.
        command.check_migrations = _require_migrations  # type: ignore[method-assign]
        if command.requires_system_checks and get_commands()[subcommand].startswith(("workflows.", "approvals")):
            # The other checks import every page, and `migrate`, `serve` and `web` have run them.
            command.requires_system_checks = [checks.TAG]
        return command


def _database_fault(error: Exception, missing: str) -> str:
    if missing:
        return f"there is no installation in {missing}.\n{_ADVICE}"
    connection.close()
    try:
        _require_migrations()
    except Error as cause:
        return f"the database cannot be reached: {cause}\nCheck DATABASE_URL."
    except _Unmigrated:
        return f"the database {connection.settings_dict['NAME']} has not been migrated.\n{_ADVICE}"
    if isinstance(error, OperationalError):
        return f"the database cannot be used: {error}"
    raise error


def main() -> None:
    # Starting up makes a great many objects that all stay, so looking for garbage among them only costs time.
    gc.disable()
    name, missing = sys.argv[1] if sys.argv[1:] else "help", ""
    with ExitStack() as stack:
        try:
            if os.environ.setdefault("DJANGO_SETTINGS_MODULE", _SETTINGS) == _SETTINGS:
                folder = environment.data_folder()
                if name not in _INSTALLING and not environment.text("DATABASE_URL") and not os.path.exists(folder):
                    missing = str(folder)
                if missing or name in _WITHOUT_DATA:
                    # The settings make a key and a database file, which nobody has asked for.
                    os.environ.update(SIGNOFF_DATA_DIR=stack.enter_context(TemporaryDirectory()), DATABASE_URL="")
                import_module(_SETTINGS)  # Django would hide an error here behind "Unknown command".
            _Utility(sys.argv).execute()
        except ImproperlyConfigured as error:
            sys.exit(f"signoff: {error}")
        except (OperationalError, ProgrammingError, _Unmigrated) as error:
            sys.exit(f"signoff: {_database_fault(error, missing)}")
