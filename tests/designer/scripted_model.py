"""An OpenAI-compatible endpoint that gives prepared answers, and keeps what it was sent."""

import json
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from tests.support import xml

PURCHASE = xml.example("purchase.xml")
WITH_LEGAL = (
    PURCHASE.replace('From="finance" To="tell"', 'From="finance" To="legal"')
    .replace("</Nodes>", xml.approval("legal", xml.role("Legal")).replace("Key=", 'Label="Legal" Key=') + "</Nodes>")
    .replace(
        "</Transitions>",
        xml.edge("legal", "tell", "Approve") + xml.edge("legal", "rejected", "Reject") + "</Transitions>",
    )
)


def raw(body, status=200, **headers):
    def answer(handler):
        handler.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    return answer


def says(text, finish="stop", **more):
    return raw({"choices": [{"finish_reason": finish, "message": {"role": "assistant", "content": text, **more}}]})


def calls(name, arguments=None, **given):
    function = {"name": f"workflow_{name}", "arguments": arguments or json.dumps(given)}
    return says(None, "tool_calls", tool_calls=[{"id": "call", "type": "function", "function": function}])


def proposes(source, summary="Here it is."):
    return calls("apply_change", xml=source, summary=summary)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"headers": self.headers, "path": self.path})
        with suppress(ConnectionError):
            self.server.answers.popleft()(self)

    def log_message(self, *args):
        pass


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers, self.requests, self.closing = deque(), [], Event()
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *args):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def will(self, *answers):
        self.answers.extend(answers)

    def told(self, request=-1):
        """The result of the tool that it had called before that request."""
        return json.loads(self.requests[request]["messages"][-1]["content"])

    def offered(self):
        return [tool["function"]["name"].removeprefix("workflow_") for tool in self.requests[-1]["tools"]]
