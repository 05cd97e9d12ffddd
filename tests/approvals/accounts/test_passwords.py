"""Resets and invitations."""

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from notifications.models import Mail
from tests.approvals.accounts.conftest import PASSWORD, Tab, browse, give_password, signed_in_as
from workflows.directory import access, tokens
from workflows.directory.models import Membership

LINK = "Choose a password"
NEW = dict.fromkeys(("new_password1", "new_password2"), "quite another animal")


def ask(who):
    return browse("/password/forgot").press("Send the link", who=who)


def imported(user):
    user.set_unusable_password()
    user.save()
    return user


@pytest.fixture
def staff(office):
    user = office.hire("staff", is_staff=True)
    user.user_permissions.add(*access.permissions("auth.change_user", "signoff_directory.change_membership"))
    return user


def invite_in_admin(staff, path, *rows):
    client = Client()
    client.force_login(staff)
    chosen = {"action": "invite", "_selected_action": [row.pk for row in rows]}
    return Tab(client, client.post(path, chosen, follow=True)).of("//ul[@class='messagelist']")


def test_a_reset_link_works_once_and_lifts_a_lock_out(office, mailed, client):
    give_password(office.alice)
    for _ in range(5):
        client.post("/sign-in", {"username": "alice", "password": "guess"})
    client.post("/password/forgot", {"who": " ALICE@example.com"}, headers={"Host": "localhost"})
    link = mailed(office.alice)[LINK]
    assert link.startswith("http://testserver/")
    assert "key=" not in Mail.objects.get().text + Mail.objects.get().html

    tab = browse(link)
    assert tab.response["Referrer-Policy"] == "strict-origin"
    assert signed_in_as(tab.press("Set the password and sign in", **NEW).client) == "alice"
    assert browse(link).status == 410
    assert client.post("/sign-in", {"username": "alice", "password": NEW["new_password1"]}).status_code == 302


def test_asking_tells_nothing_and_cannot_flood_a_mailbox(office, mailed, mailoutbox, wait):
    give_password(office.alice), imported(office.manager)
    office.hire("gone", is_active=False)
    assert len({ask(who).text for who in ("alice", "alice", "manager", "gone", "nobody", "alıce@example.com")}) == 1  # noqa: RUF001
    mailed(office.alice)
    assert [mail.to for mail in mailoutbox] == [["alice@example.com"]]
    wait(minutes=6)
    ask("alice"), mailed(office.alice)
    assert len(mailoutbox) == 2


def test_a_reset_link_ends_with_time_a_new_address_a_sign_in_or_the_account(office, mailed, wait):
    def fresh():
        wait(minutes=6)
        ask("alice")
        link = mailed(office.alice)[LINK]
        assert browse(link).status == 200
        return link

    alice = give_password(office.alice)
    link = fresh()
    assert {browse(each).status for each in (link[:-2], "/password/set", "/password/set?to=%00é&key=.")} == {410}
    wait(hours=2, minutes=1)
    assert browse(link).status == 410
    link = fresh()
    Client().login(username="alice", password=PASSWORD)
    assert browse(link).status == 410
    for name, value in (("email", "new@example.com"), ("is_active", False)):
        link = fresh()
        setattr(alice, name, value)
        alice.save(update_fields=[name])
        assert browse(link).status == 410


def test_staff_invite_and_an_expired_invitation_can_be_renewed_by_its_owner(office, staff, mailed, mailoutbox, wait):
    imported(office.alice), give_password(office.manager)
    said = invite_in_admin(staff, "/admin/auth/user/", office.alice, office.manager, office.hire("mute", email=""))
    for words in ("lice: The invitation is on its way", "anager: This person can sign in", "ute: This person has no"):
        assert words in said
    link = mailed(office.alice)[LINK]
    for body in (mailoutbox[0].body, mailoutbox[0].alternatives[0].content):
        assert "staff has invited you" in body and "alice" in body and "for 7 days" in body
    wait(days=6)
    assert "Welcome" in browse(link).text
    wait(days=2)
    assert browse(link).status == 410
    ask("alice")
    assert (
        signed_in_as(browse(mailed(office.alice)[LINK]).press("Set the password and sign in", **NEW).client) == "alice"
    )


def test_a_password_that_an_administrator_took_away_cannot_be_reset(office, mailed, mailoutbox):
    call_command("invite", "alice")
    imported(give_password(office.alice))
    ask("alice"), mailed(office.alice)
    assert len(mailoutbox) == 1


def test_staff_invite_nobody_whose_account_reaches_further_than_their_own(office, staff, rival, mailed, client):
    Membership.objects.create(user=office.alice, company=rival.company)
    rows = Membership.objects.filter(user__in=[office.alice, office.admin, rival.gloria])
    said = invite_in_admin(staff, "/admin/signoff_directory/membership/", *rows)
    assert "must be allowed" in said and "gloria" not in said

    headers = {"Authorization": f"Bearer {tokens.issue(staff, office.company, 'HR')[1]}"}
    answers = [
        client.post("/api/v1/workflow/invitations", {"user": name}, "application/json", headers=headers).status_code
        for name in ("alice", "gloria", "finance")
    ]
    assert answers == [403, 400, 204]
    assert [mail.user for mail in Mail.objects.all()] == [office.finance]


def test_the_command_invites_each_person_once(office, rival, mailed, capsys):
    give_password(office.admin)
    call_command("invite", company="acme")
    call_command("invite")
    names = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert names == ["alice", "director", "finance", "manager", "gloria"]
    with pytest.raises(CommandError, match="no user 'nobody'"):
        call_command("invite", "alice", "nobody")
    assert Mail.objects.count() == 5


def test_without_a_mail_server_people_are_told_what_to_do(office, staff, capsys):
    assert "Ask an administrator" in browse("/password/forgot").text
    assert "invite --print" in invite_in_admin(staff, "/admin/auth/user/", office.alice)
    with pytest.raises(CommandError, match="EMAIL_URL"):
        call_command("invite")
    call_command("invite", "alice", "--print")
    assert "Welcome" in browse(capsys.readouterr().out.split()[1]).text
    assert not Mail.objects.exists()
