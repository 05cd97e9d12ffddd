"""Sending one entry of the table as each kind of user, and judging the answers."""

import io
import zipfile
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from django.contrib.messages import get_messages
from django.core.files.base import ContentFile
from django.db import connection, transaction
from django.urls import resolve

# In what all of Acme may know, and in what only some there may. The tag shows where text does not stay text.
NAME, SECRET = "zebra<kbd x>", "okapi<kbd x>"

OUTSIDERS = {
    "nobody",  # Signed out.
    "rival",  # Staff of Globex, with every permission.
    "token",  # The superuser's token, confined to Globex.
}
BYSTANDERS = {
    "stranger",  # Of Acme, with no part in the request.
    "guest",  # Staff of both companies, with every permission by a role in Globex.
}
KINDS = OUTSIDERS | BYSTANDERS | {"requester", "approver", "auditor", "manager", "staff", "root"}


@dataclass
class Call:
    """`who` gets the `status` or, if the call `writes`, changes the database. Nobody else does."""

    method: str
    path: str
    who: set[str]
    data: dict[str, Any] = field(default_factory=dict)
    writes: bool = False
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # Those who may be told a name from Acme, since the call itself holds one.
    told: set[str] = field(default_factory=set)

    @cached_property
    def match(self):
        return resolve(urlsplit(self.path).path)

    @property
    def is_api(self):
        return hasattr(self.match.func, "cls")

    def __str__(self):
        return f"{self.method.upper()} {self.path} {self.data.get('action', '')}"


def _rows():
    """All but sessions, and the record of attempts to sign in."""
    tables = [name for name in connection.introspection.table_names() if not name.startswith(("django_sess", "axes"))]
    return {table: connection.connection.execute(f'SELECT * FROM "{table}"').fetchall() for table in tables}


def _text(response):
    body = response.getvalue()
    if body.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            body = b"".join(map(archive.read, archive.namelist()))
    return body.decode(errors="replace")


class Walker:
    def __init__(self, clients):
        self.clients, self.rows, self.faults = clients, _rows(), []

    def send(self, kind, call):
        """The answer, its text and the tables that it changed. Then all is as it was."""
        client, options = self.clients[kind], {"headers": call.headers}
        method, path, data = call.method, call.path, call.data
        files = {name: ContentFile(value, "file.csv") for name, value in data.items() if isinstance(value, bytes)}
        if call.is_api and method != "get" and not files:
            options["content_type"] = "application/json"
        cookies, count = deepcopy(client.cookies), connection.connection.total_changes
        with transaction.atomic():
            response = getattr(client, method)(path, data | files, **options)
            text = _text(response)
            after = self.rows if connection.connection.total_changes == count else _rows()
            transaction.set_rollback(True)
        client.cookies = cookies
        if response.status_code >= 500:
            self.faults.append(f"{method} {path} as {kind}: fails with {response.exc_info and response.exc_info[1]!r}")
        return response, text, [table for table, rows in after.items() if rows != self.rows[table]]

    def walk(self, call):
        for kind in self.clients:
            self.faults += [f"{call} as {kind}: {fault}" for fault in self._judge(call, kind)]
        if call.writes and call.who and (changed := self.send(max(call.who), replace(call, method="get"))[2]):
            self.faults.append(f"{call}: as a GET it changes {changed}")

    def _judge(self, call, kind):
        response, text, changed = self.send(kind, call)
        answered = response.status_code == call.status and "?next=" not in response.get("Location", "")
        if (bool(changed) if call.writes else answered) != (kind in call.who):
            yield f"{'is kept out' if kind in call.who else 'gets in'} ({response.status_code})"
        if changed and not call.writes:
            yield f"changes {changed}"
        if "<kbd x>" in text and response.get("Content-Type", "").startswith("text/html"):
            yield "text has become markup"
        shown = " ".join([text, *response.headers.values(), *map(str, get_messages(response.wsgi_request))]).lower()
        hidden = ["okapi"] * (kind in OUTSIDERS | BYSTANDERS) + ["zebra"] * (kind in OUTSIDERS - call.told)
        yield from (f"is shown {shown[max(at - 60, 0) : at + 40]!r}" for at in map(shown.find, hidden) if at >= 0)
