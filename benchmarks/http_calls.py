"""Start and two approvals over HTTP with 8 clients, against an empty authenticated DRF view on the same server."""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from typing import Any

from benchmarks import harness
from tests.support.programs import free_port, running
from tests.support.servers import redis_server

CLIENTS = 8
Post = Callable[[str, str, dict[str, Any]], Any]


def serve_with_an_empty_view(command: str) -> None:
    import django

    django.setup()
    from django.core.management import call_command
    from django.urls import path
    from rest_framework.permissions import IsAuthenticated
    from rest_framework.response import Response
    from rest_framework.views import APIView

    from config.urls import urlpatterns
    from workflows.api.login import BearerAuthentication

    class Empty(APIView):
        authentication_classes = (BearerAuthentication,)
        permission_classes = (IsAuthenticated,)

        def post(self, request: Any) -> Response:
            return Response({})

    urlpatterns.insert(0, path("api/v1/workflow/empty", Empty.as_view()))
    call_command(command, port=0)


@contextmanager
def server(command: str) -> Iterator[str]:
    """The host and port of `serve` or `web`, in a process of its own on the harness's database."""
    program = f"from benchmarks.http_calls import serve_with_an_empty_view as serve; serve({command!r})"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield next(found[1] for line in process.stdout if (found := re.search(r"listening on http://(\S+)", line)))
        finally:
            process.terminate()
            process.communicate()


def rate(host: str, secrets: dict[str, str], flow: Callable[[Post], None], seconds: float, keys: bool = False) -> float:
    """Requests a second."""

    def client(_number: int) -> int:
        calls = 0

        def post(user: str, route: str, body: dict[str, Any]) -> Any:
            nonlocal calls
            headers = {"Authorization": f"Bearer {secrets[user]}", "Content-Type": "application/json"}
            headers |= {"Idempotency-Key": str(uuid.uuid4())} if keys else {}
            connection.request("POST", f"/api/v1/workflow/{route}", json.dumps(body).encode(), headers)
            answer = connection.getresponse()
            text = answer.read()
            assert answer.status < 300, text
            calls += 1
            return json.loads(text)

        with closing(http.client.HTTPConnection(host)) as connection:
            while time.perf_counter() < began + seconds:
                flow(post)
        return calls

    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        return sum(pool.map(client, range(CLIENTS))) / (time.perf_counter() - began)


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="of each measurement")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with harness.signoff(options) as office:
        from django.utils import timezone

        from workflows.directory import tokens
        from workflows.jobs.models import Job

        harness.publish_benchmark(office, 100_000)
        office.grant(office.alice, "start")
        people = "alice", "manager", "finance"
        secrets = {name: tokens.issue(getattr(office, name), office.company, "Benchmark")[1] for name in people}
        entities, patience = count(1), 120

        def purchase(post: Post) -> None:
            body = {"workflow": "Benchmark", "entity_id": next(entities), "context": {"amount": 5000}}
            run = post("alice", "instances/start", body)
            for node in people[1:]:
                run = post(node, f"instances/{run['id']}/approve", {"node": node, "decision": "Approve"})
            assert run["status"] == "Completed"

        def waiting() -> Any:
            return Job.objects.filter(run_at__lte=timezone.now(), died_at=None)

        def settle() -> None:
            """So that one measurement's jobs do not slow the next."""
            deadline = time.monotonic() + patience
            while waiting().exists() and time.monotonic() < deadline:
                time.sleep(0.2)

        def compare(label: str, host: str, keys: bool = False) -> None:
            rate(host, secrets, purchase, 2)
            rounds = []
            for _ in range(options.rounds):
                settle()
                empty = rate(host, secrets, lambda post: post("alice", "empty", {}), options.seconds / 3)
                real = rate(host, secrets, purchase, options.seconds, keys)
                rounds.append((empty, real, real / empty, waiting().count()))
            empty, real, share, left = map(statistics.median, zip(*rounds, strict=True))
            print(f"{label:<36}{real:5.0f} requests/s, {share:4.0%} of {empty:4.0f}; {left:.0f} jobs left", flush=True)

        with server("serve") as host:
            compare("serve", host)
            compare("serve, with Idempotency-Key", host, keys=True)
        if options.database == "postgresql":
            with redis_server(free_port()) as url:
                os.environ.update(REDIS_URL=url, SIGNOFF_URL="http://127.0.0.1")
                celery = [sys.executable, "-m", "celery", "-A", "config", "--quiet"]
                with server("web") as host:
                    with running([*celery, "worker"]), running([*celery, "beat"]):
                        compare("web, beside its worker", host)
                    patience = 0
                    compare("web, with no worker on its cores", host)


if __name__ == "__main__":
    main()
