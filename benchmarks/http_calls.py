"""Start and two approvals over HTTP with 8 clients, against an empty authenticated DRF view on the same `serve`."""

import http.client
import json
import re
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

CLIENTS = 8
Post = Callable[[str, str, dict[str, Any]], Any]


def serve_with_an_empty_view() -> None:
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
    call_command("serve", port=0)


@contextmanager
def server() -> Iterator[str]:
    """The host and port of `serve`, in a process of its own on the harness's database."""
    program = "from benchmarks.http_calls import serve_with_an_empty_view as serve; serve()"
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
    options = parser.parse_args()
    with harness.signoff(options) as office:
        from django.utils import timezone

        from workflows.directory import tokens
        from workflows.jobs.models import Job, Lane

        harness.publish_benchmark(office, 100_000)
        office.grant(office.alice, "start")
        people = "alice", "manager", "finance"
        secrets = {name: tokens.issue(getattr(office, name), office.company, "Benchmark")[1] for name in people}
        entities = count(1)

        def purchase(post: Post) -> None:
            body = {"workflow": "Benchmark", "entity_id": next(entities), "context": {"amount": 5000}}
            run = post("alice", "instances/start", body)
            for node in people[1:]:
                run = post(node, f"instances/{run['id']}/approve", {"node": node, "decision": "Approve"})
            assert run["status"] == "Completed"

        def settle() -> None:
            """So that one measurement's jobs do not slow the next."""
            deadline = time.monotonic() + 120
            while Job.objects.filter(run_at__lte=timezone.now(), died_at=None).exists() and time.monotonic() < deadline:
                time.sleep(0.2)

        with server() as host:
            rate(host, secrets, purchase, 1)
            settle()
            empty = rate(host, secrets, lambda post: post("alice", "empty", {}), options.seconds)
            print(f"{'empty authenticated DRF view':<36}{empty:6.0f} requests/s")
            for label, keys in (("start and approve", False), ("with Idempotency-Key", True)):
                real = rate(host, secrets, purchase, options.seconds, keys)
                print(f"{label:<36}{real:6.0f} requests/s  {real / empty:4.0%}", flush=True)
                settle()
            # What a web process does when the workers run elsewhere.
            Lane.objects.update_or_create(name="default", defaults={"paused": True})
            real = rate(host, secrets, purchase, options.seconds)
            print(f"{'with the worker paused':<36}{real:6.0f} requests/s  {real / empty:4.0%}")


if __name__ == "__main__":
    main()
