"""Every commit opens, migrates, finishes and verifies the data of every release."""

import shutil
from pathlib import Path

import pytest

from tests.support.processes import ROOT
from tests.upgrades.restoring import restore_and_finish

RELEASES = sorted((Path(__file__).parent / "releases").glob("*.zip"))
LATER = """
from django.db import migrations, models

def fill(apps, schema_editor):
    print("Filled", apps.get_model("signoff_runtime", "Instance").objects.update(added=7))

class Migration(migrations.Migration):
    dependencies = [("signoff_runtime", %r)]
    operations = [
        migrations.AddField("instance", "added", models.IntegerField(db_default=0)),
        migrations.RunPython(fill),
    ]
"""


@pytest.mark.parametrize("release", RELEASES, ids=lambda file: file.stem)
def test_a_releases_work_is_finished_by_this_commit(signoff, empty_database_url, release):
    """While a version is unreleased, `python -m tests.upgrades.store` makes its file again."""
    restore_and_finish(signoff, release)


def test_a_migration_that_comes_later_runs_on_the_restored_rows(signoff):
    later = shutil.copytree(ROOT / "workflows/runtime/migrations", signoff.folder / "later")
    (later / "9999_later.py").write_text(LATER % max(later.glob("0*.py")).stem)
    settings = "from config.settings import *\nMIGRATION_MODULES = {'signoff_runtime': 'later'}"
    (signoff.folder / "later_settings.py").write_text(settings)
    env = {"DJANGO_SETTINGS_MODULE": "later_settings", "PYTHONPATH": str(signoff.folder)}
    assert "Filled 12" in restore_and_finish(signoff, RELEASES[0], **env)
