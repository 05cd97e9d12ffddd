"""Stores the scenario as this version's data: `python -m tests.upgrades.store [FILE]`.

Run it when making a release. The file of a version that has been released is never made again.
"""

import os
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

import django
from django.core.management import call_command

HERE = Path(__file__).parent

if __name__ == "__main__":
    version = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    target = sys.argv[1] if sys.argv[1:] else HERE / "releases" / f"{version.partition('.dev')[0]}.zip"
    # These settings bring a new SQLite database and keys of their own, whatever the shell points at.
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", SIGNOFF_TEST_DATABASE="sqlite")
    django.setup()
    from tests.upgrades import scenario

    call_command("migrate", verbosity=0)
    scenario.begin()
    with tempfile.TemporaryDirectory() as folder:
        call_command("backup", draft := Path(folder, "backup.zip"), stdout=sys.stderr)
        print(shutil.copyfile(draft, target))
