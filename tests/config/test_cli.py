import pytest

from config.server import checks
from tests.support import xml
from tests.support.processes import ROOT


@pytest.mark.parametrize("args", [["serve", "--port", "70000"], ["no_such_command"]])
def test_wrong_usage_exits_with_2(signoff, args):
    assert signoff.run(*args).returncode == 2


def test_lint_leaves_nothing_behind(signoff):
    result = signoff.run("lint", xml.EXAMPLES / "leave.xml", DATABASE_URL=f"sqlite:///{signoff.folder}/own.sqlite3")
    assert (result.returncode, list(signoff.folder.iterdir())) == (0, [])


def test_a_command_in_the_wrong_folder_says_so_and_leaves_nothing_behind(signoff):
    result = signoff.run("token", "alice")
    assert (result.returncode, list(signoff.folder.iterdir())) == (1, [])
    assert result.stderr.startswith(f"signoff: there is no installation in {signoff.folder / 'data'}.\nRun `signoff mi")


@pytest.mark.parametrize("args", [["token", "alice"], ["publish", xml.EXAMPLES / "leave.xml"]])
def test_a_command_before_the_first_migration_says_what_to_run(signoff, empty_database_url, args):
    result = signoff.run(*args)
    assert (result.returncode, result.stdout) == (1, "")
    assert "has not been migrated.\nRun `signoff migrate`" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_database_that_is_down_is_not_called_unmigrated(signoff):
    result = signoff.run("token", "alice", DATABASE_URL=f"sqlite:///{signoff.folder}/gone/signoff.sqlite3")
    assert result.returncode == 1
    assert result.stderr.startswith("signoff: the database cannot be reached")


@pytest.mark.parametrize("settings_file", ["config/settings.py", "config/settings/base.py"])
def test_a_project_whose_config_package_is_hidden_by_ours_is_told(tmp_path, monkeypatch, settings_file):
    monkeypatch.chdir(ROOT)
    assert checks.hidden_project() == []
    (tmp_path / settings_file).parent.mkdir(parents=True)
    (tmp_path / settings_file).touch()
    monkeypatch.chdir(tmp_path)
    [error] = checks.hidden_project()
    assert (error.id, error.is_serious()) == ("signoff.E011", True)
    assert str(tmp_path / "config") in error.msg
