import pytest
from django.contrib.auth.models import Group

from tests.support import xml
from tests.support.world import refused
from workflows.audit.models import Change
from workflows.core import jsontext
from workflows.definitions import access, grants, publishing
from workflows.definitions.access import Right
from workflows.directory.access import permissions
from workflows.directory.models import Membership

SOURCE = xml.gate(xml.user("manager"))


@pytest.fixture
def flow(office):
    return office.publish(SOURCE)


def give(definition, holder, *rights, by=None):
    grants.set_rights(definition=definition, holder=holder, rights=rights, user=by)


def test_a_grant_is_guardians_covers_one_workflow_and_is_recorded(office, flow):
    other = office.publish(xml.example("purchase.xml"))
    give(flow, office.alice, Right.MANAGE, by=office.admin)
    assert office.alice.has_perm(Right.MANAGE, flow)
    assert (access.held(office.alice, flow), access.held(office.alice, other)) == ({Right.MANAGE}, set())
    change = Change.objects.latest("pk")
    assert (change.actor, jsontext.loads(change.detail)) == ("admin", {"person": "alice", "old": [], "new": ["manage"]})


def test_nobody_gives_or_takes_what_they_lack(office, flow):
    give(flow, office.finance, Right.PUBLISH)
    give(flow, office.alice, Right.CHANGE)
    for holder, rights, by in (
        (office.admin, [Right.PUBLISH], office.admin),
        (office.finance, [], office.admin),
        (office.manager, [Right.CHANGE], office.alice),
    ):
        with refused("forbidden"):
            give(flow, holder, *rights, by=by)
    with refused("invalid"):
        give(flow, office.finance, Right.PUBLISH_SQL)


def test_a_grant_stays_in_its_company(office, rival, flow):
    rival.hire("gary", "Spies")
    for stranger in (rival.gloria, Group.objects.get(name="Spies")):
        with refused("invalid", "of Acme"):
            give(flow, stranger, Right.VIEW)
    with refused("not_found"):
        give(flow, rival.gloria, Right.MANAGE, by=rival.grant(rival.gloria, "manage"))
    give(flow, Group.objects.get(name="Finance"), Right.VIEW)
    give(flow, office.alice, Right.VIEW)
    Membership.objects.filter(user=office.alice).delete()
    Membership.objects.create(user=rival.gloria, company=office.company)
    seeing = [access.may(user, Right.VIEW, flow.pk) for user in (office.finance, rival.gloria, office.alice)]
    assert seeing == [True, False, False]


def test_all_rights_at_once_agree_with_each_by_itself(office, rival, flow):
    finance, directors = (Group.objects.get(name=name) for name in ("Finance", "Directors"))
    finance.permissions.add(*permissions(Right.AUDIT, Right.ADD))
    give(flow, directors, Right.START)
    give(flow, office.director, Right.CHANGE)
    give(rival.publish(SOURCE), finance, Right.PUBLISH)
    root, gone = office.hire("root", is_superuser=True), office.hire("gone", "Finance", is_active=False)
    for user in (office.finance, office.director, office.admin, rival.gloria, root, gone):
        assert access.held(user, flow) == {
            right for right in set(Right) - {Right.ADD} if access.may(user, right, flow.pk)
        }


def test_who_adds_a_workflow_may_edit_it_but_not_publish_it(office):
    with refused("forbidden"):
        publishing.create(company=office.company, user=office.alice, name="Flow")
    author = office.grant(office.alice, "add")
    with refused("forbidden", "publish"):
        publishing.create(company=office.company, user=author, xml=SOURCE, publish=True)
    flow = publishing.create(company=office.company, user=author, xml=SOURCE)
    assert (flow.state, access.held(author, flow)) == ("draft", {Right.VIEW, Right.CHANGE})


def test_startable_by_follows_the_live_version(office, flow):
    assert list(access.startable(office.alice)) == [flow]
    office.publish(SOURCE.replace('"Everyone"', '"Role:Finance"'))
    assert [access.startable(user).exists() for user in (office.alice, office.finance)] == [False, True]
