"""Finding, starting and ending the outside programs that tests use."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest


def wait_until(condition, timeout=30, interval=0.02):
    """Returns the first true value of `condition()`; fails the test if none comes in time."""
    deadline = time.perf_counter() + timeout
    while not (value := condition()):
        if time.perf_counter() > deadline:
            pytest.fail(f"Waited {timeout} s in vain for {getattr(condition, '__qualname__', condition)}")
        time.sleep(interval)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def require(name, path=None):
    return shutil.which(name, path=path) or missing(name)


def missing(name):
    """Skips the test or, in CI, fails it."""
    stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
    stop(f"{name} is not installed")


@contextmanager
def running(command, stop_signal="TERM", **options):
    """Runs a process for the length of the block, then ends it by its id."""
    # On Linux the kernel ends the child even when the test run itself is killed.
    tied = ["setpriv", "--pdeathsig", stop_signal] if shutil.which("setpriv") else []
    process = subprocess.Popen([*tied, *map(str, command)], stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.send_signal(signal.Signals[f"SIG{stop_signal}"])
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
