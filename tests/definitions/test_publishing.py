from functools import partial
from hashlib import sha256

import pytest

from tests.support import xml
from tests.support.invoices import invoices  # noqa: F401
from tests.support.races import together
from tests.support.world import refused
from workflows import engine
from workflows.audit.models import Change
from workflows.definitions import graphs, publishing
from workflows.definitions.models import Definition, Version

BY_MANAGER, BY_FINANCE, BY_DIRECTOR = (xml.gate(xml.user(name)) for name in ("manager", "finance", "director"))
BROKEN = BY_FINANCE.replace('To="approved"', 'To="nowhere"')


@pytest.fixture
def flow(office):
    return office.publish(BY_MANAGER)


def save(definition, source, user=None, **options):
    return publishing.save(definition=definition, xml=source, user=user, **options)


def approver(office):
    return engine.start("Flow", user=office.alice).tasks[0].user


def trail(definition):
    return [(each.type, each.actor) for each in Change.objects.filter(subject=definition.subject).order_by("pk")]


def test_a_version_is_named_by_its_text_however_the_file_was_saved(office):
    text = xml.example("purchase.xml").replace("What for", "Wofür")
    purchase = office.publish(text)
    assert purchase.live.hash == sha256(text.encode()).hexdigest()
    for source in (text.encode("utf-8-sig"), text.encode("utf-16"), text.replace("\n", "\r\n")):
        assert not save(purchase, source, publish=True).changed
    assert purchase.versions.count() == 1


def test_a_draft_runs_only_once_published_and_a_request_keeps_its_version(office, flow):
    first = flow.live
    saved = save(flow, BY_FINANCE, notes="Finance decides")
    assert (saved.version.number, flow.live, flow.draft) == (2, first, saved.version)
    early = engine.start("Flow", user=office.alice)
    assert publishing.publish(definition=flow, user=None).changed
    assert (flow.live, flow.draft, approver(office)) == (saved.version, None, "finance")
    done = engine.decide(early.id, "gate", decision="Approve", user=office.manager)
    assert (done.status, done.version_hash) == ("Completed", first.hash)
    assert not publishing.publish(definition=flow, user=None).changed


def test_a_draft_may_have_errors_and_a_refused_publish_saves_nothing(office, flow):
    with refused("invalid_definition", "line 1") as caught:
        save(flow, BROKEN, publish=True)
    assert any("nowhere" in finding["message"] for finding in caught.value.extra["findings"])
    assert (flow.draft, flow.versions.count()) == (None, 1)
    assert save(flow, BROKEN).findings
    with refused("invalid_definition"):
        publishing.publish(definition=flow, user=None)
    assert approver(office) == "manager"


