"""Log lines, plain or as JSON. Each names the request that it belongs to. Django reads this before it has apps."""

import json
import logging
import re
from contextvars import ContextVar
from datetime import UTC, datetime

# Each request runs in a context of its own, so nothing has to be reset.
request_id: ContextVar[str] = ContextVar("signoff_request_id", default="")

# Signed links and invitations carry their secret in the query string, and Django quotes a Referer that it refuses.
_QUERY = re.compile(r"\?[\w.%-]+=[^\s'\"]*")


def _without_queries(text: str) -> str:
    return _QUERY.sub("?[removed]", text)


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s%(place)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record.place = f" [{key}]" if (key := request_id.get()) else ""
        return _without_queries(super().format(record))


class Json(logging.Formatter):
    """A record's `facts`, a dict, become keys of its line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _without_queries(record.getMessage()),
            "request_id": request_id.get(),
            "exception": record.exc_info and _without_queries(self.formatException(record.exc_info)),
            **getattr(record, "facts", {}),
        }
        return json.dumps({name: value for name, value in line.items() if value not in (None, "")})
