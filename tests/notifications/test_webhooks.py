import json
import ssl
import threading
import time
from base64 import b64encode
from datetime import timedelta
from decimal import Decimal
from urllib.parse import parse_qs, quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db import connection
from django.utils import timezone
from django.utils.http import http_date
from standardwebhooks import Webhook

from notifications.mail import outbox
from notifications.models import Connection, Mail, Notification, SigningKey, WebhookCall
from notifications.sealing import seal, unseal
from notifications.webhooks import addresses, client
from tests.notifications.steps import action, addressed, now, recorded, run
from tests.support import xml
from tests.support.world import refused
from workflows import engine
from workflows.audit.models import Entry
from workflows.jobs.models import Job, Lane
from workflows.jobs.registry import Passing, Permanent
from workflows.jobs.runner import drain

SECRET = 'hunter2/"é+x'


def hook(url, *headers, **parts):
    return action("Webhook", *(xml.element("Header", value, Name=name) for name, value in headers), Url=url, **parts)


def call(url):
    return client.request("POST", addresses.parse(url), {}, b"")


def connect(office, origin, **fields):
    return Connection.objects.create(
        company=office.company, name="ERP", origin=origin, sealed_secret=seal(SECRET), **fields
    )


def test_a_call_is_signed_and_its_reply_saved_with_exact_decimals(office, receiver):
    receiver.replies.append((201, '{"id": 7, "total": 12345678901234567890.10}'))
    step = hook(
        receiver.url + "/a/{{name}}", ("X-Who", "{{name}}"), Body='{"name": "{{name}}", "n": {{n}}}', save_as="got"
    )
    done = run(office, step, {"name": 'Zoë/"?\nx', "n": Decimal("0.10")})
    (sent,) = receiver.calls
    assert (sent.method, sent.path) == ("POST", "/a/Zo%C3%AB%2F%22%3F%0Ax")
    assert sent.headers["X-Who"].encode("latin-1").decode() == 'Zoë/"? x'
    assert sent.body.endswith(b'"n": 0.10}')
    assert Webhook(unseal(SigningKey.objects.get().sealed_key)).verify(sent.body, sent.headers)["name"] == 'Zoë/"?\nx'
    assert (done.status, done.context["got"]) == ("Completed", {"id": 7, "total": Decimal("12345678901234567890.10")})
    row = WebhookCall.objects.get()
    assert (str(row.pk), str(row.instance_id), row.status) == (sent.headers["webhook-id"], done.id, "sent")


def test_a_form_body_is_escaped_as_a_form(office, receiver):
    form = ("Content-Type", "application/x-www-form-urlencoded")
    run(office, hook(receiver.url, form, Method="put", Body="a={{a}}&b=1"), {"a": "x&b=2"})
    assert (receiver.calls[0].method, parse_qs(receiver.calls[0].body)) == ("PUT", {b"a": [b"x&b=2"], b"b": [b"1"]})


def test_tries_wait_for_retry_after_and_keep_their_id(office, receiver, later):
    in_half_an_hour = http_date((timezone.now() + timedelta(minutes=30)).timestamp())
    receiver.replies += [(429, "", {"Retry-After": "600"}), (503, "", {"Retry-After": in_half_an_hour})]
    done = run(office, hook(receiver.url))
    for minutes, calls in ((9, 1), (2, 2), (18, 2), (2, 3)):
        later(minutes=minutes)
        assert len(receiver.calls) == calls
    assert len({sent.headers[name] for sent in receiver.calls for name in ("webhook-id", "Idempotency-Key")}) == 1
    assert (now(done).status, WebhookCall.objects.get().tries) == ("Completed", 3)


def test_what_cannot_get_better_fails_the_request_at_once(office, receiver):
    for reply, words in [
        ((404, "No such account"), "404. No such account"),
        ((307, "", {"Location": receiver.url + "/elsewhere"}), "Redirects are not followed"),
        ((200, "[" * 100_000), "not valid JSON"),
        ((200, json.dumps("x" * 300_000)), "limit"),
    ]:
        receiver.replies.append(reply)
        done = run(office, hook(receiver.url, save_as="got"))
        assert done.status == "Failed"
        assert words in recorded(done, "failed")[0]["error"]
    assert [sent.path for sent in receiver.calls] == ["/"] * 4


def test_loopback_is_refused_unless_the_operator_allows_it(office, receiver, settings):
    settings.SIGNOFF_WEBHOOK_ALLOWED_HOSTS = []
    for host in ("127.0.0.1", "localhost", "2130706433"):
        with pytest.raises(Permanent, match="SIGNOFF_WEBHOOK_ALLOWED_HOSTS"):
            call(f"http://{host}:{receiver.server_port}")
    assert (run(office, hook(receiver.url)).status, receiver.calls) == ("Failed", [])


def test_a_proxy_in_the_environment_is_not_used(receiver, monkeypatch):
    monkeypatch.setenv("http_proxy", receiver.url)
    monkeypatch.setenv("no_proxy", "")
    call(receiver.url + "/direct")
    assert receiver.calls[0].path == "/direct"


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_reply_that_drips_is_cut_at_the_time_limit(receiver, settings, start):
    def drip(handler):
        handler.wfile.write(start)
        for _ in range(500):
            handler.wfile.write(b"x")
            time.sleep(0.02)

    settings.SIGNOFF_LIMITS = {"webhook_seconds": 0.2}
    receiver.replies.append(drip)
    with pytest.raises(Passing, match=r"limit of 0\.2 seconds"):
        call(receiver.url)


