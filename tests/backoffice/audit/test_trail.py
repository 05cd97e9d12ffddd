from datetime import date, timedelta

import pytest
from django.contrib.auth.models import Group
from django.urls import reverse
from django.utils import timezone

from tests.backoffice.audit.support import sql
from tests.support import xml
from tests.support.world import events, refused
from workflows import engine
from workflows.audit.models import Operation, TrailRow
from workflows.backoffice.audit import exports, labels, search, verification
from workflows.core.events import EventType
from workflows.definitions import grants
from workflows.definitions.access import Right
from workflows.definitions.models import DefinitionUserPermission
from workflows.directory import access, history, tokens
from workflows.directory.lookups.importing import import_table
from workflows.directory.models import LookupTable
from workflows.jobs.runner import drain

TRAIL = "admin:signoff_audit_trailrow_changelist"
VERIFICATION = "admin:signoff_audit_checkpoint_changelist"


def texts(client, **query):
    return [item.text for item in client.get(reverse(TRAIL), query).context["items"]]


def exported(client, **query):
    return client.get(reverse("admin:signoff_audit_trailrow_export", args=["csv"]), query).getvalue().decode()


def test_events_and_changes_are_searched_together(client, office, run, auditor, seal):
    tokens.issue(office.finance, office.company, "Ledger")
    seal()
    client.force_login(auditor)
    everything = texts(client)
    assert everything[0].startswith("Token added")
    assert {"Workflow published", "Alice Example submitted the request"} <= set(everything)
    assert texts(client, type="decided") == ["finance approved at “Finance”", "manager approved at “Manager”"]
    assert texts(client, person="manager") == ["manager approved at “Manager”", "Sent to manager at “Manager”"]
    assert texts(client, person="finance", type="token_added") == everything[:1]
    assert texts(client, workflow=office.company.definitions.get().pk) == everything[1:]
    today = timezone.localdate()
    assert texts(client, since=today - timedelta(days=1), until=today) == everything
    assert texts(client, since=today + timedelta(days=1)) == texts(client, person="nobody") == []


@pytest.mark.parametrize("searching", [False, True])
def test_pages_follow_each_other_without_a_gap(client, office, run, auditor, seal, monkeypatch, searching):
    monkeypatch.setattr(search, "PAGE", 4)
    seal()
    client.force_login(auditor)
    seen, after = [], ""
    while not seen or after:
        context = client.get(reverse(TRAIL), {"after": after, "q": run.id * searching}).context
        seen, after = seen + context["items"], context["older"]
    assert len(seen) == (len(events(run)) if searching else TrailRow.objects.filter(echo=False).count())
    assert [item.at for item in seen] == sorted((item.at for item in seen), reverse=True)


def test_bad_addresses_get_a_message(client, office, auditor):
    client.force_login(auditor)
    for query in (
        {"person": "\0"},
        {"company": "9" * 30},
        {"until": date.max},
        {"since": "2027-02-02", "until": "2027-01-01"},
    ):
        assert client.get(reverse(TRAIL), query).context["form"].errors
        assert client.get(reverse("admin:signoff_audit_trailrow_export", args=["xes"]), query).status_code == 302
    for after in ("x", "1_1", "20270101000000000000_" + "9" * 30):
        assert client.get(reverse(TRAIL), {"after": after}).status_code == 400


