"""One HTTP request to an address that may be called, within limits of time and size.

It uses `http.client` on a socket of its own. So there are no redirects, proxies or decompression to turn off, the
address that was checked is the one that is called, and the time limit can cut a reply that drips.
"""

import re
import socket
import ssl
import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from email.utils import parsedate_to_datetime
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPMessage, IncompleteRead
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from notifications.webhooks import addresses
from notifications.webhooks.addresses import Target
from workflows import conf
from workflows.jobs.registry import Passing, Permanent

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = re.compile(r"host|content-length|transfer-encoding|connection|accept-encoding|webhook-.*", re.IGNORECASE)

_tls = cache(ssl.create_default_context)


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def may_pass(self) -> bool:
        """Whether a later try could fare better."""
        return self.status in (408, 425, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "").strip()
        try:
            if value.isdecimal():
                return float(value)
            return (parsedate_to_datetime(value) - timezone.now()).total_seconds()
        except (ValueError, TypeError, OverflowError):
            return None


def allowed_hosts() -> Collection[str]:
    return getattr(settings, "SIGNOFF_WEBHOOK_ALLOWED_HOSTS", ())


def check_header_name(name: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        raise ValueError(_("%r is not the name of a header.") % name[:80])
    if _OWN_HEADERS.fullmatch(name):
        raise ValueError(_("Signoff sets the header %s itself.") % name)


def check_url(url: str) -> Target:
    """For a URL that is about to be stored: refuses what can be told without a look-up. Raises ValueError."""
    target = addresses.parse(url)
    if not addresses.is_listed(target, target.host, allowed_hosts()):
        try:
            public = addresses.is_public(target.host)
        except ValueError:
            public = target.host != "localhost"
        if not public:
            raise ValueError(_not_public(target))
        if target.scheme != "https":
            raise ValueError(_("Use https. Plain http is only for hosts in SIGNOFF_WEBHOOK_ALLOWED_HOSTS."))
    return target


def request(method: str, target: Target, headers: Mapping[str, str], body: bytes) -> Reply:
    """Raises Passing or Permanent, with a message that quotes nothing that was sent or received."""
    seconds = conf.limits().webhook_seconds
    deadline = time.monotonic() + seconds
    try:
        with ExitStack() as stack:
            channel = _connect(target, deadline, stack)
            reply = _exchange(channel, method, target, headers, body, stack)
    except (OSError, HTTPException, ValueError) as error:
        cause = (isinstance(error, OSError) and error.strerror) or type(error).__name__
    else:
        cause = ""
    # Also after a success: a reply that ends with its connection looks whole when the time limit cuts it.
    if time.monotonic() >= deadline:
        message = _("%(host)s did not answer within the limit of %(seconds)g seconds.")
        raise Passing(message % {"host": target.authority, "seconds": seconds})
    if cause:
        raise Passing(_("The call to %(host)s failed: %(cause)s") % {"host": target.authority, "cause": cause})
    return reply


def _not_public(target: Target) -> str:
    return _("%s is not a public address. An operator can allow it in SIGNOFF_WEBHOOK_ALLOWED_HOSTS.") % target.host


def _resolve(target: Target, seconds: float) -> list[str]:
    # The resolver has no time limit of its own.
    pool = ThreadPoolExecutor(1, "signoff-resolver")
    answer = pool.submit(socket.getaddrinfo, target.host, target.port, type=socket.SOCK_STREAM)
    pool.shutdown(wait=False)
    found = (str(address[0]) for *_kind, address in answer.result(seconds))
    if permitted := [address for address in found if addresses.may_call(target, address, allowed_hosts())]:
        return permitted
    raise Permanent(_not_public(target))


def _connect(target: Target, deadline: float, stack: ExitStack) -> socket.socket:
    waiting = _resolve(target, deadline - time.monotonic())
    while True:
        share = max(deadline - time.monotonic(), 0) / len(waiting)
        try:
            channel = stack.enter_context(socket.create_connection((waiting.pop(0), target.port), share))
            break
        except OSError:
            if not waiting:
                raise
    channel.settimeout(None)
    # TLS takes the socket over, so the timer needs its own handle.
    timer = threading.Timer(deadline - time.monotonic(), _cut, [stack.enter_context(channel.dup())])
    timer.daemon = True
    timer.start()
    stack.callback(timer.join)
    stack.callback(timer.cancel)
    if target.scheme == "https":
        return stack.enter_context(_tls().wrap_socket(channel, server_hostname=target.host))
    return channel


def _cut(channel: socket.socket) -> None:
    with suppress(OSError):
        channel.shutdown(socket.SHUT_RDWR)


def _exchange(
    channel: socket.socket, method: str, target: Target, headers: Mapping[str, str], body: bytes, stack: ExitStack
) -> Reply:
    connection = HTTPConnection(target.host, target.port)
    connection.sock = channel
    sent = {"user-agent": "Signoff", **headers, "host": target.authority, "connection": "close"}
    connection.request(method, target.path, body or None, {name: value.encode() for name, value in sent.items()})
    response = stack.enter_context(connection.getresponse())
    most = conf.limits().webhook_reply_bytes
    received = bytearray()
    while chunk := response.read1(65536):
        received += chunk
        if len(received) > most:
            raise Permanent(_("The reply is over the limit of %d bytes.") % most)
    if response.length:
        raise IncompleteRead(b"")
    return Reply(response.status, response.headers, bytes(received))
