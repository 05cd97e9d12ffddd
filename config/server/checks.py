"""The system check that only the stand-alone product needs."""

import sys
from glob import glob
from pathlib import Path
from typing import Any

from django.core.checks import CheckMessage, Error, register

TAG = "signoff_server"


@register(TAG)
def hidden_project(**kwargs: Any) -> list[CheckMessage]:
    """`config.settings` is a very common name, and Signoff's would run on the project's DATABASE_URL unnoticed."""
    hint = (
        "For that project, use `python manage.py`, and see that config/__init__.py exists. "
        "For stand-alone Signoff, go to another folder."
    )
    return [
        Error(f"Signoff's own settings are in use, not those in {package}.", hint, id="signoff.E011")
        # The folder of the program too, which is where a manage.py lies.
        for package in {Path(folder, "config").resolve() for folder in (".", sys.path[0])}
        # Unlike Path.glob, this passes over a closed folder, such as root's home for a command run as the service.
        if glob("settings.py", root_dir=package) or glob("settings/*.py", root_dir=package)
        if not (package / "server" / Path(__file__).name).exists()
    ]
