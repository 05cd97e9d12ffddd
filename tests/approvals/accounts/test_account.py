"""Preferences, tokens and cover, on the pages and over HTTP."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone, translation

from approvals.accounts import preferences
from notifications import hooks
from tests.approvals.accounts.conftest import PASSWORD, browse, give_password
from workflows.directory import access, tokens
from workflows.directory.models import Company, Cover, Membership

WEEK = {"starts_on": str(timezone.localdate()), "ends_on": str(timezone.localdate() + timedelta(days=7))}


def api(user, company=None, **terms):
    client = Client(headers={"Authorization": f"Bearer {tokens.issue(user, company, 'Tests', **terms)[1]}"})

    def call(method, route, **body):
        return getattr(client, method)(f"/api/v1/workflow/{route}", body, content_type="application/json")

    return call


@pytest.fixture
def in_both(office, rival):
    Membership.objects.create(user=office.manager, company=rival.company)
    return office.manager


def test_preferences_apply_to_pages_and_mail_and_to_nobody_else(office, visit):
    Company.objects.update(time_zone="Asia/Tokyo")
    office.purchase()
    assert "JST" in visit(office.manager).response.text
    tab = visit(office.manager, "account").press("Save", language="nl", time_zone="Asia/Kolkata", theme="dark")
    assert (tab.tree.get("lang"), tab.tree.get("data-theme")) == ("nl", "dark")
    assert "IST" in visit(office.manager).response.text
    assert hooks.locale_of(office.manager) == ("nl", "Asia/Kolkata")
    assert (translation.get_language(), timezone.get_current_timezone_name()) == ("en", "UTC")
    assert dict(visit(office.alice).tree.attrib) == {"lang": "en", "dir": "ltr"}
    assert browse("/", client=Client(headers={"Accept-Language": "nl-BE"})).tree.get("lang") == "nl"


def test_preferences_over_http_and_a_token_pays_for_none_of_them(office):
    call = api(office.alice)
    call("put", "account", language="nl")
    assert call("put", "account", theme="dark").json().items() >= {"language": "nl", "companies": ["acme"]}.items()
    wrong = call("put", "account", language="xx", time_zone="../etc/passwd", theme='"><b>')
    assert wrong.json()["errors"].keys() == {"language", "time_zone", "theme"}
    assert preferences.of(office.alice) == {"language": "nl", "time_zone": "", "theme": "dark"}
    with CaptureQueriesContext(connection) as queries:
        call("get", "tasks")
    assert not [query for query in queries if "profile" in query["sql"] or "session" in query["sql"]]


def test_the_password_is_changed_over_http_and_guessing_is_throttled(office):
    call = api(give_password(office.alice))
    assert "new_password" in call("put", "account/password", old_password=PASSWORD, new_password="1").json()["errors"]
    assert call("put", "account/password", old_password=PASSWORD, new_password="quite another one").status_code == 204
    guesses = [call("put", "account/password", old_password=PASSWORD, new_password="yet another one") for _ in range(5)]
    assert [each.json()["code"] for each in guesses] == ["invalid"] * 4 + ["rate_limited"]
    assert Client().login(username="alice", password="quite another one")


def test_a_token_is_shown_once_and_revoked_by_its_owner_alone(office, visit):
    tab = visit(office.alice, "account_tokens").press("Make the token", name="Script")
    secret = tab.of("//code[@id='secret']")
    token = tokens.authenticate(secret)
    assert (token.user, token.company, (token.expires_at - timezone.now()).days) == (office.alice, office.company, 89)
    assert secret not in visit(office.alice, "account_tokens").response.text
    visit(office.manager).client.post(f"/account/tokens/{token.pk}/revoke")
    assert api(office.manager)("delete", f"account/tokens/{token.pk}").status_code == 404
    assert tokens.authenticate(secret)
    assert "is revoked" in tab.press("Revoke").text
    assert tokens.authenticate(secret) is None


def test_a_token_mints_and_reaches_nothing_wider_than_itself(office, rival, in_both):
    wide, far = (tokens.issue(in_both, company, "Other")[0] for company in (None, rival.company))
    ends = timezone.now() + timedelta(days=1)
    call = api(in_both, office.company, expires_at=ends)
    child = tokens.authenticate(call("post", "account/tokens", name="Child").json()["secret"])
    assert (child.company, child.expires_at) == (office.company, ends)
    for moment in ("2900-01-01T00:00Z", "9999-12-31T23:59-12:00", "0001-01-01T00:00+12:00", "soon"):
        assert call("post", "account/tokens", name="Longer", expires_at=moment).status_code == 400
    assert [each["name"] for each in call("get", "account/tokens").json()["results"]] == ["Child", "Tests"]
    assert [call("delete", f"account/tokens/{key}").status_code for key in (wide.pk, far.pk, 10**30)] == [404] * 3
    assert call("delete", f"account/tokens/{child.pk}").status_code == 204
    assert call("get", "account").json()["companies"] == ["acme"]


def test_cover_is_arranged_seen_by_the_stand_in_and_ended(office, rival, visit):
    office.purchase()
    tab = visit(office.manager, "account_cover")
    for typed, words in (
        ({"stand_in": "gloria"}, "Nobody in this company"),
        ({"stand_in": "manager"}, "for themself"),
        ({"ends_on": "2001-01-01"}, "comes before"),
        ({"ends_on": "1/2/2999"}, "valid date"),
    ):
        assert words in tab.press("Arrange cover", **{"stand_in": "finance"} | WEEK | typed).text
    for _click in range(2):
        done = tab.press(
            "Arrange cover", stand_in="finance@example.com", workflows=office.company.definitions.get().pk, **WEEK
        )
    assert done.of("//ul[@class='entries']").count("PurchaseApproval") == Cover.objects.count() == 1

    theirs = visit(office.finance, "account_cover")
    assert "You stand in for" in theirs.text and "End now" not in theirs.buttons
    assert theirs.client.post(f"/account/cover/{Cover.objects.get().pk}/end").status_code == 403
    assert visit(office.finance).of("//nav[@class='tabs']") != visit(office.director).of("//nav[@class='tabs']")
    assert "Nobody stands in" in done.press("End now").text


def test_cover_over_http_stays_in_the_tokens_company(office, rival, in_both, visit):
    office.purchase()
    visit(in_both, "account_cover", company="globex").press("Arrange cover", stand_in="gloria", **WEEK)
    far, call = Cover.objects.get(company=rival.company), api(in_both, office.company)
    for wrong in ({"stand_in": "gloria"}, {"workflows": ["Nope"]}, {"workflows": []}, {"ends_on": "9999-12-31"}):
        assert call("post", "cover", **{"stand_in": "finance"} | WEEK | wrong).json()["errors"].keys() == wrong.keys()
    made = call("post", "cover", stand_in="finance", workflows=["PurchaseApproval"], **WEEK).json()
    assert made.items() >= {"user": "manager", "company": "acme", "workflows": ["PurchaseApproval"], **WEEK}.items()
    assert call("get", "cover").json()["results"] == [made]
    assert [call("delete", f"cover/{key}").status_code for key in (far.pk, made["id"])] == [404, 204]


def test_only_an_administrator_arranges_cover_for_another(office):
    terms = {"user": "manager", "stand_in": "finance", **WEEK}
    assert api(office.alice)("post", "cover", **terms).status_code == 403
    office.admin.user_permissions.add(
        *access.permissions("signoff_directory.add_cover", "signoff_directory.delete_cover")
    )
    route = f"cover/{api(office.admin)('post', 'cover', **terms).json()['id']}"
    assert [api(user)("delete", route).status_code for user in (office.alice, office.admin)] == [404, 204]