def test_each_sees_only_what_they_may_audit(client, office, rival, run, auditor, seal):
    other = office.start(xml.gate(xml.role("Finance")))
    foreign = rival.start(xml.gate(xml.user("gloria")), {"secret": "Plans"}, user=rival.hire("greg"))
    tokens.issue(office.finance, office.company, "Ledger")
    history.event(Group.objects.get(name="Finance"), "changed", None)
    seal()
    client.force_login(auditor)
    assert "greg" not in "".join(texts(client)) + exported(client)
    assert "role_changed" not in exported(client)
    assert texts(client, person="greg") == texts(client, company=rival.company.pk) == []
    assert texts(client, workflow=rival.company.definitions.get().pk) == []
    for page in ("evidence", "pack"):
        assert client.get(reverse(f"admin:signoff_audit_{page}", args=[foreign.id])).status_code == 404
    assert client.post(reverse(VERIFICATION)).status_code == 403
    assert client.get(reverse("admin:signoff_audit_checkpoint_latest")).status_code == 403

    clerk = office.hire("clerk", is_staff=True)
    client.force_login(office.grant(clerk, "view", "manage"))
    assert client.get(reverse(TRAIL)).status_code == 403
    flow = office.company.definitions.get(name="Flow")
    DefinitionUserPermission.objects.create(
        user=clerk, content_object=flow, permission=access.permissions(Right.AUDIT).get()
    )
    assert {item.workflow for item in client.get(reverse(TRAIL)).context["items"]} == {"Flow"}
    assert [each in exported(client) for each in (other.id, run.id, "Ledger")] == [True, False, False]
    assert client.get(reverse("admin:signoff_audit_evidence", args=[run.id])).status_code == 404


def test_the_auditor_role_reads_and_changes_nothing(client, office, auditor):
    run = office.purchase()
    client.force_login(auditor)
    assert engine.get(run.id, user=auditor).id == run.id
    assert client.get(reverse("admin:signoff_runtime_instance_change", args=[run.id])).status_code == 200
    assert client.get(reverse("admin:signoff_audit_retention_changelist")).status_code == 200
    rule = reverse("admin:signoff_audit_retention_rule", args=[office.company.definitions.get().pk])
    assert client.post(rule, {"days": 1, "confirm": 1}).status_code == 403
    assert client.post(reverse("admin:signoff_audit_operation_changelist"), {"person": "alice"}).status_code == 403
    for change in (
        lambda: engine.cancel(run.id, user=auditor),
        lambda: engine.update(run.id, {"amount": 1}, user=auditor),
        lambda: engine.decide(run.id, "manager", decision="Approve", override_reason="Why not", user=auditor),
    ):
        with refused("forbidden"):
            change()


@pytest.mark.parametrize(("damage", "verdict"), [("", "was intact"), ("body = '['", "did not verify")])
def test_the_button_verifies_in_a_job(client, run, auditor, seal, damage, verdict):
    if damage:
        sql(f"UPDATE signoff_audit_entry SET {damage} WHERE number = 2")
    seal()
    client.force_login(auditor)
    client.post(reverse(VERIFICATION))
    waiting = client.post(reverse(VERIFICATION), follow=True)
    assert (Operation.objects.count(), waiting["Refresh"], "<progress" in waiting.text) == (1, "2", True)
    drain("audit")
    done = client.get(reverse(VERIFICATION))
    assert (verdict in done.text, "Refresh" in done) == (True, False)
    assert client.get(reverse(TRAIL)).status_code == 200


def test_the_search_box_becomes_a_filter_and_says_which(client, office, run, auditor, seal):
    billed = office.purchase(entity_id="INV-7")
    seal()
    client.force_login(auditor)
    workflow = office.company.definitions.get().pk
    for text, meaning, same in (
        ("example ALI", "the person Alice Example (alice)", {"person": "alice"}),
        ("purchase", "the workflow Purchase approval", {"workflow": workflow}),
        ("publish", "the event “Workflow published”", {"type": "definition_published"}),
        ("INV-7", "the requests with the entity id INV-7", {"q": billed.id}),
        (billed.tasks[0].id, f"the request {billed.tasks[0].id}", {"q": billed.id}),
    ):
        assert f"Showing {meaning}." in client.get(reverse(TRAIL), {"q": text}).text
        assert texts(client, q=text) == texts(client, **same) != []
        assert exported(client, q=text) == exported(client, **same)
    assert texts(client, q=billed.id) == texts(client)[: len(events(billed))]
    assert texts(client, q=run.id, type="decided", person="manager") == ["manager approved at “Manager”"]
    assert exported(client, q=run.id).count("\n") == 1 + len(events(run))
    assert client.get(reverse(TRAIL), {"q": "purchase", "type": "decided"}).context["others"] == []
    assert client.get(reverse(TRAIL), {"q": "audrey"}).context["form"].meanings[0].exact
    assert ("the event “Approver added”", "?type=approver_added") in client.get(
        reverse(TRAIL), {"q": "approv"}
    ).context["others"]
    for query, words in (
        ({"q": "Looks right"}, "not searched here"),
        ({"q": "alice", "person": "finance"}, "names another"),
    ):
        assert words in client.get(reverse(TRAIL), query).context["form"].errors["q"][0]


