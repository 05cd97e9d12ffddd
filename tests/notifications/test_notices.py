from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from guardian.shortcuts import assign_perm

from notifications import bell, cleanup, hooks
from notifications.models import Mail, Notification, Preferences
from notifications.notices import covers, digests
from tests.notifications.steps import part
from tests.support import xml
from workflows import engine
from workflows.directory import cover
from workflows.jobs.runner import drain
from workflows.runtime import inbox, links, sla, staffing


@pytest.fixture
def told(smtp_server):
    """Runs the jobs, and gives who has been mailed what since the last time."""

    def take():
        drain()
        found = sorted((m["To"].removesuffix("@example.com"), str(m["Subject"])) for m in smtp_server.messages)
        take.messages = sorted(smtp_server.messages, key=lambda m: m["To"])
        smtp_server.messages.clear()
        return found

    return take


def about(*pairs):
    return [(who, f"{words}: Desk (Purchase approval)") for who, words in pairs]


def stand_in(office, user, other, **options):
    today = timezone.localdate()
    cover.arrange(company=office.company, user=user, stand_in=other, starts_on=today, ends_on=today, by=None, **options)


ASKED = "Your approval is needed"


def test_the_task_mail_says_what_by_whom_why_and_when(office, told, later):
    later.to(datetime(2027, 3, 1, 9, tzinfo=UTC))
    run = office.purchase()
    assert told() == about(("manager", ASKED))
    page = links.task_url(inbox.tasks(office.manager).get().pk)
    for body in (part(told.messages[0]), part(told.messages[0], "html")):
        for words in (
            "Alice Example asks you to approve",
            "Amount",
            "5,000",
            "as a manager",
            "Mar 3, 2027, 9:00\u202fAM UTC",
        ):
            assert words in body
        assert f"{page}/link?decision=approve&" in body
        assert f"{page}/link?decision=reject&" in body
    assert str(Mail.objects.get().instance_id) == run.id


def test_hooks_give_the_links_the_language_and_the_time_zone(office, told, later, monkeypatch):
    later.to(datetime(2027, 3, 1, 9, tzinfo=UTC))
    own = hooks.TaskLinks("https://s.example/t0ken", "https://s.example/t0ken?a", "https://s.example/t0ken?r", True)
    monkeypatch.setattr(hooks, "task_links", lambda user, task: own)
    monkeypatch.setattr(hooks, "locale_of", lambda user: hooks.Locale("de", "Europe/Berlin"))
    office.purchase()
    told()
    assert all(words in part(told.messages[0]) for words in ("5.000", "03.03.2027, 10:00 CET", own.approve))
    assert "t0ken" not in str(list(Mail.objects.values()))


def test_a_role_tells_those_who_may_act_once_each(office, rival, told):
    office.alice.groups.add(Group.objects.get(name="Finance"))
    for name in ("fay", "fred"):
        office.hire(name, "Finance")
    office.hire("gone", "Finance", is_active=False)
    stand_in(office, office.finance, office.alice)
    stand_in(office, office.fay, office.manager)
    stand_in(office, office.alice, office.director)
    run = office.start(xml.gate(xml.role("Finance", Count=2)))
    engine.decide(run.id, "gate", decision="Approve", user=office.finance)
    assert [who for who, _ in told()] == ["fay", "fred", "manager"]
    assert "You are covering for fay" in part(told.messages[2])
    assert "You hold the role Finance" in part(told.messages[0])


def test_a_cover_that_begins_later_is_told_once_of_its_own_workflows(office, told, later):
    purchase = office.purchase()
    office.start(xml.gate(xml.user("manager")))
    told()
    stand_in(
        office, office.manager, office.finance, workflows=[office.company.definitions.get(name=purchase.workflow).pk]
    )
    later(minutes=3)
    covers.tell_stand_ins()
    covers.tell_stand_ins()
    assert told() == about(("finance", ASKED))


