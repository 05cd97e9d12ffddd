"""From a call's commit to its event on a WebSocket, under `serve`, with other people's pages open.

The time runs from before the HTTP call, so it includes the call and is an upper bound.
"""

import http.client
import json
import random
import time
from contextlib import ExitStack
from typing import Any

from websockets.sync.client import connect

from benchmarks import harness
from benchmarks.http_calls import server


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument(
        "--bystanders", type=int, default=50, help="open sockets of people whom the calls do not concern"
    )
    options = parser.parse_args()
    with harness.signoff(options) as office, server("serve") as host, ExitStack() as stack:
        from workflows.directory import tokens

        def login(user: Any) -> dict[str, str]:
            return {"Authorization": f"Bearer {tokens.issue(user, office.company, 'Benchmark')[1]}"}

        def subscribe(user: Any) -> Any:
            socket = stack.enter_context(
                connect(f"ws://{host}/ws/workflow/", additional_headers=login(user), proxy=None)
            )
            socket.send(json.dumps({"subscribe": office.company.slug}))
            socket.recv(30)
            return socket

        for number in range(options.bystanders):
            subscribe(office.hire(f"bystander{number}"))
        manager, web = subscribe(office.manager), http.client.HTTPConnection(host)
        headers = login(office.alice) | {"Content-Type": "application/json"}
        body = json.dumps({"workflow": "PurchaseApproval", "context": harness.PURCHASE}).encode()
        waits = []
        for _ in range(options.calls + 1):
            time.sleep(random.uniform(0.05, 0.15))
            began = time.perf_counter()
            web.request("POST", "/api/v1/workflow/instances/start", body, headers)
            run = json.load(web.getresponse())["id"]
            while json.loads(manager.recv(30)).get("instance") != run:
                pass
            waits.append((time.perf_counter() - began) * 1000)
        harness.report(f"call to WebSocket event, {options.bystanders} other sockets", waits[1:])


if __name__ == "__main__":
    main()
