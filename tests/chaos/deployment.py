"""Signoff's processes and servers, with a supervisor that starts again whatever has died."""

import json
import os
import shlex
import signal
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psycopg

from tests.support.databases import cluster
from tests.support.processes import Processes
from tests.support.programs import free_port, listens, require, running


class Stalled(Exception):
    """What the run was waiting for did not come."""


class Deployment:
    """Use it from one thread: a child process is tied to the thread that started it."""

    def __init__(self, folder: Path, stack: ExitStack, database: str, mail_url: str, patience: float):
        self.patience, self._stack = patience, stack
        self.data, self.crashes = folder / "data", []
        self.live, self.held_down = {}, set()
        self.ports = [free_port() for _web in range(2 if database == "postgresql" else 1)]
        self._starters = {}
        env = {
            "DJANGO_SETTINGS_MODULE": "tests.chaos.settings",
            "EMAIL_URL": mail_url,
            "REDIS_URL": "",
            "SIGNOFF_URL": f"http://127.0.0.1:{self.ports[0]}",
            "SIGNOFF_WEBHOOK_ALLOWED_HOSTS": "127.0.0.1",
        }
        if database == "postgresql":
            self.redis_port = free_port()
            self.database_url = f"postgres://signoff@127.0.0.1:{stack.enter_context(cluster())}/postgres"
            env |= {"DATABASE_URL": self.database_url, "REDIS_URL": f"redis://127.0.0.1:{self.redis_port}/0"}
        self.processes = Processes(folder, stack)
        self.processes.env |= env

    def start_serve(self):
        self._starters["serve"] = partial(self.processes.start, "serve", "--port", self.ports[0])

    def start_cluster(self):
        redis = [require("redis-server"), "--bind", "127.0.0.1", "--port", self.redis_port, "--save", ""]
        self._starters["redis"] = partial(self._run, redis, "KILL")
        for number, port in enumerate(self.ports, 1):
            self._starters[f"web {number}"] = partial(self.processes.start, "web", "--port", port)
            self._starters[f"worker {number}"] = partial(self.processes.celery, "worker", "-n", f"worker{number}")
        self._starters["beat"] = partial(self.processes.celery, "beat")

    def _run(self, command, stop_signal, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return self._stack.enter_context(running(command, stop_signal, **quiet, **options))

    def wait(self, what, condition, progress=lambda: None):
        """Supervises until the condition holds. It gives up when `progress()` has stood still for too long."""
        last, since = progress(), time.monotonic()
        while True:
            self._revive()
            if condition():
                return
            if (now := progress()) != last:
                last, since = now, time.monotonic()
            if time.monotonic() - since > self.patience:
                raise Stalled(f"waited {self.patience:g} s for {what}")
            time.sleep(0.02)

    def _revive(self):
        for name, start in self._starters.items():
            process = self.live.get(name)
            if name not in self.held_down and (process is None or process.poll() is not None):
                if process and process.returncode != -signal.SIGKILL:
                    self.crashes.append(f"{name} ended by itself, with the code {process.returncode}")
                self.live[name] = start()

    def kill(self, name):
        self.live[name].kill()
        self.live[name].wait()

    def redis_is_up(self):
        return listens(self.redis_port)

    def restart_postgresql(self):
        """An immediate shutdown ends every session at once and writes nothing, so the start is a crash recovery."""
        self.wait("PostgreSQL", self.database_is_up)
        with psycopg.connect(self.database_url) as connection:
            folder = Path(connection.execute("SHOW data_directory").fetchone()[0])
        command, lock = shlex.split((folder / "postmaster.opts").read_text()), folder / "postmaster.pid"
        os.kill(int(lock.read_text().split()[0]), signal.SIGQUIT)
        self.wait("PostgreSQL to stop", lambda: not lock.exists())
        self._run(command, "QUIT", cwd=folder, user=folder.owner())
        self.wait("PostgreSQL to recover", self.database_is_up)

    def database_is_up(self):
        try:
            psycopg.connect(self.database_url).close()
        except psycopg.OperationalError:
            return False
        return True

    def books(self, function, *args):
        """Runs a function of `books`, which bounds its own waiting, and gives its result."""
        script = f"from tests.chaos import books; books.{function}(*{args!r})"
        process = self.processes.start("shell", "--no-imports", "-c", script)
        self.wait(function, lambda: process.poll() is not None, time.monotonic)
        if process.returncode:
            raise RuntimeError(process.output())
        return json.loads((self.data / "result.json").read_text())
