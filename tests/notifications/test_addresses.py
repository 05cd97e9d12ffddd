"""The address rule, as pure functions. Nothing here opens a connection or asks a resolver."""

import pytest

from notifications.webhooks import addresses

TARGET = addresses.parse("https://Hooks.Example.com:8443/in")


@pytest.mark.parametrize("address", ["8.8.8.8", "93.184.216.34", "2606:4700::1111", "::ffff:8.8.8.8"])
def test_public_addresses_may_be_called(address):
    assert addresses.may_call(TARGET, address, [])


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("192.0.0.9", "192.88.99.1", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1%1", "fec0::1", "fd00::1", "ff0e::1", "2001:db8::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001::a00:1"),
    ],
)
def test_others_may_not(address):
    assert not addresses.may_call(TARGET, address, [])


@pytest.mark.parametrize(
    ("entry", "allowed"),
    [
        *((entry, True) for entry in ("hooks.example.com", "HOOKS.example.com:8443", "10.1.2.3", "10.0.0.0/8")),
        *((entry, False) for entry in ("example.com", "hooks.example.com:443", "10.1.2.4", "fd00::/8", "*", "")),
    ],
)
def test_the_operator_allows_a_name_an_address_or_a_network(entry, allowed):
    assert addresses.may_call(TARGET, "10.1.2.3", [entry]) is allowed


def test_a_url_is_read_one_way():
    assert addresses.parse("https://bücher.example:443/a b/é?q=%20#x") == (
        "https",
        "xn--bcher-kva.example",
        443,
        "/a%20b/%C3%A9?q=%20",
    )
    assert addresses.parse("http://[::1]:81").origin == "http://[::1]:81"


@pytest.mark.parametrize(
    "url",
    [
        *("", "example.com", "file:///x", "ftp://example.com:21", "https://", "https://a:b@example.com"),
        *("https://a.example\\@b.example", "https://example.com:0", "https://example.com:99999", "https://[::1"),
        *("https://example.com/\r\nX: y", "https://example.com/\0", "https://example.com/\ud800", "https://a..b"),
        pytest.param("https://example.com/" + "x" * 8000, id="long"),
    ],
    ids=ascii,
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(ValueError, match="URL"):
        addresses.parse(url)
