import signal
import socket

import pytest
import requests
from django.db import connection

from workflows.jobs import readiness


def test_serve_migrates_answers_and_stops_on_ctrl_c(signoff, empty_database_url):
    server = signoff.serve()
    assert server.url.startswith("http://127.0.0.1:")
    client = requests.Session()
    client.trust_env = False
    assert client.get(f"{server.url}/health", headers={"Host": "balancer"}).json() == {"status": "ok"}
    assert client.get(f"{server.url}/static/admin/css/base.css").ok

    # The form passes the CSRF check only if its chunked body is read.
    login = f"{server.url}/admin/login/"
    token = client.get(login).cookies["csrftoken"]
    form = {"Content-Type": "application/x-www-form-urlencoded", "Origin": server.url}
    assert client.post(login, iter([b"csrfmiddlewaretoken=", token.encode()]), headers=form).status_code == 200
    assert client.post(login, (b"x" * 2**20 for _ in range(27)), headers=form).status_code == 413

    # The database, its log files and the keys.
    files = [*signoff.folder.glob("*.sqlite3*"), *(signoff.folder / "data").rglob("*")]
    assert files and not [file for file in files if file.stat().st_mode & 0o077]

    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0
    assert "Traceback" not in server.output()


def test_a_port_in_use_is_reported_before_anything_is_written(signoff):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = signoff.run("serve", "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert "already in use" in result.stderr
    assert "Traceback" not in result.stderr
    assert (signoff.folder / "data" / "signoff.sqlite3").stat().st_size == 0


def test_the_web_server_alone_says_what_it_needs(signoff):
    result = signoff.run("web", SIGNOFF_URL="https://signoff.example.com")
    assert result.returncode == 1
    assert "Set REDIS_URL, or" in result.stderr


def test_health_waits_for_migrations(db, client, monkeypatch):
    monkeypatch.setattr(readiness, "_seen_migrated", False)
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM django_migrations WHERE app = 'sessions'")
    response = client.get("/health")
    assert (response.status_code, response.json()) == (503, {"status": "migrations pending"})


@pytest.mark.only_on("sqlite")
def test_health_reports_a_database_that_cannot_be_opened(signoff, tmp_path):
    code = "from config.server.health import _status; print(_status())"
    result = signoff.run("shell", "-c", code, DATABASE_URL=f"sqlite:///{tmp_path}/missing/signoff.sqlite3")
    assert "database unavailable" in result.stdout
