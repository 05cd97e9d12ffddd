from datetime import timedelta

from django.contrib.auth.models import Group
from django.utils import timezone

from notifications.models import Notification
from tests.backoffice.staff import listed, staff, url
from tests.directory.support import table
from tests.support import xml
from tests.support.world import current, events, holders
from workflows import engine
from workflows.audit.models import Change
from workflows.backoffice.handover import passing
from workflows.backoffice.stages import versions
from workflows.core.stages import writing
from workflows.core.stages.table import Field, Kind, Row, Settings, Table, Who
from workflows.definitions import grants, publishing
from workflows.definitions.access import Right
from workflows.directory import access, cover
from workflows.directory.models import Cover, Membership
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


def arrange(office, user, stand_in, **terms):
    today = timezone.localdate()
    days = {"starts_on": today - timedelta(days=3), "ends_on": today + timedelta(days=3)}
    return cover.arrange(company=office.company, user=user, stand_in=stand_in, by=None, **days, **terms)


def test_the_successor_stands_in_where_the_leaver_did(office):
    lee, flow = office.hire("lee"), office.publish(xml.gate(xml.user("manager")))
    old = arrange(office, office.manager, lee, workflows=[flow.pk])
    arrange(office, office.finance, lee), arrange(office, lee, office.director)
    permissions = [f"signoff_directory.{verb}_cover" for verb in ("view", "add", "delete")]
    assert hand_over(staff(office, "ops", "manage"), "lee", "finance") == {}
    for name, held in (("one", permissions[:1]), ("two", permissions[:2])):
        results = hand_over(staff(office, name, "manage", permissions=held), "lee", "alice")
        assert [moved for moved, _text in results.values()] == [False, False]
    erin = staff(office, "erin", "manage", permissions=permissions)
    assert "director stands in for them" in erin.get(url("backoffice_handover", person="lee")).text
    assert "cannot make yourself" in hand_over(erin, "lee", "erin")["manager"][1]

    assert hand_over(erin, "lee", "finance") == {
        "finance": (False, "Nobody can stand in for themself."),
        "manager": (True, "finance now stands in."),
    }
    assert sorted(map(str, Cover.objects.all())) == ["director for lee", "finance for manager", "lee for finance"]
    new = Cover.objects.get(user=office.manager)
    assert (new.starts_on > old.starts_on, new.ends_on, new.workflows.get().definition_id) == (
        True,
        old.ends_on,
        flow.pk,
    )


def test_permissions_and_lookup_rows_are_listed_and_left(office, rival):
    lee, flow = (
        office.grant(office.hire("lee", email="lee@example.com"), "start"),
        office.publish(xml.gate(xml.role("Finance"))),
    )
    grants.set_rights(definition=flow, holder=lee, rights=[Right.VIEW, Right.PUBLISH], user=None)
    office.grant(office.alice, "view")
    table(office, "code,owner,mail\n1,Lee,\n2,lee,lee@example.com\n3,leek,\n"), table(rival, "owner\nlee\n", "Theirs")
    erin = staff(office, "erin", "manage", permissions=["auth.view_user", "signoff_directory.view_lookuptable"])
    assert "2 rows with owner = lee" in erin.get(url("backoffice_handover", person="lee")).text
    answer = erin.post(url("backoffice_handover", person="lee"), {"successor": "alice", "reason": "Leaving"})
    rows = answer.context["rows"]
    assert [(result.name, result.moved, erin.get(address).status_code) for result, address in rows] == [
        (name, False, 200) for name in ("Their account", "Flow", "Cost centres: owner", "Cost centres: mail")
    ]
    assert "lacks: Publish." in rows[1][0].text
    assert grants.held(flow).keys() == {lee}
    assert hand_over(staff(office, "hr", permissions=PEOPLE), "lee", "alice") == {}


def test_a_stage_list_names_the_successor_and_stays_a_table(office):
    office.hire("lee"), office.hire("sam")
    lee, sam = Who(Kind.USER, "lee"), Who(Kind.USER, "sam")
    stages = Table((Field("title", "Title"),), (Row("1", lee), Row("2", Who(Kind.MANAGER))), Settings(fallback=lee))
    definition = office.publish(writing.write(stages, "Leave").xml)
    assert hand_over(runs_everything(office), "lee", "sam")["Leave"][0]
    definition.refresh_from_db()
    now = versions.current(definition)
    assert (now.edited, now.table.rows[0].who, now.table.settings.fallback) == (False, sam, sam)