def test_a_reply_that_is_too_long_or_cut_short_is_no_success(receiver, settings):
    settings.SIGNOFF_LIMITS = {"webhook_reply_bytes": 10}
    receiver.replies += [(200, "x" * 10), (200, "x" * 11), (200, "1", {"Content-Length": 4})]
    assert call(receiver.url).body == b"x" * 10
    with pytest.raises(Permanent, match="limit of 10 bytes"):
        call(receiver.url)
    with pytest.raises(Passing, match="IncompleteRead"):
        call(receiver.url)


def test_the_certificate_is_held_against_the_name_and_not_the_pinned_address(receiver, settings, tmp_path, monkeypatch):
    key, name, day = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=test"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, timezone.now() - day, timezone.now() + day)
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False).sign(key, None)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (bundle := tmp_path / "test.pem").write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(bundle)
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    settings.SIGNOFF_WEBHOOK_ALLOWED_HOSTS = ["127.0.0.1"]
    with pytest.raises(Passing, match="certificate"):
        call(f"https://localhost:{receiver.server_port}")
    monkeypatch.setattr(client, "_tls", lambda: ssl.create_default_context(cafile=bundle))
    assert call(f"https://localhost:{receiver.server_port}").ok
    with pytest.raises(Passing, match="certificate"):
        call(f"https://127.0.0.1:{receiver.server_port}")


def test_a_secret_is_sent_but_never_stored_even_when_the_reply_echoes_it(office, receiver, later, caplog):
    connect(office, receiver.url, login="basic", username="bot")
    pair = b64encode(f"bot:{SECRET}".encode()).decode()
    echo = {SECRET: [f"Basic {pair}", quote(SECRET, safe=""), json.dumps({"inner": SECRET})]}
    receiver.replies += [
        (500, "x" * 995 + SECRET),
        (500, json.dumps(echo)),
        (500, "hunter2/\0" + SECRET[8:]),
        lambda handler: handler.wfile.write(f"{SECRET}\r\n".encode()),
        (200, json.dumps(echo)),
    ]
    done = run(office, hook(receiver.url, ("Authorization", "mine"), Connection="erp", save_as="got"))
    stored = ""
    for _ in range(4):
        stored += str([list(model.objects.values()) for model in (Job, Lane, WebhookCall)])
        later(minutes=5)
    assert receiver.calls[0].headers.get_all("Authorization") == [f"Basic {pair}"]
    assert now(done).context["got"] == {"[secret]": ["Basic [secret]=", "[secret]", '{"inner": "[secret]"}']}
    stored += str([list(model.objects.values()) for model in (Entry, Connection, Mail, Notification)]) + caplog.text
    assert "hunte" not in stored
    assert pair[:16] not in stored


def test_a_connection_goes_only_to_its_own_host_and_company(office, rival, receiver):
    connect(rival, receiver.url)
    assert (
        "no Connection named 'ERP'" in recorded(run(office, hook(receiver.url, Connection="ERP")), "failed")[0]["error"]
    )
    connect(office, "https://erp.example")
    assert (
        "is for https://erp.example"
        in recorded(run(office, hook(receiver.url, Connection="ERP")), "failed")[0]["error"]
    )
    assert receiver.calls == []


def test_secrets_survive_a_new_secret_key_only_with_the_old_as_a_fallback(settings):
    sealed, old = seal(SECRET), settings.SECRET_KEY
    settings.SECRET_KEY = "another"
    with pytest.raises(Permanent, match="SECRET_KEY has changed"):
        unseal(sealed)
    settings.SECRET_KEY_FALLBACKS = [old]
    assert unseal(sealed) == SECRET


def test_mistakes_are_refused_at_publish(office):
    for step, words in [
        (hook("https://a.example", Method="TRACE"), "must be one of"),
        (hook("https://{{host}}/x"), "scheme, host or port"),
        (hook("https://me:pw@a.example/{{id}}"), "Use a Connection"),
        (hook("https://a.example", ("Host", "b.example")), "sets the header Host"),
    ]:
        with refused("invalid_definition") as caught:
            office.publish(xml.chain(step))
        assert words in str(caught.value.extra) + caught.value.detail


def test_a_cancel_undoes_the_call_with_its_saved_reply(office, receiver):
    office.hire("frank", "Facilities")
    office.publish(xml.example("onboarding.xml").replace("https://it.example.com", receiver.url))
    receiver.replies.append((201, '{"id": 7}'))
    employee = {"name": "Bo", "type": "Staff", "department": "Sales", "hireDate": "2020-01-01"}
    (started,) = engine.emit(
        "EmployeeOnboarding", data={"employee": employee}, company=office.company, user=engine.SYSTEM
    )
    drain()
    engine.cancel(started.id, user=office.admin)
    drain()
    assert [(sent.method, sent.path) for sent in receiver.calls] == [("POST", "/accounts"), ("DELETE", "/accounts/7")]
    assert WebhookCall.objects.filter(status="sent").count() == 2


def test_mail_and_the_engine_go_on_while_a_webhook_waits(transactional_db, office, receiver, smtp_server, wait_until):
    release = threading.Event()
    receiver.replies.append(lambda handler: (release.wait(30), handler.reply(200)))
    started = office.start(xml.chain(hook(receiver.url)))
    worker = threading.Thread(target=lambda: (drain("webhooks"), connection.close()))
    worker.start()
    wait_until(lambda: receiver.calls)
    outbox.send_to(office.alice, "Hello", "Text")
    drain()
    assert (addressed(smtp_server), engine.cancel(started.id, user=office.alice).status) == (["alice"], "Cancelled")
    release.set()
    worker.join()
