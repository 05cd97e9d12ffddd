from datetime import timedelta

from django.utils import timezone

from tests.support import xml
from tests.support.world import approve, current, events, refused
from workflows import engine
from workflows.directory import cover
from workflows.directory.models import Membership
from workflows.jobs.runner import run_service
from workflows.runtime import inbox, visibility


def sees(user, run):
    return visibility.instances(user).filter(pk=run.id).exists()


def away(office, user, stand_in, **options):
    today = timezone.localdate()
    return cover.arrange(
        company=office.company, user=user, stand_in=stand_in, starts_on=today, ends_on=today, by=user, **options
    )


def test_a_request_is_seen_by_those_whom_it_has_reached(office):
    run = office.purchase()
    people = office.alice, office.manager, office.admin, office.finance, office.director
    assert [sees(user, run) for user in people] == [True, True, True, False, False]
    approve(run, "manager", office.manager)
    assert [sees(user, run) for user in people] == [True, True, True, True, False]
    assert sees(office.grant(office.director, "view"), run)


def test_a_stranger_cannot_tell_a_request_from_none(office):
    run = office.purchase()
    for call in (engine.get, engine.audit, engine.cancel, engine.choices, engine.resume, engine.retry):
        with refused("not_found"):
            call(run.id, user=office.finance)
    with refused("not_found"):
        approve(run, "nowhere", office.finance)
    with refused("not_found"):
        engine.comment(run.id, "Hello", user=office.finance)


def test_a_former_holder_still_sees_it(office):
    run = office.purchase()
    engine.reassign(run.open_tasks[0].id, office.director, user=office.manager)
    assert sees(office.manager, run)
    assert (inbox.tasks(office.manager).count(), inbox.tasks(office.director).count()) == (0, 1)


def test_rights_in_one_company_show_nothing_in_another(office, rival):
    run = office.purchase(500)
    assert not sees(rival.grant(rival.gloria, "view", "manage", "audit"), run)
    Membership.objects.filter(user=office.alice).delete()
    assert not sees(office.alice, run)


def test_cover_takes_waiting_tasks_for_as_long_as_it_lasts(office, time_machine):
    first, second, deputy = office.purchase(), office.purchase(), office.hire("deputy")
    away(office, office.manager, deputy)
    assert inbox.tasks(deputy, part=inbox.COVER).count() == 2

    approve(first, "manager", deputy)
    assert [(e.actor, e.data["on_behalf_of"]) for e in events(first, "decided")] == [("deputy", "manager")]

    time_machine.move_to(timezone.now() + timedelta(days=1))
    assert (sees(deputy, first), sees(deputy, second), inbox.tasks(deputy).count()) == (True, False, 0)
    with refused("not_found"):
        approve(second, "manager", deputy)


def test_cover_does_not_chain_or_reach_other_workflows_or_ones_own_request(office):
    run, other = office.purchase(), office.start(xml.gate(xml.user("manager")))
    deputy, second = office.hire("deputy"), office.hire("second")
    away(office, office.manager, deputy, workflows=[office.company.definitions.get(name="Flow").pk])
    away(office, deputy, second)
    away(office, office.manager, office.alice)

    assert [str(task.instance_id) for task in inbox.tasks(deputy)] == [other.id]
    assert not inbox.tasks(second) and not inbox.tasks(office.alice)
    with refused("not_found"):
        approve(run, "manager", deputy)
    with refused("not_found"):
        approve(other, "gate", second)
    with refused("self_approval"):
        approve(run, "manager", office.alice)


def test_a_role_that_empties_is_an_incident_until_somebody_holds_it(office):
    run = office.purchase(500)
    office.finance.signoff_memberships.get().roles.clear()
    run_service("signoff.staffing")
    assert "Finance" in current(run).incidents[0].message

    office.hire("successor", "Finance")
    run_service("signoff.staffing")
    assert current(run).incidents == []


def test_an_onlooker_reads_but_does_not_comment(office):
    run, auditor = office.purchase(), office.grant(office.hire("auditor"), "view", "audit")
    with refused("forbidden"):
        engine.comment(run.id, "Hm", user=auditor)
    for user in (office.alice, office.manager, office.admin):
        engine.comment(run.id, "Hm", user=user)
    assert [e.actor for e in engine.audit(run.id, user=auditor) if e.type == "commented"] == [
        "alice",
        "manager",
        "admin",
    ]