def test_the_search_box_finds_nothing_of_another_company(client, office, rival, auditor, seal):
    foreign = rival.start(xml.gate(xml.user("gloria")), user=rival.hire("greg"), entity_id="G-1")
    seal()
    client.force_login(auditor)
    for text in ("greg", "glor", "G-1", foreign.id, "\0"):
        assert list(client.get(reverse(TRAIL), {"q": text}).context["form"].errors) == ["q"]


def test_an_entity_id_of_many_requests_lists_the_newest_and_says_so(client, office, auditor, monkeypatch):
    monkeypatch.setattr(search, "MOST_REQUESTS", 1)
    old = engine.cancel(office.purchase(entity_id="7").id, user=office.alice)
    new = office.purchase(entity_id="7")
    client.force_login(auditor)
    answer = client.get(reverse(TRAIL), {"q": "7"})
    assert {str(item.instance.pk) for item in answer.context["items"]} == {new.id}
    assert ("Only the newest 1 " in answer.text, old.id in exported(client, q="7")) == (True, True)


def test_every_event_has_a_label():
    assert set(labels.EVENTS) == set(EventType)


def test_a_download_tells_its_owner_how_far_it_is(client, office, run, auditor, root):
    client.force_login(auditor)
    progress = reverse("admin:signoff_audit_trailrow_progress")
    watch = {"watch": client.post(progress).json()["key"]}
    assert client.get(progress, watch).json() == {"percent": 0, "ended": False}
    assert exported(client, **watch) == exported(client, watch="x")
    assert client.get(progress, watch).json() == {"percent": 100, "ended": True}
    client.force_login(root)
    assert client.get(progress, watch).status_code == 404
    assert client.get(reverse("admin:signoff_audit_operation_detail", args=watch.values())).status_code == 404


def test_progress_rises_and_is_whole_only_at_the_end(run, seal):
    seal()
    everything = search.Scope(None), search.Filters()
    for work in (verification.everything, lambda tell: list(exports.FORMATS["csv"].write(*everything, tell))):
        work((told := []).append)
        assert (told == sorted(told), told[-2] < 1, told[-1]) == (True, True, pytest.approx(1))


def test_the_auditor_of_one_workflow_cannot_search_the_directory(office, client, run, seal):
    office.hire("zed", last_name="Secret", email="zed.private@example.org")
    narrow = office.hire("narrow", is_staff=True)
    grants.set_rights(definition=office.company.definitions.get(), holder=narrow, rights=[Right.AUDIT], user=None)
    seal()
    client.force_login(narrow)
    assert not any(client.get(reverse(TRAIL), {"q": text}).context["form"].meanings for text in ("zed.priv", "zed"))
    assert texts(client, q="manager")


def test_imported_rows_read_as_they_do_in_the_tables_history(office, client, seal, auditor):
    import_table(LookupTable.objects.create(company=office.company, name="Centres"), b"code,owner\nCC-1,manager\n")
    seal()
    client.force_login(auditor)
    (item,) = client.get(reverse(TRAIL), {"type": "lookup_table_imported"}).context["items"]
    assert "CC-1: — → code: CC-1, owner: manager" in item.notes