def test_a_failure_at_the_last_write_of_a_publish_leaves_nothing(office, flow, monkeypatch):
    monkeypatch.setattr("workflows.audit.changes.record", lambda *args, **kwargs: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save(flow, BY_FINANCE, publish=True)
    assert (Version.objects.count(), approver(office)) == (1, "manager")


def test_a_new_definition_that_cannot_be_published_is_not_made(office):
    with refused("invalid_definition"):
        publishing.create(company=office.company, user=None, xml=BROKEN, publish=True)
    assert not Definition.objects.exists()


def test_a_version_cannot_be_changed_or_deleted(flow):
    for attempt in (
        flow.live.save,
        flow.live.delete,
        flow.versions.all().delete,
        partial(flow.versions.update, xml=""),
    ):
        with pytest.raises(TypeError, match="version cannot"):
            attempt()


def test_a_stale_save_says_who_saved_what_and_a_stale_review_publishes_nothing(office, flow):
    base = flow.live.hash
    theirs = save(flow, BY_FINANCE, office.grant(office.finance, "change"), notes="Ours", base_hash=base).version
    with refused("stale", "version 2, saved by finance") as caught:
        save(flow, BY_DIRECTOR, base_hash=base)
    assert caught.value.extra.items() >= {"hash": theirs.hash, "author": "finance", "notes": "Ours"}.items()
    assert not save(flow, BY_FINANCE, base_hash=base).changed, "Repeating a save whose answer was lost is harmless."
    save(flow, BY_DIRECTOR, base_hash=theirs.hash)
    with refused("stale"):
        publishing.publish(definition=flow, user=None, base_hash=theirs.hash)
    assert approver(office) == "manager"


def test_restoring_and_discarding_only_add_to_the_history(office, flow):
    first = flow.live
    save(flow, BY_FINANCE, publish=True)
    restored = publishing.restore(definition=flow, version=first, user=None).version
    assert (restored.number, restored.hash, approver(office)) == (3, first.hash, "finance")
    publishing.discard(definition=flow, user=None, base_hash=first.hash)
    assert (flow.head.number, save(flow, BY_DIRECTOR).version.number) == (2, 4)
    assert trail(flow)[-1] == ("definition_draft_discarded", "")


def test_only_a_definition_without_history_is_deleted(office):
    empty, drafted = (publishing.create(company=office.company, user=None, name=name) for name in ("Typo", "Flow"))
    save(drafted, BY_MANAGER)
    for service in (publishing.delete, publishing.discard):
        with refused("conflict"):
            service(definition=drafted, user=None)
    in_another_tab = Definition.objects.get(pk=empty.pk)
    publishing.delete(definition=empty, user=None)
    with refused("not_found"):
        save(in_another_tab, BY_MANAGER)
    assert list(Definition.objects.all()) == [drafted]


def test_an_inactive_workflow_starts_nothing_and_finishes_what_runs(office):
    triggers = xml.element("Trigger", Event="Hired") + xml.element("Trigger", Cron="0 9 * * 1")
    flow = office.publish(xml.chain(xml.approval("gate", xml.user("manager")), start=triggers))
    run = engine.start("Flow", user=office.alice)
    with refused("forbidden"):
        publishing.update(definition=flow, user=office.grant(office.finance, "change"), is_active=False)
    publishing.update(definition=flow, user=office.grant(office.director, "publish"), is_active=False)
    with refused("not_active"):
        engine.start("Flow", user=office.alice)
    assert (flow.state, flow.triggers.count(), trail(flow)[-1]) == (
        "inactive",
        0,
        ("definition_deactivated", "director"),
    )
    assert engine.decide(run.id, "gate", decision="Approve", user=office.manager).status == "Completed"
    publishing.update(definition=flow, user=None, is_active=True)
    assert (flow.triggers.count(), approver(office)) == (2, "manager")


def test_details_follow_the_live_xml_where_it_states_them(office, flow):
    publishing.update(definition=flow, user=None, category="Money", label="Mine")
    save(flow, BY_MANAGER.replace('Name="Flow"', 'Name="Flow" Label="Stated" Slug="short"'), publish=True)
    assert (flow.label, flow.slug, flow.category) == ("Stated", "short", "Money")
    for fixed in ({"label": "Other"}, {"name": "Other"}):
        with refused("invalid", "published XML sets"):
            publishing.update(definition=flow, user=None, **fixed)
    save(flow, BY_MANAGER, publish=True)
    assert (flow.label, flow.slug) == ("", "flow")
    with refused("invalid_definition", 'named "Other"'):
        save(flow, BY_MANAGER.replace('Name="Flow"', 'Name="Other"'), publish=True)


def test_a_key_means_one_workflow(office, flow):
    for name in ("FLOW", " flow ", "Flow!", "2027", "?!", "", "a\nb", "a\x00", "\ud800", "x" * 201, 7):
        with refused("invalid"):
            publishing.create(company=office.company, user=None, name=name)
    assert {publishing.find(key=key, user=office.alice) for key in (flow.pk, str(flow.pk), "Flow", "flow")} == {flow}


def test_what_the_company_lacks_is_a_warning_at_its_node(office):
    source = xml.gate(xml.role("Finanse"), xml.user("manger"))
    found = publishing.validate(xml=source, company=office.company).findings
    assert {(each.level, each.node, each.message.split(". ")[-1]) for each in found} == {
        ("warning", "gate", 'Did you mean "Finance"?'),
        ("warning", "gate", 'Did you mean "manager"?'),
    }


def test_a_live_version_that_no_longer_loads_can_be_replaced(office, flow):
    old = Version.objects.create(definition=flow, number=2, hash="0" * 64, xml="<Workflow Retired='yes'/>")
    Definition.objects.update(live=old)
    flow.refresh_from_db()
    assert graphs.live_graph(flow) is None
    save(flow, BY_FINANCE, publish=True)
    assert approver(office) == "finance"


def with_data(sql="UPDATE invoice SET code = 'a'", status="status", approver="manager"):
    binding = xml.element("Binding", Table="invoice", StatusColumn=status)
    action = xml.node("write", "Action", xml.element("Payload", sql), ActionType="ExecuteSql")
    return xml.chain(xml.approval("gate", xml.user(approver)), action, start=binding)


@pytest.mark.usefixtures("invoices")
def test_new_or_changed_sql_or_binding_needs_its_own_permission(office, flow):
    publisher = office.grant(office.finance, "change", "publish")
    with refused("forbidden", "publish_sql"):
        save(flow, with_data(), publisher, publish=True)
    save(flow, with_data(), publisher)
    publishing.publish(definition=flow, user=office.grant(office.director, "publish", "publish_sql"))
    with_sql = flow.live
    for changed in (with_data(sql="DELETE FROM invoice"), with_data(status="code")):
        with refused("forbidden", "publish_sql"):
            save(flow, changed, publisher, publish=True)
    assert save(flow, with_data(approver="director"), publisher, publish=True).changed
    assert save(flow, BY_MANAGER, publisher, publish=True).changed
    with refused("forbidden", "publish_sql"):
        publishing.restore(definition=flow, version=with_sql, user=publisher, publish=True)
    with refused("invalid_definition", 'Did you mean "status"'):
        save(flow, with_data(status="stats"), publish=True)


def test_two_companies_each_use_their_own_workflow_and_role_of_one_name(office, rival):
    source = xml.gate(xml.role("Finance"))
    ours, theirs = office.publish(source), rival.publish(source)
    rival.grant(rival.hire("gary"), "change", "publish")
    assert [publishing.find(key="Flow", user=user) for user in (office.alice, rival.gary)] == [ours, theirs]
    with refused("not_found"):
        save(ours, BY_MANAGER, rival.gary)
    for home, starter, own, foreign in (
        (office, office.alice, office.finance, rival.gloria),
        (rival, rival.gary, rival.gloria, office.finance),
    ):
        run = engine.start("Flow", user=starter)
        with refused("not_found"):
            engine.decide(run.id, "gate", decision="Approve", user=foreign)
        done = engine.decide(run.id, "gate", decision="Approve", user=own)
        assert (done.company, done.status) == (home.company.slug, "Completed")


def test_editors_who_race_lose_nothing_unseen(transactional_db, office, flow):
    def editors(word, **options):
        copies = [Definition.objects.get() for _ in range(4)]
        return together(
            *(partial(save, each, f"{BY_FINANCE}<!-- {word} {n} -->", **options) for n, each in enumerate(copies))
        )

    careful = editors("careful", base_hash=flow.live.hash)
    assert (careful.count("stale"), Version.objects.count()) == (3, 2)
    assert sorted(saved.version.number for saved in editors("bold", publish=True)) == [3, 4, 5, 6]
    flow.refresh_from_db()
    assert (flow.live.number, flow.draft) == (6, None)
    add = partial(publishing.create, company=office.company, user=None)
    assert together(partial(add, name="Leave", slug="time-off"), partial(add, name="LEAVE")).count("invalid") == 1
