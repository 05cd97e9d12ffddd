"""Which URLs and addresses Signoff may call. Nothing here touches the network."""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from django.utils.translation import gettext as _

_PORTS = {"http": 80, "https": 443}
_URL_LENGTH = 8000
_IPV6_UNICAST = ip_network("2000::/3")
# Tunnels and relays that lead to other addresses, and ranges that some Python releases take for public.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")]


class Target(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"


def parse(url: str) -> Target:
    """The one reading of a URL, by which it is both checked and called. Raises ValueError."""
    if len(url) > _URL_LENGTH:
        raise ValueError(_("A URL can have at most %d characters.") % _URL_LENGTH)
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        port = _PORTS[parts.scheme] if parts.port is None else parts.port
        path = quote((parts.path or "/") + (parts.query and f"?{parts.query}"), safe="%/?:@!$&'()*+,;=[]")
        valid = parts.scheme in _PORTS and port and url.isprintable() and host and not {*host} & {*" \\%/@"}
    except (ValueError, KeyError):
        valid = False
    if not valid:
        raise ValueError(_("Write a URL such as https://api.example.com/path."))
    if "@" in parts.netloc:
        raise ValueError(_("A URL cannot hold a username or password. Use a Connection."))
    return Target(parts.scheme, host, port, path)


def _plain(address: str) -> IPv4Address | IPv6Address:
    found = ip_address(address)
    return (isinstance(found, IPv6Address) and found.ipv4_mapped) or found


def is_public(address: str) -> bool:
    found = _plain(address)
    routed = found.version == 4 or found in _IPV6_UNICAST
    return routed and found.is_global and not found.is_multicast and not any(found in each for each in _SPECIAL)


def is_listed(target: Target, address: str, allowed: Collection[str]) -> bool:
    """Whether the operator allows the target by its name or `name:port`, or its address by itself or its network."""
    host = f"[{target.host}]" if ":" in target.host else target.host
    for entry in allowed:
        if entry.lower() in (host, f"{host}:{target.port}"):
            return True
        with suppress(ValueError):
            if _plain(address) in ip_network(entry, strict=False):
                return True
    return False


def may_call(target: Target, address: str, allowed: Collection[str]) -> bool:
    """`address` is one to which the target's host resolved."""
    return is_public(address) or is_listed(target, address, allowed)
