"""docs/deploying.md has root run commands as the services' user, to whom root's own folder is closed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from config.server import checks
from config.server.management.commands import backup

NOBODY = 65534


@contextmanager
def closed(folder: Path) -> Iterator[None]:
    user = os.geteuid()
    folder.chmod(0)
    os.seteuid(user or NOBODY)  # No mode keeps root out.
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o700)


def test_the_system_check_passes_there(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    with closed(tmp_path):
        assert checks.hidden_project() == []


def test_a_backup_there_is_refused_in_words(tmp_path: Path) -> None:
    with pytest.raises(CommandError, match=r"was not made: .*Permission denied"), closed(tmp_path):
        call_command(backup.Command(), tmp_path / "backup.zip")
