"""Staff of one company, on every screen of the directory, beside another company."""

from datetime import date

import pytest
from django.contrib import admin
from django.contrib.auth import admin as stock
from django.contrib.auth.models import Group, User
from django.urls import reverse

from tests.directory.support import errors, keeper, role, signed_in, table, url
from workflows.directory import cover, tokens
from workflows.directory.admin import RoleAdmin, replace_stock
from workflows.directory.models import Calendar, Company, Membership, Token
from workflows.runtime.models import Instance


def things(office, word):
    """One object of each screen, all named after `word`."""
    person = office.hire(f"{word}-person", f"{word}-role")
    days = {"starts_on": date(2999, 1, 1), "ends_on": date(2999, 1, 2)}
    return {
        "company": office.company,
        "user": person,
        "group": Group.objects.get(name=f"{word}-role"),
        "membership": person.signoff_memberships.get(),
        "token": tokens.issue(person, office.company, f"{word}-token")[0],
        "cover": cover.arrange(company=office.company, user=person, stand_in=office.hire(f"{word}-2"), by=None, **days),
        "calendar": Calendar.objects.create(company=office.company, name=f"{word}-calendar"),
        "lookuptable": table(office, f"code\n{word}-row\n", f"{word}-table"),
    }


def test_no_screen_shows_or_changes_what_another_company_has(office, rival, staff):
    ours, theirs = things(office, "acme"), things(rival, "globex")
    tokens.issue(rival.gloria, None, "globex-everywhere")
    # Belonging there gives no rights there.
    Membership.objects.create(user=office.keeper, company=rival.company)
    screens = {m._meta.model_name for m in admin.site._registry if m._meta.app_label in ("auth", "signoff_directory")}
    assert screens == set(ours)

    for model, own in ours.items():
        pages = [url(model), url(model, "add"), *(url(model, v, own.pk) for v in ("change", "history", "delete"))]
        responses = [staff.get(page) for page in pages]
        assert [responses[index].status_code for index in (0, 2, 3)] == [200] * 3, model
        assert own in responses[0].context["cl"].result_list
        for response in (each for each in responses if each.status_code == 200):
            text = response.text.lower()
            assert "globex" not in text, response.request["PATH_INFO"]
            assert "gloria" not in text, response.request["PATH_INFO"]
        for view in ("change", "history", "delete"):
            for call in (staff.get, staff.post):
                assert call(url(model, view, theirs[model].pk), {"post": "yes"}).status_code in (302, 403, 404)
        for action in ("delete_selected", "revoke"):
            staff.post(url(model), {"action": action, "_selected_action": theirs[model].pk, "post": "yes"})
        theirs[model].refresh_from_db()
    assert theirs["token"].is_live

    their_table, their_row = theirs["lookuptable"].pk, theirs["lookuptable"].rows.get().pk
    for address in (
        *(url("lookuptable", view, their_table) for view in ("rows", "import", "row_add")),
        url("lookuptable", "row", their_table, their_row),
        url("lookuptable", "row", ours["lookuptable"].pk, their_row),
        reverse("admin:auth_user_password_change", args=[rival.gloria.pk]),
    ):
        assert {staff.get(address).status_code, staff.post(address).status_code} == {404}


def test_searches_filters_and_odd_addresses_tell_nothing(office, rival, staff):
    def completed(field, term):
        asked = {"app_label": "signoff_directory", "model_name": "membership", "field_name": field, "term": term}
        return [each["text"] for each in staff.get(reverse("admin:autocomplete"), asked).json()["results"]]

    assert completed("user", "li") == ["alice"]
    assert completed("user", "glo") == completed("company", "Glo") == completed("user", "\x00") == []
    assert not staff.get(url("membership"), {"company__id__exact": rival.company.pk}).context["cl"].result_list
    assert staff.get(url("user"), {"signoff_memberships__gt": 0}).status_code == 400
    for odd in ("9" * 30, "\x00", "x"):
        for address, query in [
            (url("user"), {"q": odd, "p": odd}),
            (url("user"), {"groups__id__exact": odd}),
            (url("membership"), {"company__id__exact": odd}),
            (url("membership", "add"), {"user": odd, "roles": odd, "manager": odd}),
            (url("membership", "history", odd), {}),
        ]:
            assert staff.get(address, query).status_code < 500
        assert staff.post(url("membership", "add"), {"user": odd, "company": odd, "roles": odd}).status_code < 500
        assert staff.post(url("token"), {"action": "revoke", "_selected_action": odd}).status_code < 500


