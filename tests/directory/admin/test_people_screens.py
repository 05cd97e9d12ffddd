import re

from django.contrib.auth.models import Group, Permission, User
from django.urls import reverse

from tests.directory.support import confirm, errors, keeper, preview, role, signed_in, trail, url
from tests.support import xml
from workflows.directory import tokens
from workflows.directory.models import Cover, Membership, Upload


def permission(codename):
    return Permission.objects.get(codename=codename).pk


def change_place(client, user, **data):
    return client.post(url("membership", "change", user.signoff_memberships.get().pk), data)


def test_staff_add_a_person_give_them_a_place_and_remove_them(office, rival, staff):
    rival.hire("theirs", "Legal")
    new = {"username": "ann", "signoff_company": office.company.pk, "usable_password": "false"}
    staff.post(url("user", "add"), new)
    ann = User.objects.get(username="ann")
    place = {"roles": role("Finance").pk, "other_role": "legal", "manager": office.alice.pk, "approval_limit": "900"}
    assert change_place(staff, ann, **place).status_code == 302
    password = dict.fromkeys(("password1", "password2"), "a long secret") | {"usable_password": "true"}
    staff.post(reverse("admin:auth_user_password_change", args=[ann.pk]), password)

    given = {"roles": ["Finance", "Legal"], "manager": "alice", "approval_limit": "900"}
    assert trail("membership_changed") == [("keeper", {"roles": [], "manager": None, "approval_limit": None}, given)]
    assert trail("user_password_changed") == [("keeper", None, None)]
    assert "own manager" in errors(change_place(staff, office.director, manager=ann.pk))["manager"]
    assert "manager" in errors(change_place(staff, ann, manager=rival.gloria.pk))
    tokens.issue(ann, office.company, "ERP")
    assert staff.post(url("user", "delete", ann.pk), {"post": "yes"}).status_code == 302
    assert trail("user_removed")[0][1]["username"] == "ann"


def test_a_page_asks_for_permissions_once(staff, django_assert_max_num_queries):
    with django_assert_max_num_queries(25):
        assert staff.get(url("membership")).status_code == 200


def test_staff_hand_out_no_more_than_they_hold(office, staff):
    publishers, keepers = role("Publishers", "publish_definition"), Group.objects.get(name="Keepers")
    alice, account = url("user", "change", office.alice.pk), {"username": "alice", "is_active": "on"}

    for refused in (
        change_place(staff, office.alice, roles=publishers.pk),
        change_place(staff, office.alice, other_role="PUBLISHERS"),
        staff.post(alice, account | {"groups": publishers.pk}),
    ):
        assert "permission that you lack" in errors(refused)["__all__"]
    lacking = permission("publish_definition")
    assert "user_permissions" in errors(staff.post(alice, account | {"user_permissions": lacking}))
    assert "permissions" in errors(staff.post(url("group", "add"), {"name": "Mine", "permissions": lacking}))
    assert staff.post(url("group", "change", publishers.pk), {"name": "Publishers"}).status_code == 403
    assert "rename" in errors(staff.post(url("group", "change", keepers.pk), {"name": "Treasury"}))["name"]

    staff.post(alice, account | {"is_superuser": "on", "user_permissions": permission("view_user")})
    assert not User.objects.get(username="alice").is_superuser
    assert trail("user_changed")[0][2]["user_permissions"] == ["auth.view_user"]
    staff.post(url("group", "change", role("Finance").pk), {"name": "Finance", "permissions": permission("view_user")})
    assert trail("role_changed") == [("keeper", {"permissions": []}, {"permissions": ["auth.view_user"]})]


def test_staff_give_themselves_nothing(office, staff):
    keepers, finance = Group.objects.get(name="Keepers").pk, role("Finance").pk
    for more in ({"roles": [keepers, finance]}, {"approval_limit": "1"}, {"manager": office.alice.pk}):
        assert "give yourself" in errors(change_place(staff, office.keeper, **{"roles": keepers} | more))["__all__"]
    account = {"username": "treasurer", "is_active": "on", "is_staff": "on", "groups": finance}
    assert staff.post(url("user", "change", office.keeper.pk), account).status_code == 302
    assert not User.objects.get(username="keeper").groups.exists()


