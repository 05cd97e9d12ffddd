"""Django reads a request without Content-Length as empty, so a chunked body is collected and given one."""

from typing import Any

from workflows.conf import limits
from workflows.core import jsontext
from workflows.core.limits import MIB
from workflows.jobs.broadcast import Application


def with_content_length(application: Application) -> Application:
    async def collect(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await application(scope, receive, send)
        headers = [header for header in scope["headers"] if header[0] != b"transfer-encoding"]
        if len(headers) == len(scope["headers"]):
            return await application(scope, receive, send)
        body, more, most = bytearray(), True, limits().upload_bytes + MIB  # An upload and the rest of its form.
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            if len(body) > most:
                return await _refuse(send, most)
            more = message.get("more_body", False)
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Any:
            return unread.pop() if unread else await receive()

        headers.append((b"content-length", b"%d" % len(body)))
        return await application({**scope, "headers": headers}, replay, send)

    return collect


async def _refuse(send: Any, most: int) -> None:
    detail = f"The request body is over the limit of {most:,} bytes."
    problem = {"title": "Content Too Large", "status": 413, "code": "too_large", "detail": detail}
    headers = [(b"content-type", b"application/problem+json")]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": jsontext.encode(problem)})