def test_reassignment_tells_only_the_last_holder(office, told):
    office.purchase()
    task = inbox.tasks(office.manager).get().pk
    engine.reassign(task, "finance", user=office.manager)
    engine.reassign(task, "director", user=office.finance, reason="Yours, I think")
    assert told() == about(("director", ASKED))
    assert "finance passed the step “Manager” on to you" in part(told.messages[0])
    assert "finance wrote: “Yours, I think”" in part(told.messages[0])


def test_approvers_in_order_are_told_when_it_is_their_turn(office, told):
    run = office.start(xml.gate(xml.user("manager", Order=1), xml.user("finance", Order=2)))
    assert [who for who, _ in told()] == ["manager"]
    engine.decide(run.id, "gate", decision="Approve", user=office.manager)
    assert [who for who, _ in told()] == ["finance"]


def test_reminder_breach_and_escalation(office, told, later):
    office.purchase()
    told()
    later(hours=25)
    sla.monitor()
    assert told() == about(("manager", "Still waiting for you"))
    later(hours=24)
    sla.monitor()
    assert told() == about(("director", ASKED), ("manager", "Overdue"))
    assert "escalated to you" in part(told.messages[0])


@pytest.mark.parametrize("progress", ["before the reminder", "fired", "queued", "refused once"])
def test_no_reminder_for_a_step_that_has_been_approved(office, told, smtp_server, later, progress):
    run = office.purchase()
    told()
    later(hours=25)
    if progress != "before the reminder":
        sla.monitor()
    if progress == "queued":
        drain("default")
    elif progress == "refused once":
        smtp_server.refusals.append("451 Try later")
        drain()
    engine.decide(run.id, "manager", decision="Approve", user=office.manager)
    sla.monitor()
    later(minutes=1)
    assert told() == about(("finance", ASKED))
    assert bell.unread(bell.listed(office.manager)) == 0


def test_a_return_a_new_round_and_the_end(office, told):
    run = office.purchase()
    told()
    first = told.messages[0]
    engine.transition(run.id, "Send back", comment="Too dear", user=office.manager)
    assert told() == about(("alice", "Returned to you"))
    assert "manager wrote: “Too dear”" in part(told.messages[0])
    assert "decision=" not in part(told.messages[0])
    engine.transition(run.id, "Resubmit", data={"amount": 4000}, user=office.alice)
    assert told() == about(("manager", ASKED))
    assert told.messages[0]["Message-ID"] != first["Message-ID"]
    assert str(inbox.tasks(office.manager).get().pk) in part(told.messages[0])
    engine.decide(run.id, "manager", decision="Reject", comment="Still", user=office.manager)
    assert told() == about(("alice", "Rejected"))


def test_nobody_is_told_what_they_did_themself(office, told):
    run = office.purchase()
    engine.transition(run.id, "Recall", user=office.alice)
    assert told() == []
    engine.cancel(run.id, user=office.alice)
    engine.cancel(office.purchase().id, user=office.admin)
    assert told() == about(("alice", "Cancelled"))


def test_a_question_and_its_answer(office, told):
    run = office.purchase()
    told()
    engine.comment(run.id, "Just noting", user=office.admin)
    engine.comment(run.id, "Which desk?", question=True, user=office.manager)
    assert told() == about(("alice", "manager has a question"))
    engine.comment(run.id, "The oak one", user=office.alice)
    engine.comment(run.id, "With drawers", user=office.alice)
    assert told() == about(("manager", "Alice Example has answered"))


def test_incidents_go_to_those_who_may_manage_the_workflow(office, rival, told):
    definition = office.publish(xml.gate(xml.role("Nobody")))
    rival.grant(rival.gloria, "manage")
    assign_perm("manage_definition", Group.objects.get(name="Finance"), definition)
    assign_perm("manage_definition", office.director, definition)
    engine.start("Flow", user=office.alice)
    assert [who for who, _ in told()] == ["admin", "director", "finance"]
    assert "Nobody who holds the role Nobody" in part(told.messages[0])


