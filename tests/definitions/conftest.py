import pytest
from django.core.management import execute_from_command_line


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command on files given as name=content, and gives its exit code and the lines that it printed."""
    monkeypatch.chdir(tmp_path)
    # A command ends by closing the connections, which would end the test's transaction.
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)

    def run(*arguments, **files):
        for name, xml in files.items():
            if xml is not None:
                (tmp_path / name).write_bytes(xml.encode() if isinstance(xml, str) else xml)
        try:
            execute_from_command_line(["signoff", *arguments, *files])
        except SystemExit as stop:
            return stop.code, capsys.readouterr().out.splitlines()
        return 0, capsys.readouterr().out.splitlines()

    return run