def test_forms_take_nothing_of_another_company(office, rival, staff):
    acme, globex, gloria, alice = office.company.pk, rival.company.pk, rival.gloria.pk, office.alice.pk
    days = {"starts_on": "2999-01-01", "ends_on": "2999-01-02"}
    for model, data, field in [
        ("membership", {"user": gloria, "company": acme}, "user"),
        ("membership", {"user": office.keeper.pk, "company": globex}, "company"),
        ("token", {"name": "x", "user": gloria, "company": acme}, "user"),
        ("token", {"name": "x", "user": alice}, "company"),
        ("cover", {"company": acme, "user": alice, "stand_in": gloria, **days}, "stand_in"),
        ("calendar", {"company": globex, "name": "x", "monday": "9-17"}, "company"),
        ("user", {"username": "x", "signoff_company": globex, "usable_password": "false"}, "signoff_company"),
    ]:
        assert list(errors(staff.post(url(model, "add"), data))) == [field]
    staff.post(url("company", "change", acme), {"name": "Acme", "time_zone": "Asia/Tokyo", "partner": globex})
    assert Company.objects.values_list("time_zone", "partner").get(pk=acme) == ("Asia/Tokyo", None)
    assert staff.get(url("company", "add")).status_code == 403


def test_an_account_in_two_companies_is_for_neither_to_change(office, rival, staff):
    theirs = signed_in(keeper(rival, "theirs"))
    shared = Membership.objects.create(user=office.alice, company=rival.company)
    theirs.post(url("membership", "change", shared.pk), {"approval_limit": "777"})
    tokens.issue(office.alice, None, "everywhere")

    for view in ("change", "delete"):
        assert staff.post(url("user", view, office.alice.pk), {"post": "yes"}).status_code == 403
    assert staff.post(reverse("admin:auth_user_password_change", args=[office.alice.pk])).status_code == 403
    assert errors(staff.post(url("token", "add"), {"name": "x", "user": office.alice.pk, "company": office.company.pk}))
    assert "Globex" not in staff.get(url("user", "change", office.alice.pk)).text
    assert "everywhere" not in staff.get(url("token")).text
    assert Token.objects.count() == 1
    assert staff.get(url("membership", "history", shared.pk)).status_code == 404
    assert "777" in theirs.get(url("membership", "history", shared.pk)).text


def test_with_several_companies_staff_only_name_a_role(office, rival, staff):
    finance = role("Finance")
    held = Group.objects.get(name="Keepers").permissions.first().pk
    assert staff.post(url("group", "change", finance.pk), {"name": "Finance", "permissions": held}).status_code == 403
    assert staff.post(url("group", "delete", finance.pk), {"post": "yes"}).status_code == 403
    staff.post(url("group", "add"), {"name": "Buyers", "permissions": held})
    assert not Group.objects.get(name="Buyers").permissions.exists()


def test_a_company_with_requests_is_kept_without_loading_them(office, root, monkeypatch):
    office.purchase()
    monkeypatch.setattr(Instance, "from_db", None)
    assert root.post(url("company", "delete", office.company.pk), {"post": "yes"}).context["protected"] == [
        "Requests",
        "Workflows",
    ]


def test_deleting_the_second_company_does_not_let_its_people_into_the_first(office, rival, root):
    address = url("company", "delete", rival.company.pk)
    assert "The account gloria, which would become part of Acme" in root.post(address, {"post": "yes"}).text
    User.objects.filter(username="gloria").update(is_active=False)
    assert root.post(address, {"post": "yes"}).status_code == 302
    assert Company.objects.get() == office.company


@pytest.mark.only_on("sqlite")
def test_a_hosts_own_user_admin_stays():
    site, own = admin.AdminSite(name="host"), type("HostUserAdmin", (stock.UserAdmin,), {})
    site.register(User, own)
    site.register(Group, stock.GroupAdmin)
    replace_stock(site)
    assert (type(site.get_model_admin(User)), type(site.get_model_admin(Group))) == (own, RoleAdmin)