def test_staff_cannot_take_over_an_account_that_holds_more(office, staff, root):
    for user in (office.admin, office.root):
        assert staff.post(url("user", "change", user.pk), {"username": "mine"}).status_code == 403
        assert staff.post(reverse("admin:auth_user_password_change", args=[user.pk])).status_code == 403
        assert errors(staff.post(url("token", "add"), {"name": "x", "user": user.pk, "company": office.company.pk}))
    chosen = {"action": "delete_selected", "_selected_action": [office.alice.pk, office.root.pk], "post": "yes"}
    assert staff.post(url("user"), chosen).status_code == 403
    assert staff.post(url("membership", "delete", office.root.signoff_memberships.get().pk)).status_code == 403


def test_a_superuser_enrols_anyone_with_any_role(office, rival, root):
    stray = User.objects.create(username="stray")
    place = {"user": stray.pk, "company": rival.company.pk, "roles": role("Directors").pk, "other_role": "New"}
    assert "manager" in errors(root.post(url("membership", "add"), place | {"manager": office.alice.pk}))
    root.post(url("membership", "add"), place)
    assert trail("membership_added")[0][2]["roles"] == ["Directors", "New"]
    assert "already exists" in errors(root.post(url("membership", "add"), place))["__all__"]


def test_a_token_is_shown_once_and_can_be_revoked(office, staff):
    issued = staff.post(url("token", "add"), {"name": "ERP", "user": office.alice.pk, "company": office.company.pk})
    (secret,) = re.findall(r"signoff_[\w-]{43}", issued.text)
    token = tokens.authenticate(secret)
    assert "no-store" in issued["Cache-Control"]
    for view in ("change", "history"):
        assert secret not in staff.get(url("token", view, token.pk)).text
    viewer = office.hire("viewer", role("Viewers", "view_token").name, is_staff=True)
    for client, live in ((signed_in(viewer), True), (staff, False)):
        client.post(url("token"), {"action": "revoke", "_selected_action": token.pk})
        assert bool(tokens.authenticate(secret)) is live


def test_staff_arrange_and_end_cover(office, staff):
    flow = office.publish(xml.chain(xml.approval("gate", xml.user("manager"))))
    terms = {"company": office.company.pk, "user": office.manager.pk, "workflows": flow.pk}
    terms |= {"starts_on": "2999-01-01", "ends_on": "2999-01-02"}
    assert "yourself" in errors(staff.post(url("cover", "add"), terms | {"stand_in": office.keeper.pk}))["stand_in"]
    staff.post(url("cover", "add"), terms | {"stand_in": office.finance.pk})
    arranged = Cover.objects.get()
    assert "Flow" in staff.get(url("cover", "change", arranged.pk)).text
    staff.post(url("cover", "delete", arranged.pk), {"post": "yes"})
    assert [(by, new["workflows"]) for by, _old, new in trail("cover_added")] == [("keeper", [flow.pk])]
    assert (len(trail("cover_removed")), Cover.objects.count()) == (1, 0)


def test_people_are_imported_only_as_previewed(office, staff):
    address = url("membership", "import")
    assert "Row 2: The manager “bob”" in preview(staff, address, "username,manager\nann,bob\n").text
    content = "username;manager\nann;bob\nbob;\nalice;bob\n"
    first = preview(staff, address, content)
    assert "2 added, 1 changed" in first.text
    assert "has expired" in confirm(signed_in(keeper(office, "other")), address, first).text

    Membership.objects.filter(user=office.alice).update(manager=office.finance)
    second = confirm(staff, address, first)
    assert "changed since the preview" in second.text
    assert not User.objects.filter(username="ann").exists()

    assert confirm(staff, address, second).status_code == 302
    assert "This file changes nothing" in preview(staff, address, content).text
    assert not Upload.objects.exists()
    viewer = office.hire("viewer", role("Viewers", "view_membership").name, is_staff=True)
    assert signed_in(viewer).get(address).status_code == 403
