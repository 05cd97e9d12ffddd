"""Signoff's own commands as real processes."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.programs import listens, running, wait_until

ROOT = Path(__file__).parents[2]


class Processes:
    """Runs commands on one data folder. Keywords are environment variables; `env` holds those that all share."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.started = []
        self.env = os.environ | {
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "SIGNOFF_DATA_DIR": str(folder / "data"),
            "DATABASE_URL": "",
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
        }

    def run(self, *args, **env):
        """Runs `signoff ARGS` to its end."""
        command = [sys.executable, ROOT / "manage.py", *map(str, args)]
        return subprocess.run(command, env=self.env | env, cwd=self.folder, capture_output=True, text=True, timeout=120)

    def start(self, *args, **env):
        """Starts `signoff ARGS`. The result is a Popen whose `output()` gives what it has printed."""
        return self._start([ROOT / "manage.py", *args], env)

    def celery(self, *args, **env):
        return self._start(["-m", "celery", "-A", "config", *args], env)

    def web(self, port, **env):
        """Starts the web server alone, as a deployment with separate workers does."""
        process = self._start(["-m", "uvicorn", "config.asgi:application", "--port", str(port)], env)
        wait_until(lambda: listens(port), timeout=120)
        process.url = f"http://127.0.0.1:{port}"
        return process

    def serve(self, *args, **env):
        """Starts `signoff serve` on a free port and waits until it is ready at the result's `url`."""
        process = self.start("serve", "--port", 0, *args, **env)

        def address():
            assert process.poll() is None, process.output()
            return re.search(r"listening on (http://\S+)", process.output())

        process.url = wait_until(address, timeout=120)[1]
        return process

    def _start(self, args, env):
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("w") as file:
            options = {"env": self.env | env, "cwd": self.folder, "stdout": file, "stderr": file}
            process = self._stack.enter_context(running([sys.executable, *args], "KILL", **options))
        process.output = log.read_text
        self.started.append(process)
        return process


@pytest.fixture
def signoff(request, tmp_path):
    """Processes share the test's database if it asks for `database_url` (or `empty_database_url`) too."""
    names = [name for name in ("database_url", "empty_database_url") if name in request.fixturenames]
    # Set up first, so that the processes have ended before the database is emptied.
    url = request.getfixturevalue(names[0]) if names else ""
    with ExitStack() as stack:
        processes = Processes(tmp_path, stack)
        processes.env["DATABASE_URL"] = url
        yield processes
    for process in processes.started:
        print(process.args, process.output(), sep="\n")  # pytest shows this when the test has failed
