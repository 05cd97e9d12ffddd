import json
import os
from base64 import urlsafe_b64encode

import http_ece
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid

from notifications import push
from notifications.models import Device
from tests.notifications.steps import api
from workflows.jobs.models import Job
from workflows.jobs.runner import drain

KEY, AUTH = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
POINT = KEY.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
KEYS = {name: urlsafe_b64encode(raw).decode().rstrip("=") for name, raw in (("p256dh", POINT), ("auth", AUTH))}


@pytest.fixture
def device(office, client, receiver):
    client.force_login(office.manager)
    subscription = {"endpoint": receiver.url + "/push", "expirationTime": None, "keys": KEYS}
    assert api(client, "post", "push_devices", subscription).status_code == 204
    return subscription


def test_a_push_is_encrypted_for_the_device_until_it_is_gone(office, device, receiver):
    office.purchase()
    drain()
    (sent,) = receiver.calls
    message = json.loads(http_ece.decrypt(sent.body, private_key=KEY, auth_secret=AUTH))
    assert message["title"] == "Your approval is needed: Desk (Purchase approval)"
    assert Vapid.verify(sent.headers["Authorization"])
    assert sent.headers["Authorization"].endswith(f"k={push.public_key()}")
    receiver.replies.append((410,))
    office.purchase()
    drain()
    assert not Device.objects.exists()


def test_an_endpoint_obeys_the_address_rule(office, device, receiver, client, settings):
    assert api(client, "post", "push_devices", device | {"keys": KEYS | {"p256dh": "AAAA"}}).status_code == 400
    settings.SIGNOFF_WEBHOOK_ALLOWED_HOSTS = []
    assert "not a public address" in api(client, "post", "push_devices", device).json()["detail"]
    office.purchase()
    drain()
    assert (receiver.calls, Job.objects.count()) == ([], 0)
    api(client, "post", "push_device_removal", {"endpoint": device["endpoint"]})
    assert not Device.objects.exists()