def test_a_task_that_nobody_could_fill_is_announced_once_somebody_can(office, told):
    office.start(xml.gate(xml.role("Legal")))
    told()
    office.hire("lee", "Legal")
    staffing.check()
    assert told() == [("lee", f"{ASKED}: Flow")]


def test_a_failure_is_told_and_so_are_the_tasks_that_come_back_with_a_resume(office, told, receiver):
    office.hire("frank", "Facilities")
    office.publish(xml.example("onboarding.xml").replace("https://it.example.com", receiver.url))
    receiver.replies.append((400,))
    context = {"employee": {"name": "Bo", "department": "Sales", "hireDate": "2020-01-01"}}
    run = engine.start("Onboarding", context=context, user=engine.SYSTEM, initiator=office.alice)
    drain("webhooks")
    assert told() == [
        ("admin", "A step failed: Employee onboarding"),
        ("alice", "Stopped by an error: Employee onboarding"),
    ]
    engine.resume(run.id, user=office.admin)
    assert told() == [("frank", "Prepare a desk: Employee onboarding")]
    assert "employee name: Bo" in part(told.messages[0])
    assert receiver.calls[0].headers["webhook-id"] == receiver.calls[1].headers["webhook-id"]


def test_a_start_that_fails_unwatched_is_reported(office, told):
    trigger = xml.element("Trigger", Event="Hired")
    fields = xml.element("Field", Name="n", Type="Integer")
    office.publish(xml.chain(xml.standard("s", "User", "manager"), start=trigger, fields=fields))
    engine.emit("Hired", data={"n": "many"}, company=office.company, user=engine.SYSTEM)
    assert told() == [("admin", "Could not start: Flow")]


def test_each_person_chooses_what_and_how(office, told):
    choices = {"a": {"email": "off"}, "b": {"bell": False}, "c": {"muted": ["tasks"]}, "d": {"muted": ["requests"]}}
    for name, wishes in choices.items():
        Preferences.objects.create(user=office.hire(name, "Team"), **wishes)
    office.start(xml.gate(xml.role("Team")))
    assert [who for who, _ in told()] == ["b", "d"]
    assert [name for name in choices if bell.listed(getattr(office, name)).exists()] == ["a", "d"]


def test_a_digest_comes_once_at_the_persons_hour_without_closed_tasks(office, told, later):
    office.company.time_zone = "Asia/Tokyo"
    office.company.save()
    Preferences.objects.create(user=office.manager, email="digest", digest_hour=8)
    later.to(datetime(2027, 3, 1, 9, tzinfo=UTC))
    closed, _open = office.purchase(), office.purchase()
    told()
    engine.cancel(closed.id, user=office.alice)
    for hours, expected in ((13, []), (1, [("manager", "Your daily digest: 1 update")]), (24, [])):
        later(hours=hours)
        digests.send_due()
        assert told() == expected
    assert str(inbox.tasks(office.manager).get().pk) in Mail.objects.get().text


def test_the_listeners_queries_do_not_grow_with_the_batch(office):
    def queries(count):
        engine.start_many("Flow", [{}] * count, user=office.alice)
        with CaptureQueriesContext(connection) as captured:
            drain("default")
        return sum("signoff_jobs_lane" not in query["sql"] for query in captured)

    office.publish(xml.gate(xml.role("Finance"), xml.user("manager")))
    assert queries(2) == queries(20)
    assert Notification.objects.count() == 44


def test_old_deliveries_are_removed_but_not_the_news_of_an_open_task(office, told, later):
    closed, _open = office.purchase(), office.purchase()
    told()
    engine.cancel(closed.id, user=office.alice)
    later(days=89)
    cleanup.remove_old()
    assert (Mail.objects.count(), Notification.objects.count()) == (2, 2)
    later(days=2)
    cleanup.remove_old()
    assert (Mail.objects.count(), Notification.objects.count()) == (0, 1)
