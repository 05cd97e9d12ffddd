"""compose.yaml's commands and health checks as plain processes, with its host names and paths moved to this machine."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
import yaml

from tests.support import xml
from tests.support.databases import cluster
from tests.support.processes import ROOT
from tests.support.programs import free_port, require, running, wait_until

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
SITE = "https://signoff.example.com"
DOT_ENV = {
    "SIGNOFF_URL": SITE,
    "POSTGRES_PASSWORD": "password-one",
    "REDIS_PASSWORD": "password-two",
    "SIGNOFF_METRICS_TOKEN": "a-token-for-prometheus",
    "FORWARDED_ALLOW_IPS": "127.0.0.1",
}


class Stack:
    def __init__(self, signoff, exits):
        self.signoff, self.exits, self.port, redis_port = signoff, exits, free_port(), free_port()
        self.places = {"redis:6379": f"127.0.0.1:{redis_port}", "0.0.0.0": "127.0.0.1", "8000": str(self.port)}
        port = exits.enter_context(cluster("-F", *SERVICES["postgres"]["command"][1:]))
        self.places["postgres:5432/signoff"] = f"127.0.0.1:{port}/postgres"
        require("redis-server")
        self.start("redis", "--bind", "127.0.0.1", "--port", redis_port)

    def filled(self, name, text):
        """Compose's interpolation, and then this machine's places."""
        text = re.sub(r"\$\{(\w+):([-?])(.*?)\}", lambda m: DOT_ENV.get(m[1]) or {"-": m[3]}[m[2]], text)
        places = self.places | {"/data": f"{self.signoff.folder}/data", "/tmp/": f"{self.signoff.folder}/{name}-"}
        return re.sub("|".join(map(re.escape, [*places, "$$"])), lambda m: places.get(m[0], "$"), text)

    def options(self, name):
        own = {key: self.filled(name, value) for key, value in SERVICES[name]["environment"].items()}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        return {"env": self.signoff.env | DOT_ENV | own | {"PATH": path}, "cwd": self.signoff.folder}

    def start(self, name, *more):
        command = [self.filled(name, word) for word in SERVICES[name]["command"]]
        log = self.signoff.folder / f"{name}.log"
        with log.open("w") as file:
            process = running([*command, *more], stdout=file, stderr=file, **self.options(name))
            process = self.exits.enter_context(process)
        process.output = log.read_text
        self.signoff.started.append(process)
        return process

    def healthy(self, name):
        of_the_image = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.M)[1])
        kind, *words = SERVICES[name]["healthcheck"].get("test", ["CMD", *of_the_image])
        command = ["sh", "-c"] * (kind == "CMD-SHELL") + [self.filled(name, word) for word in words]
        return subprocess.run(command, capture_output=True, **self.options(name)).returncode == 0

    def call(self, path, body=None, *, token="", proxied=True, source=None):
        headers = {"Host": "signoff.example.com", "Authorization": f"Bearer {token}"}
        headers |= {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"} if proxied else {}
        with requests.Session() as session:
            session.trust_env = False
            if source:
                session.get_adapter("http://").init_poolmanager(1, 1, source_address=(source, 0))
            address = f"http://127.0.0.1:{self.port}{path}"
            return session.request(
                "POST" if body else "GET", address, json=body, headers=headers, allow_redirects=False
            )


@pytest.mark.only_on("postgresql")
def test_the_services_come_up_approve_a_purchase_and_stop_cleanly(signoff, smtp_server):
    signoff.env["EMAIL_URL"] = smtp_server.url
    with ExitStack() as exits:
        stack = Stack(signoff, exits)
        assert stack.start("migrate").wait(120) == 0
        assert not any(map(stack.healthy, ("web", "worker", "beat")))
        up = {name: stack.start(name) for name in ("web", "worker", "beat")}
        script = f"""
from django.core.management import call_command
call_command("import_people", {str(xml.EXAMPLES / "people.csv")!r})
call_command("publish", {str(xml.EXAMPLES / "purchase.xml")!r})
call_command("token", "alice"), call_command("token", "finance")"""
        made = signoff.run("shell", "-c", script, **stack.options("web")["env"])
        tokens = SimpleNamespace(**dict(zip(("alice", "finance"), made.stdout.split()[-2:], strict=True)))
        wait_until(lambda: all(map(stack.healthy, up)), timeout=120, interval=0.5)

        purchase = {"workflow": "PurchaseApproval", "context": {"title": "Desk", "amount": 50}}
        run = stack.call("/api/v1/workflow/instances/start", purchase, token=tokens.alice)
        assert run.status_code == 201, run.text
        decision = {"node": "finance", "decision": "Approve"}
        assert stack.call(f"/api/v1/workflow/instances/{run.json()['id']}/approve", decision, token=tokens.finance).ok
        wait_until(lambda: "Approved: Desk" in [message["Subject"] for message in smtp_server.messages], timeout=60)

        # HTTPS, and a proxy that is believed only from the address that was named.
        assert "max-age=31536000" in run.headers["Strict-Transport-Security"]
        assert stack.call("/sign-in", proxied=False).headers["Location"] == f"{SITE}/sign-in"
        assert "FORWARDED_ALLOW_IPS" in stack.call("/sign-in", source="127.0.0.2").text

        # Whichever of the two web processes answers, it tells of both.
        for _each in range(20):
            assert "Secure" in stack.call("/sign-in?next=SECRET").headers["Set-Cookie"]

        def counts_all():
            scraped = stack.call("/metrics", token=DOT_ENV["SIGNOFF_METRICS_TOKEN"], proxied=False).text
            return 'signoff_http_requests_total{method="GET",route="signoff:login",status="200"} 20.0' in scraped

        wait_until(lambda: all(counts_all() for _each in range(6)))

        for process in up.values():
            process.send_signal(signal.SIGTERM)
        assert {name: process.wait(45) for name, process in up.items()} == dict.fromkeys(up, 0)

    output = "".join(process.output() for process in up.values())
    lines = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    [line] = [line for line in lines if line.get("request_id") == run.headers["X-Request-ID"]]
    assert (line["status"], line["client"]) == (201, "192.0.2.7")
    assert not [word for word in ("Traceback", "SECRET", "password-", tokens.alice) if word in output]


def test_nothing_runs_as_root_has_a_ready_password_or_is_open_to_the_network():
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.M) == ["10001"]
    for service in SERVICES.values():
        assert "build" in service or service["user"] != "root"
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    assert set(re.findall(r"\$\{\w+_PASSWORD(..)", (ROOT / "compose.yaml").read_text())) == {":?"}
