"""The `--database` option. Loaded with `-p`, because the choice must be made before Django reads its settings."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from glob import glob

import pytest

from tests.support.programs import free_port, require, running, wait_until


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], default="sqlite", help="the database to test on")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    os.environ["SIGNOFF_TEST_DATABASE"] = early_config.known_args_namespace.database


def _databases_of(item):
    if marker := item.get_closest_marker("only_on"):
        return marker.args
    uses_database = {"db", "transactional_db", "live_server", "empty_database_url"} & set(item.fixturenames)
    return ("sqlite", "postgresql") if uses_database or item.get_closest_marker("django_db") else ("sqlite",)


def pytest_collection_modifyitems(config, items):
    database = config.getoption("database")
    config.hook.pytest_deselected(items=[item for item in items if database not in _databases_of(item)])
    items[:] = [item for item in items if database in _databases_of(item)]


def _postgresql_path():
    folders = [os.environ["PATH"], *sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    if shutil.which("pg_config"):
        folders.insert(0, subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True).stdout.strip())
    return os.pathsep.join(folders)


@pytest.fixture(scope="session")
def postgresql_port():
    """Each test process has a cluster of its own, which does not wait for the disk."""
    with cluster("-F") as port:
        yield port


@contextmanager
def cluster(*arguments):
    """A throwaway PostgreSQL server. Gives its port."""
    initdb, postgres, ready = (require(name, _postgresql_path()) for name in ("initdb", "postgres", "pg_isready"))
    with tempfile.TemporaryDirectory(prefix="signoff-postgresql-") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        create = [initdb, "-D", folder, "-U", "signoff", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(create, check=True, **options)
        port = free_port()
        serve = [postgres, "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", "", "-N", 200, *arguments]
        with running(serve, "QUIT", stderr=subprocess.DEVNULL, **options):
            wait_until(lambda: subprocess.run([ready, "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode == 0)
            yield port


@pytest.fixture
def database_url(transactional_db):
    """The test's own database, for other processes to share."""
    from django.db import connection

    name, port = connection.settings_dict["NAME"], connection.settings_dict["PORT"]
    return f"sqlite:///{name}" if connection.vendor == "sqlite" else f"postgres://signoff@127.0.0.1:{port}/{name}"


@pytest.fixture
def empty_database_url(request, tmp_path):
    """A new database without tables."""
    if request.config.getoption("database") == "sqlite":
        return f"sqlite:///{tmp_path / 'empty.sqlite3'}"
    import psycopg

    server = f"postgres://signoff@127.0.0.1:{request.getfixturevalue('postgresql_port')}"
    name = f"empty_{os.urandom(6).hex()}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"
