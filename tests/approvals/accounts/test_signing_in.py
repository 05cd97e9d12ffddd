import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.http import HttpResponse
from django.test import Client, RequestFactory

from approvals.accounts.sessions import forget_expired
from config.server import security
from tests.approvals.accounts.conftest import PASSWORD, browse, give_password, signed_in_as


def attempt(password, path="/sign-in", address="127.0.0.2", username="alice", **headers):
    client = Client(REMOTE_ADDR=address, headers=headers)
    return client.post(path, {"username": username, "password": password}).status_code


def test_signing_in_leads_to_the_page_asked_for_and_never_off_the_site(office):
    give_password(office.alice)
    tab = browse("/requests").press("Sign in", username="alice", password="wrong")
    assert "do not match" in tab.text
    assert tab.press("Sign in", password=PASSWORD).url == "/requests"
    tab.client.post("/sign-out")
    assert signed_in_as(tab.client) is None
    assert (
        browse("/sign-in?next=https://elsewhere.example/").press("Sign in", username="alice", password=PASSWORD).url
        == "/"
    )


def test_five_wrong_passwords_lock_one_name_at_one_address_for_a_while(office, wait):
    give_password(office.alice), give_password(office.manager)
    doors = ["/sign-in", "/admin/login/"] * 2
    # A header that the caller writes is no new address.
    assert [attempt("guess", door, x_forwarded_for=f"127.0.1.{n}") for n, door in enumerate(doors)] == [200] * 4
    assert [attempt("guess"), attempt(PASSWORD), attempt(PASSWORD, "/admin/login/")] == [429] * 3
    assert attempt(PASSWORD, address="127.0.0.3") == attempt(PASSWORD, username="manager") == 302
    wait(minutes=10)
    assert attempt("guess") == 429
    wait(minutes=6)
    assert attempt(PASSWORD) == 302


def test_odd_names_and_unknown_ones_are_refused_alike(office):
    assert {attempt("guess", username=name) for name in ("nobody", "a\0b", "x" * 5000, "")} == {200}
    assert [attempt("guess", username="nobody") for _ in range(4)][-1] == 429


@pytest.mark.parametrize(
    ("given", "counted"),
    [("192.0.2.7", "192.0.2.7"), ("::ffff:192.0.2.7", "192.0.2.7"), ("2001:db8::1:2", "2001:db8::"), ("x", "0.0.0.0")],
)
def test_the_address_that_counts(given, counted):
    assert security.client_address(RequestFactory().get("/", REMOTE_ADDR=given)) == counted


def test_changing_the_password_signs_other_devices_out(office, visit):
    elsewhere = visit(give_password(office.alice))
    tab = visit(office.alice, "account_password")
    weak = tab.press("Change the password", old_password=PASSWORD, new_password1="short", new_password2="short")
    assert "at least 12 characters" in weak.text
    new = dict.fromkeys(("new_password1", "new_password2"), "quite another animal")
    assert "is changed" in tab.press("Change the password", old_password=PASSWORD, **new).text
    assert (signed_in_as(tab.client), signed_in_as(elsewhere.client)) == ("alice", None)
    assert Client().login(username="alice", password="quite another animal")


def test_guessing_from_an_open_session_is_throttled_and_no_password_is_kept(office):
    tab = browse("/admin/password_change/", give_password(office.alice))
    typed = {"old_password": "secret-old", "new_password1": "secret-new-one", "new_password2": "secret-new-one"}
    tabs = [tab.press("Change the password", **typed) for _ in range(5)]
    assert [each.status for each in tabs] == [400, 400, 400, 400, 429]
    assert "15 minutes" in tabs[-1].text
    assert "secret-" not in AccessAttempt.objects.get().post_data


def test_an_empty_install_says_how_to_begin(db):
    assert "createsuperuser" in browse("/").text


def test_expired_sessions_are_forgotten(office, visit, wait):
    visit(office.alice)
    wait(days=15)
    visit(office.manager)
    forget_expired()
    assert Session.objects.count() == 1


def test_pages_have_a_strict_policy(office, client):
    for path in ("/sign-in", "/admin/login/", "/no-such-page", "/api/v1/workflow/docs"):
        policy = client.get(path)["Content-Security-Policy"]
        assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "nonce" not in policy


def test_a_nonce_that_a_page_reads_is_in_its_policy(rf):
    answer = security.middleware(lambda request: HttpResponse(f"{request.csp_nonce}"))
    first, second = answer(rf.get("/")), answer(rf.get("/"))
    assert first["Content-Security-Policy"].endswith(f"style-src 'self' 'nonce-{first.text}'")
    assert first.text != second.text
