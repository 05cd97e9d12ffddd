import pytest
import requests
from django.contrib.auth import get_user_model
from django.test import Client

from approvals.accounts import identities
from tests.approvals.accounts.conftest import browse, signed_in_as
from tests.support.world import refused

ALICE = {"sub": "a-1", "email": "Alice@Example.com", "email_verified": True}


def way_back(client, wanted=""):
    return requests.get(client.get("/sso", {"next": wanted}).url, allow_redirects=False).headers["Location"]


@pytest.fixture
def arrive(sso, office):
    """Who gets in with these claims or, if nobody, the reason."""

    def with_(claims, wanted=""):
        sso.claims, client = claims, Client()
        tab = browse(way_back(client, wanted), client=client)
        with_.url = tab.url
        return signed_in_as(client) or tab.of("//div[@role='alert']")

    return with_


def test_it_is_off_by_default(office, client):
    assert "single sign-on" not in browse("/sign-in").text
    assert client.get("/sso").status_code == client.get("/sso/return").status_code == 404


def test_an_account_is_matched_by_address_once_and_then_by_subject(office, arrive):
    assert (arrive(ALICE, "/requests"), arrive.url) == ("alice", "/requests")
    assert (arrive(ALICE | {"email": "manager@example.com"}, "//elsewhere.example"), arrive.url) == ("alice", "/")
    assert "belongs to someone else" in arrive(ALICE | {"sub": "successor"})
    with refused("forbidden"):
        identities.unlink(office.alice, by=office.manager)
    identities.unlink(office.alice, by=office.hire("root", is_superuser=True))
    assert arrive(ALICE | {"sub": "successor"}) == "alice"


def test_a_corrected_address_shuts_the_old_identity_out(office, arrive):
    assert arrive(ALICE) == "alice"
    get_user_model().objects.filter(username="alice").update(email="real@example.com")
    assert "No account" in arrive(ALICE)
    assert arrive(ALICE | {"sub": "a-2", "email": "real@example.com"}) == "alice"


def test_a_doubtful_match_lets_nobody_in_and_makes_no_account(office, rival, arrive):
    rival.hire("twin", email="MANAGER@example.com")
    office.hire("gone", is_active=False)
    count = get_user_model().objects.count()
    for claims, reason in (
        ({"email_verified": False}, "verified"),
        ({"email_verified": "false"}, "verified"),
        ({"email": ["alice@example.com"]}, "verified"),
        ({"email": ""}, "verified"),
        ({"sub": "a\0"}, "who you are"),
        ({"email": "manager@example.com"}, "Several accounts"),
        ({"email": "gone@example.com"}, "not active"),
        ({"email": "stranger@example.com"}, "No account"),
    ):
        assert reason in arrive(ALICE | claims)
    assert get_user_model().objects.count() == count


def test_a_shared_address_is_explained_and_works_once_one_account_is_left(office, rival, arrive, caplog):
    twin = rival.hire("twin", email="alice@example.com")
    told = arrive(ALICE)
    assert "The others need another address, or must be deactivated. Ask an administrator" in told
    assert "twin" not in told
    assert "['alice', 'twin'] share an address" in caplog.text

    twin.is_active = False
    twin.save()
    assert arrive(ALICE) == "alice"
    rival.hire("latecomer", email="alice@example.com")
    assert arrive(ALICE) == "alice"


def test_a_token_that_is_not_for_this_sign_in_is_refused(arrive, sso):
    for wrong in ({"aud": "other"}, {"aud": "other", "azp": "signoff"}, {"iss": "other"}, {"nonce": "old"}, {"exp": 1}):
        assert "did not work" in arrive(ALICE | wrong)
    sso.signer = "forger"
    assert "did not work" in arrive(ALICE)


def test_the_way_back_works_only_in_the_browser_that_set_out(office, sso):
    sso.claims, own = ALICE, Client()
    back = way_back(own)
    for url in (back, "/sso/return", "/sso/return?error=access_denied"):
        assert "did not work" in browse(url).text
    assert signed_in_as(browse(back, client=own).client) == "alice"


def test_a_provider_that_is_down_gives_a_message(office, sso):
    sso.shutdown(), sso.server_close()
    assert "did not work" in browse("/sso").text


def test_an_address_may_come_from_userinfo_if_that_is_about_the_same_subject(arrive, sso):
    sso.userinfo = ALICE
    assert "did not work" in arrive({"sub": "b-2"})
    assert arrive({"sub": "a-1"}) == "alice"


def test_the_operator_can_trust_addresses_and_have_accounts_made(office, rival, arrive, settings):
    new = {"sub": "n-1", "email": "New@example.com", "given_name": "Nia"}
    settings.SIGNOFF_OIDC |= {"new_accounts_in": "globex"}
    assert "verified" in arrive(new)
    settings.SIGNOFF_OIDC |= {"trust_email": True}
    assert "verified" in arrive(new | {"email_verified": False})
    assert arrive(new) == "new@example.com"
    user = get_user_model().objects.get(first_name="Nia")
    assert user.signoff_memberships.get().company == rival.company
    assert not (user.has_usable_password() or user.is_staff)
    office.hire("taken@example.com", email="")
    assert "cannot be made" in arrive({"sub": "n-2", "email": "taken@example.com"})
