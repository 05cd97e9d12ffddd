from datetime import date, timedelta

import pytest
from django.contrib.auth.models import Group
from django.urls import reverse
from django.utils import timezone

from tests.backoffice.audit.support import sql
from tests.support import xml
from tests.support.world import refused
from workflows import engine
from workflows.audit.models import Operation, TrailRow
from workflows.backoffice.audit import search
from workflows.definitions.access import Right
from workflows.definitions.models import DefinitionUserPermission
from workflows.directory import access, history, tokens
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
    assert {"Definition published", "Alice Example submitted the request"} <= set(everything)
    assert texts(client, type="decided") == ["finance approved at “Finance”", "manager approved at “Manager”"]
    assert texts(client, person="manager") == ["manager approved at “Manager”", "Sent to manager at “Manager”"]
    assert texts(client, person="finance", type="token_added") == everything[:1]
    assert texts(client, workflow=office.company.definitions.get().pk) == everything[1:]
    today = timezone.localdate()
    assert texts(client, since=today - timedelta(days=1), until=today) == everything
    assert texts(client, since=today + timedelta(days=1)) == texts(client, person="nobody") == []


def test_pages_follow_each_other_without_a_gap(client, office, run, auditor, seal, monkeypatch):
    monkeypatch.setattr(search, "PAGE", 4)
    seal()
    client.force_login(auditor)
    seen, after = [], ""
    while not seen or after:
        context = client.get(reverse(TRAIL), {"after": after}).context
        seen, after = seen + context["items"], context["older"]
    assert len(seen) == TrailRow.objects.filter(echo=False).count()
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
