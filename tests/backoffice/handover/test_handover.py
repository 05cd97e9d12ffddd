from django.contrib.auth.models import Group

from notifications.models import Notification
from tests.backoffice.staff import listed, staff, url
from tests.support import xml
from tests.support.world import current, events, holders
from workflows import engine
from workflows.audit.models import Change
from workflows.backoffice.handover import passing
from workflows.definitions import publishing
from workflows.directory import access
from workflows.directory.models import Membership
from workflows.jobs.runner import drain, run_service

PEOPLE = ["signoff_directory.change_membership"]


def runs_everything(office):
    return staff(office, "erin", "manage", "change", "publish", permissions=PEOPLE)


def hand_over(client, leaver, successor):
    answer = client.post(url("backoffice_handover", person=leaver), {"successor": successor, "reason": "Leaving"})
    return {result.name: (result.moved, result.text) for result, _url in answer.context["rows"]}


def manager_of(user):
    return Membership.objects.get(user=user).manager


def test_everything_passes_to_the_successor_but_their_own_request(office):
    lee = office.hire("lee", "Treasury", "Finance", manager=office.director)
    office.hire("sam", manager=lee), office.hire("junior", manager=lee)
    source = xml.gate(xml.user("lee"))
    rent, own = office.start(source, {"what": "Rent"}), office.start(source, {"what": "Own"}, user=office.sam)
    claimed = engine.claim(office.purchase(10).tasks[0].id, user=lee)
    erin = runs_everything(office)

    held = erin.get(url("backoffice_handover", person="lee")).context["holdings"]
    assert (held.tasks.count(), [*map(str, held.definitions + held.roles)]) == (3, ["Flow", "Treasury"])
    assert [place.user for place in held.reports] == [office.sam, office.junior]

    results = hand_over(erin, "lee", "sam")
    assert {name: text for name, (moved, text) in results.items() if not moved} == {
        "Own: gate": "sam made or changed this request, and so cannot approve it."
    }
    assert [holders(current(run)) for run in (rent, own, claimed)] == [["sam"], ["lee"], ["Finance"]]
    assert events(rent, "reassigned")[0].comment == "Leaving"
    assert (manager_of(office.sam), manager_of(office.junior)) == (office.director, office.sam)
    assert [role.name for role in access.roles(office.sam.pk, office.company.pk)] == ["Treasury"]
    assert office.company.definitions.get(name="Flow").live.xml == source.replace('"lee"', '"sam"')
    recorded = set(Change.objects.filter(actor="erin").values_list("type", flat=True))
    assert recorded == {"membership_changed", "definition_published", "user_handed_over"}


def test_a_workflow_stays_a_draft_where_somebody_should_look_first(office):
    def flow(name, *people):
        return office.publish(xml.chain(xml.approval("gate", *map(xml.user, people)), name=name))

    flow("Both", "manager", "director")
    drafted = flow("Drafted", str(office.manager.pk))
    publishing.save(definition=drafted, xml=drafted.live.xml + "<!-- unreviewed -->", user=None)
    broken = flow("Broken", "manager")
    publishing.save(definition=broken, xml="<Workflow", user=None)
    results = hand_over(runs_everything(office), "manager", "director")
    for name, words in (("Both", "one person might do for two"), ("Drafted", "another draft"), ("Broken", "a draft")):
        assert words in results[name][1]
    flow("Plain", "finance")
    assert "publish permission" in hand_over(staff(office, "ed", "manage", "change"), "finance", "alice")["Plain"][1]
    assert {each.live.number for each in office.company.definitions.all()} == {1}
    drafted.refresh_from_db()
    assert 'Value="director"' in drafted.draft.xml
    assert "unreviewed" in drafted.draft.xml


def test_staff_grant_no_more_than_they_may(office):
    office.hire("lee", "Treasury", "Publishers")
    Group.objects.get(name="Publishers").permissions.set(access.permissions("signoff_definitions.publish_definition"))
    run = office.start(xml.gate(xml.user("lee")))
    hr = staff(office, "hr", permissions=PEOPLE)
    assert not any(moved for moved, _text in hand_over(hr, "lee", "hr").values())
    assert {name: moved for name, (moved, _) in hand_over(hr, "lee", "alice").items()} == {
        "Publishers": False,
        "Treasury": True,
    }
    assert holders(current(run)) == ["lee"]
    assert {
        name: moved for name, (moved, _) in hand_over(staff(office, "ops", "manage"), "lee", "finance").items()
    } == {
        "Flow": False,
        "Flow: gate": True,
    }
    assert [user.username for user in access.holders("Publishers", office.company.pk)] == ["lee"]


def test_neither_a_cycle_nor_a_limit_that_is_too_low_comes_of_it(office):
    Membership.objects.filter(user=office.director).update(approval_limit=10_000)
    line = xml.gate(xml.element("Approver", Type="Manager", UpTo="@total"))
    run = office.start(line, {"total": 5000}, user=office.finance)
    results = hand_over(runs_everything(office), "director", "alice")
    assert results["manager"] == (False, "This would make the person their own manager.")
    assert "approval limit" in results["Flow: gate"][1]
    assert (manager_of(office.manager), holders(current(run))) == (office.director, ["director"])


def test_many_tasks_move_in_several_goes(office, monkeypatch):
    monkeypatch.setattr(passing, "MOST_TASKS", 2)
    runs, erin = [office.purchase() for _ in range(3)], staff(office, "erin", "manage")
    assert "Further tasks" in hand_over(erin, "manager", "director")
    assert "Further tasks" not in hand_over(erin, "manager", "director")
    assert [holders(current(run)) for run in runs] == [["director"]] * 3


def test_another_companys_people_are_out_of_reach(office, rival):
    gus, erin = staff(rival, "gus", "manage", permissions=PEOPLE), runs_everything(office)
    assert "alice" not in gus.get(url("backoffice_handover")).text
    for query in ({"person": "manager"}, {"person": "manager", "company": office.company.pk}, {"person": "\x00"}):
        answer = gus.post(url("backoffice_handover", **query), {"successor": "gloria", "reason": "Leaving"})
        assert answer.context["form"].errors
        assert "holdings" not in answer.context
    for successor in ("gloria", "manager", "\x00"):
        answer = erin.post(url("backoffice_handover", person="manager"), {"successor": successor, "reason": "Leaving"})
        assert list(answer.context["form"].errors) == ["successor"]
    assert staff(office, "vera", "view").get(url("backoffice_handover")).status_code == 403


def test_tasks_that_nobody_can_do_become_incidents_of_which_administrators_hear(office):
    named, queued = office.purchase(), office.purchase(10)
    erin = runs_everything(office)
    # Behind Django's back, as a sync from another directory would.
    type(office.manager).objects.filter(username="manager").update(is_active=False)
    Membership.roles.through.objects.filter(group__name="Finance").delete()
    assert run_service("signoff.staffing")
    drain()
    assert listed(erin, show="incident") == [queued.id, named.id]
    told = Notification.objects.filter(user=office.erin, kind="incident").values_list("instance_id", flat=True)
    assert set(map(str, told)) == {queued.id, named.id}
    hand_over(erin, "manager", "director")
    assert listed(erin, show="incident") == [queued.id]
