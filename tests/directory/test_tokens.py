from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.directory.support import role, trail
from tests.support.world import refused
from workflows.audit.models import Change
from workflows.directory import tokens
from workflows.directory.models import Membership, Token


def test_a_token_works_until_it_is_revoked_and_its_secret_is_kept_nowhere(office):
    token, secret = tokens.issue(office.alice, office.company, "ERP", by=office.alice)
    assert tokens.authenticate(secret).user == office.alice
    assert tokens.authenticate(secret[:-1]) is tokens.authenticate("\ud800") is None
    assert secret not in str([*Token.objects.values(), *Change.objects.values()])
    for _again in range(2):
        tokens.revoke(token, by=office.admin)
    assert tokens.authenticate(secret) is None
    assert [actor for actor, _old, _new in trail("token_added") + trail("token_revoked")] == ["alice", "admin"]


def test_a_token_ends_with_its_expiry_its_account_or_its_membership(office, rival):
    secrets = [tokens.issue(user, office.company, "ERP")[1] for user in (office.alice, office.manager, office.finance)]
    Token.objects.filter(user=office.alice).update(expires_at=timezone.now())
    office.manager.is_active = False
    office.manager.save()
    Membership.objects.filter(user=office.finance).delete()
    assert [tokens.authenticate(secret) for secret in secrets] == [None] * 3


def test_what_cannot_be_issued(office, rival):
    with refused("not_found"):
        tokens.issue(office.alice, rival.company, "ERP")
    with refused("forbidden"):
        tokens.issue(office.finance, office.company, "ERP", by=office.alice)
    with refused("invalid", "name"):
        tokens.issue(office.alice, None, " ")
    with refused("invalid", "future"):
        tokens.issue(office.alice, None, "ERP", expires_at=timezone.now() - timedelta(1))


def test_the_command_prints_the_secret_alone(office, rival, capsys):
    Membership.objects.create(user=office.finance, company=rival.company)
    rival.company.partner = office.company
    rival.company.save()
    office.hire("partner", role("Partners", "follow_customers").name)
    for arguments, company in [
        (["partner"], None),
        (["alice"], office.company),
        (["finance"], None),
        (["finance", "--company", "globex"], rival.company),
    ]:
        call_command("token", *arguments)
        assert tokens.authenticate(capsys.readouterr().out.removesuffix("\n")).company == company
    for arguments in (["nobody"], ["alice", "--company", "globex"]):
        with pytest.raises(CommandError) as caught:
            call_command("token", *arguments)
        assert (caught.value.returncode, capsys.readouterr().out) == (1, "")
